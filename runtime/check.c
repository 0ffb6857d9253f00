/*
** The result buffer, and comparisons.
*/
#include "evaluate.h"

static void th3appendEscaped(th3buffer *pOut, const char *z, int n) {
  int i;
  th3bufferAppendByte(pOut, '"');
  for (i = 0; i < n; i++) {
    int c = (unsigned char)z[i];
    if (c < ' ') {
      th3bufferFormat(pOut, "\\0%d%d", c >> 3, c & 7);
    } else {
      if (c == '"' || c == '\\') th3bufferAppendByte(pOut, '\\');
      th3bufferAppendByte(pOut, c);
    }
  }
  th3bufferAppendByte(pOut, '"');
}

void th3resultAppendValue(th3buffer *pOut, const char *z, int n, int isQuoted) {
  int i, needsBraces = isQuoted && n == 0, hasBrace = 0;
  if (pOut->n) th3bufferAppendByte(pOut, ' ');
  for (i = 0; isQuoted && i < n; i++) {
    int c = (unsigned char)z[i];
    if (c == '{' || c == '}') hasBrace = 1;
    if (c <= ' ' || c == '"' || c == '\\') needsBraces = 1;
  }
  if (hasBrace) {
    th3appendEscaped(pOut, z, n);
  } else if (needsBraces) {
    th3bufferFormat(pOut, "{%.*s}", n, z);
  } else {
    th3bufferAppend(pOut, z, n);
  }
}

TH3_SHARED void th3resultAppendText(th3buffer *pOut, const char *z, int isQuoted) {
  th3resultAppendValue(pOut, z, (int)strlen(z), isQuoted);
}

static void th3appendNull(th3state *p, th3buffer *pOut) {
  th3resultAppendValue(pOut, th3bufferText(&p->now.null), p->now.null.n, p->now.null.n == 0);
}

void th3resultAppend(th3state *p, const char *zValue) {
  if (zValue) {
    th3resultAppendText(&p->now.result, zValue, 1);
  } else {
    th3appendNull(p, &p->now.result);
  }
}

void th3resultAppendInt(th3state *p, sqlite3_int64 value) {
  th3bufferFormat(&p->now.result, p->now.result.n ? " %lld" : "%lld", value);
}

void th3resultClear(th3state *p) { th3bufferClear(&p->now.result); }

const char *th3resultText(th3state *p) { return th3bufferText(&p->now.result); }

void th3resultNull(th3state *p, const char *zNull) { th3bufferSet(&p->now.null, zNull); }

void th3resultColumnNames(th3state *p, int enable) { p->now.columnNames = enable; }

const char *th3columnBytes(sqlite3_stmt *pStmt, int i, int *pnByte) {
  /* As text, a blob would depend on the database's encoding. */
  int isBlob = sqlite3_column_type(pStmt, i) == SQLITE_BLOB;
  const char *z = isBlob ? (const char *)sqlite3_column_blob(pStmt, i)
                         : (const char *)sqlite3_column_text(pStmt, i);
  *pnByte = 0;
  if (!z) return sqlite3_errcode(sqlite3_db_handle(pStmt)) == SQLITE_NOMEM ? 0 : "";
  *pnByte = sqlite3_column_bytes(pStmt, i);
  return z;
}

int th3resultAppendRow(th3state *p, th3buffer *pOut, sqlite3_stmt *pStmt, int isQuoted) {
  int i, n, nColumn = sqlite3_column_count(pStmt);
  for (i = 0; i < nColumn; i++) {
    const char *z;
    if (p->now.columnNames) {
      z = sqlite3_column_name(pStmt, i);
      if (!z) return SQLITE_NOMEM;
      th3resultAppendText(pOut, z, isQuoted);
    }
    if (sqlite3_column_type(pStmt, i) == SQLITE_NULL) {
      th3appendNull(p, pOut);
    } else {
      z = th3columnBytes(pStmt, i, &n);
      if (!z) return SQLITE_NOMEM;
      th3resultAppendValue(pOut, z, n, isQuoted);
    }
  }
  return SQLITE_OK;
}

static int th3appendRow(th3state *p, sqlite3_stmt *pStmt, void *pIsQuoted) {
  return th3resultAppendRow(p, &p->now.result, pStmt, *(int *)pIsQuoted);
}

void th3resultAppendError(const th3state *p, th3buffer *pOut, int rc, int isQuoted) {
  if (rc == SQLITE_OK) return;
  th3resultAppendText(pOut, th3codeName(rc), 0);
  th3resultAppendText(pOut, th3bufferText(&p->message), isQuoted);
}

static int th3evaluateToResult(th3state *p, int iDb, const char *zSql, int isQuoted) {
  int rc = th3evaluate(p, iDb, zSql, 0, 0, th3appendRow, &isQuoted);
  th3resultAppendError(p, &p->now.result, rc, isQuoted);
  return rc;
}

int th3dbEval(th3state *p, int iDb, const char *zSql) {
  return th3evaluateToResult(p, iDb, zSql, 1);
}

int th3dbEvalJson(th3state *p, int iDb, const char *zSql) {
  return th3evaluateToResult(p, iDb, zSql, 0);
}

int th3dbRun(th3state *p, int iDb, const char *zSql) {
  return th3evaluate(p, iDb, zSql, 0, 0, 0, 0);
}

int th3checkBegins(th3state *p) {
  if (th3mustStop(p) || p->mode == TH3_MODE_REPLAY || th3faultIsOver(p)) return 0;
  if (p->mode != TH3_MODE_LIVE) return 1;
  if (p->caseSelection != TH3_SELECT_ALL) return 0;
  th3total.nTest++;
  return 1;
}

int th3firstDifference(const char *zA, int nA, const char *zB, int nB) {
  int i = 0;
  while (i < nA && i < nB && zA[i] == zB[i]) i++;
  return i;
}

static void th3compare(th3state *p, const char *zWhat, const char *zExpected, int nExpected,
                       const char *zGot, int nGot) {
  if (!th3checkBegins(p)) return;
  if (nExpected == nGot && memcmp(zExpected, zGot, (size_t)nGot) == 0) return;
  if (th3error(p, "%s differs", zWhat)) th3errorDifference(zExpected, nExpected, zGot, nGot);
}

void th3testCheck(th3state *p, const char *zExpected) {
  th3compare(p, "result", zExpected, (int)strlen(zExpected), th3resultText(p), p->now.result.n);
}

void th3testCheckSql(th3state *p, int iDb, const char *zSql, const char *zExpected) {
  th3resultClear(p);
  th3dbEval(p, iDb, zSql);
  th3testCheck(p, zExpected);
}

void th3testCheckText(th3state *p, const char *zExpected, const char *zActual) {
  if (!zExpected != !zActual) {
    th3testCheckThat(p, 0,
                     zActual ? "the text must be a null pointer" : "the text must not be null");
    return;
  }
  if (!zActual) zExpected = zActual = "";
  th3compare(p, "text", zExpected, (int)strlen(zExpected), zActual, (int)strlen(zActual));
}

void th3testCheckInt64(th3state *p, sqlite3_int64 expected, sqlite3_int64 actual) {
  th3buffer text = {0, 0, 0};
  int nExpected;
  if (expected == actual) {
    th3checkBegins(p);
    return;
  }
  th3bufferFormat(&text, "%lld", expected);
  nExpected = text.n;
  th3bufferFormat(&text, "%lld", actual);
  th3compare(p, "number", text.z, nExpected, th3bufferText(&text) + nExpected, text.n - nExpected);
  th3bufferFree(&text);
}

void th3testCheckInt(th3state *p, int expected, int actual) {
  /* Under a fault, a call that should have succeeded may fail in the way that fits it. */
  if (expected != actual && th3faultEnded(p, actual)) return;
  th3testCheckInt64(p, expected, actual);
}

void th3testCheckThat(th3state *p, int condition, const char *zRule) {
  if (th3checkBegins(p) && !condition) th3error(p, "%s", zRule);
}

static TH3_SHARED void th3compareGlob(th3state *p, const char *zWhat, const char *zPattern,
                                      const th3buffer *pGot, int mustMatch) {
  th3buffer copy = {0, 0, 0};
  const char *z = th3bufferText(pGot);
  int i;
  if (!th3checkBegins(p)) return;
  if ((int)strlen(z) < pGot->n) {
    /* A zero byte must not hide what follows it: spell it as one character that is not zero. */
    for (i = 0; i < pGot->n; i++) th3bufferAppend(&copy, z[i] ? z + i : "\300\200", z[i] ? 1 : 2);
    z = th3bufferText(&copy);
  }
  if (th3glob(zPattern, z) != mustMatch &&
      th3error(p, mustMatch ? "%s does not match" : "%s matches, but must not", zWhat)) {
    th3errorDetail(mustMatch ? "expected" : "pattern", zPattern, (int)strlen(zPattern), 0);
    th3errorDetail("got", th3bufferText(pGot), pGot->n, 0);
  }
  th3bufferFree(&copy);
}

void th3testCheckGlob(th3state *p, const char *zPattern) {
  th3compareGlob(p, "result", zPattern, &p->now.result, 1);
}

void th3testCheckNotGlob(th3state *p, const char *zPattern) {
  th3compareGlob(p, "result", zPattern, &p->now.result, 0);
}

#ifdef TH3_OMIT_PLANS
void th3testCheckLog(th3state *p, const char *zPattern) {
  (void)zPattern;
  th3abandon(p, "this test needs the --eqp or --cklog that TH3_OMIT_PLANS leaves out");
}

void th3testCheckPlan(th3state *p, int iDb, const char *zSql, const char *zPattern) {
  (void)iDb, (void)zSql;
  th3testCheckLog(p, zPattern);
}
#else
static int th3appendPlanRow(th3state *p, sqlite3_stmt *pStmt, void *pPlan) {
  int n;
  const char *z = th3columnBytes(pStmt, sqlite3_column_count(pStmt) - 1, &n);
  (void)p;
  if (!z) return SQLITE_NOMEM;
  th3resultAppendValue((th3buffer *)pPlan, z, n, 0);
  return SQLITE_OK;
}

/* Plans and logs are compared on the clean run only: a fault may rightly change them. */
void th3testCheckPlan(th3state *p, int iDb, const char *zSql, const char *zPattern) {
  th3buffer plan = {0, 0, 0};
  int rc = th3evaluate(p, iDb, zSql, 1, 0, th3appendPlanRow, &plan);
  th3resultAppendError(p, &plan, rc, 1);
  if (p->mode == TH3_MODE_LIVE) th3compareGlob(p, "query plan", zPattern, &plan, 1);
  th3bufferFree(&plan);
}

void th3testCheckLog(th3state *p, const char *zPattern) {
  if (p->mode != TH3_MODE_LIVE) return;
  if (p->isLogCut) th3error(p, "this case logged too much for the harness to keep");
  th3compareGlob(p, "log", zPattern, &p->now.log, 1);
}
#endif
