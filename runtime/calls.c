/*
** --cases: one statement, called with many sets of arguments.
*/
#include "evaluate.h"

#ifndef TH3_OMIT_CASES

typedef struct th3callCheck {
  const char *zSql, *zArgs, *zExpected;
  const char *zTolerance; /* Null for an exact check */
  th3buffer values;       /* Pointers: the arguments, then any expected number and tolerance */
  int nArgument;
  int nParameter; /* The most that any of the statements has */
  int nValue;     /* In the result */
  int isNear;     /* The last of them is within the tolerance */
  th3buffer result;
} th3callCheck;

#define TH3_CALL_VALUES(pCheck) TH3_ITEMS(&(pCheck)->values, sqlite3_value *)

/* Have SQLite read a list of literals, in the connection's encoding. Returns a result code. */
static int th3callReadLiterals(th3callCheck *pCheck, sqlite3 *db, const char *zLiterals) {
  th3buffer sql = {0, 0, 0};
  sqlite3_stmt *pStmt = 0;
  int i, rc;
  if (!zLiterals[strspn(zLiterals, " \t")]) return SQLITE_OK;
  th3hide();
  rc = sqlite3_prepare_v2(db, th3bufferSetFormat(&sql, "SELECT %s", zLiterals), -1, &pStmt, 0);
  if (rc == SQLITE_OK) rc = sqlite3_step(pStmt);
  for (i = 0; rc == SQLITE_ROW && i < sqlite3_column_count(pStmt); i++) {
    sqlite3_value **ppValue =
        (sqlite3_value **)th3bufferGrow(&pCheck->values, (int)sizeof(sqlite3_value *));
    if (!ppValue || (*ppValue = sqlite3_value_dup(sqlite3_column_value(pStmt, i))) == 0) {
      rc = SQLITE_NOMEM;
    }
  }
  sqlite3_finalize(pStmt);
  th3unhide();
  th3bufferFree(&sql);
  return rc == SQLITE_ROW ? SQLITE_OK : rc;
}

static int th3callBind(th3state *p, sqlite3_stmt *pStmt, void *pArg) {
  th3callCheck *pCheck = (th3callCheck *)pArg;
  int i, rc = SQLITE_OK, nParameter = sqlite3_bind_parameter_count(pStmt);
  (void)p;
  pCheck->nParameter = TH3_MAX(pCheck->nParameter, nParameter);
  for (i = 0; rc == SQLITE_OK && i < TH3_MIN(nParameter, pCheck->nArgument); i++) {
    rc = sqlite3_bind_value(pStmt, i + 1, TH3_CALL_VALUES(pCheck)[i]);
  }
  return rc;
}

static int th3isNumber(sqlite3_value *pValue) {
  int type = pValue ? sqlite3_value_numeric_type(pValue) : SQLITE_NULL;
  return type == SQLITE_INTEGER || type == SQLITE_FLOAT;
}

static int th3isNear(sqlite3_value *pA, sqlite3_value *pB, sqlite3_value *pTolerance) {
  double a, b;
  if (!th3isNumber(pA) || !th3isNumber(pB)) return 0;
  if (sqlite3_value_type(pA) == SQLITE_INTEGER && sqlite3_value_type(pB) == SQLITE_INTEGER) {
    /* As reals, large integers that differ would be equal. */
    th3i64 x = sqlite3_value_int64(pA), y = sqlite3_value_int64(pB);
    th3u64 distance = (th3u64)TH3_MAX(x, y) - (th3u64)TH3_MIN(x, y);
    return (double)distance <= sqlite3_value_double(pTolerance);
  }
  a = sqlite3_value_double(pA);
  b = sqlite3_value_double(pB);
  /* Equal infinities have no difference. */
  return (a <= b && a >= b) || (a < b ? b - a : a - b) <= sqlite3_value_double(pTolerance);
}

static int th3callRow(th3state *p, sqlite3_stmt *pStmt, void *pArg) {
  th3callCheck *pCheck = (th3callCheck *)pArg;
  pCheck->nValue += sqlite3_column_count(pStmt);
  if (pCheck->zTolerance) {
    sqlite3_value **apWanted = TH3_CALL_VALUES(pCheck) + pCheck->nArgument, *pGot;
    th3hide();
    pGot = sqlite3_value_dup(sqlite3_column_value(pStmt, 0));
    pCheck->isNear = th3isNear(pGot, apWanted[0], apWanted[1]);
    sqlite3_value_free(pGot);
    th3unhide();
  }
  return th3resultAppendRow(p, &pCheck->result, pStmt, 1);
}

static void th3callReport(th3state *p, const th3callCheck *pCheck) {
  th3buffer text = {0, 0, 0};
  if (!th3error(p, pCheck->zTolerance ? "result is not within the tolerance" : "result differs")) {
    return;
  }
  th3bufferFormat(&text, "%s%s%s", pCheck->zSql, pCheck->nArgument ? " with " : "", pCheck->zArgs);
  th3errorDetail("call", th3bufferText(&text), text.n, 0);
  th3bufferSetFormat(&text, pCheck->zTolerance ? "%s within %s" : "%s", pCheck->zExpected,
                     pCheck->zTolerance);
  th3errorDifference(th3bufferText(&text), text.n, th3bufferText(&pCheck->result),
                     pCheck->result.n);
  th3bufferFree(&text);
}

static void th3callCompare(th3state *p, int iDb, th3callCheck *pCheck) {
  int rc = th3evaluate(p, iDb, pCheck->zSql, 0, th3callBind, th3callRow, pCheck);
  th3resultAppendError(p, &pCheck->result, rc, 1);
  if (!th3checkBegins(p)) return;
  /* After an error, the statement that takes the other arguments may not have been reached. */
  if (pCheck->nParameter > pCheck->nArgument ||
      (pCheck->nParameter < pCheck->nArgument && rc == SQLITE_OK)) {
    th3error(p, "the SQL takes %d argument%s, but the call gives %d", pCheck->nParameter,
             pCheck->nParameter == 1 ? "" : "s", pCheck->nArgument);
  } else if (pCheck->zTolerance
                 ? rc != SQLITE_OK || pCheck->nValue != 1 || !pCheck->isNear
                 : pCheck->result.n != (int)strlen(pCheck->zExpected) ||
                       strcmp(th3bufferText(&pCheck->result), pCheck->zExpected) != 0) {
    th3callReport(p, pCheck);
  }
}

static void th3callRun(th3state *p, int iDb, const char *zSql, const char *zArgs,
                       const char *zExpected, const char *zTolerance) {
  sqlite3 *db = th3dbPointer(p, iDb);
  th3callCheck check;
  int i, rc;
  if (th3faultIsOver(p)) return;
  memset(&check, 0, sizeof(check));
  check.zSql = zSql;
  check.zArgs = zArgs;
  check.zExpected = zExpected;
  check.zTolerance = zTolerance;
  rc = db ? th3callReadLiterals(&check, db, zArgs) : SQLITE_MISUSE;
  check.nArgument = TH3_LENGTH(&check.values, sqlite3_value *);
  if (zTolerance && rc == SQLITE_OK) rc = th3callReadLiterals(&check, db, zExpected);
  if (zTolerance && rc == SQLITE_OK) rc = th3callReadLiterals(&check, db, zTolerance);
  if (!db) {
    th3error(p, "connection %d is not open", iDb);
  } else if (rc != SQLITE_OK) {
    th3error(p, "SQLite cannot read the literals of this call: %s", sqlite3_errmsg(db));
  } else if (zTolerance && TH3_LENGTH(&check.values, sqlite3_value *) != check.nArgument + 2) {
    th3error(p, "the expected number and the tolerance must each be one literal");
  } else {
    th3callCompare(p, iDb, &check);
  }
  for (i = 0; i < TH3_LENGTH(&check.values, sqlite3_value *); i++) {
    sqlite3_value_free(TH3_CALL_VALUES(&check)[i]);
  }
  th3bufferFree(&check.values);
  th3bufferFree(&check.result);
}

#else

static void th3callRun(th3state *p, int iDb, const char *zSql, const char *zArgs,
                       const char *zExpected, const char *zTolerance) {
  (void)iDb;
  (void)zSql;
  (void)zArgs;
  (void)zExpected;
  (void)zTolerance;
  th3abandon(p, "this test needs the tables of calls that TH3_OMIT_CASES leaves out");
}

#endif

void th3testCheckCall(th3state *p, int iDb, const char *zSql, const char *zArgs,
                      const char *zExpected) {
  th3callRun(p, iDb, zSql, zArgs, zExpected, 0);
}

void th3testCheckCallNear(th3state *p, int iDb, const char *zSql, const char *zArgs,
                          const char *zNumber, const char *zTolerance) {
  th3callRun(p, iDb, zSql, zArgs, zNumber, zTolerance && *zTolerance ? zTolerance : "1e-7");
}
