/*
** --compare: the same SQL must give the same rows whatever plan runs it.
**
** The expected rows come from a reference connection with the optimizations off, whose tables
** usually have no indexes. This file also owns the switch for the optimizations.
*/
#include "evaluate.h"

#define TH3_ALL_OPTIMIZATIONS (~(sqlite3_uint64)0)

/* SQLITE_TESTCTRL_GETOPT, which older releases lack and ignore. */
#define TH3_TESTCTRL_GETOPT 16

/* The mask grew from 32 bits to 64. Reading it back shows which this library takes. */
static int th3optimizationBits(sqlite3 *db) {
  sqlite3_uint64 zeros = 0, ones = TH3_ALL_OPTIMIZATIONS;
  sqlite3_test_control(TH3_TESTCTRL_GETOPT, db, &zeros);
  sqlite3_test_control(TH3_TESTCTRL_GETOPT, db, &ones);
  return zeros == ones ? 64 : 32;
}

static void th3disableOptimizations(sqlite3 *db, sqlite3_uint64 mask) {
  if (!db) return;
  if (th3optimizationBits(db) == 64) {
    sqlite3_test_control(SQLITE_TESTCTRL_OPTIMIZATIONS, db, mask);
  } else {
    sqlite3_test_control(SQLITE_TESTCTRL_OPTIMIZATIONS, db, (unsigned int)mask);
  }
}

void th3applyOptimizations(const th3config *pConfig, sqlite3 *db) {
  th3disableOptimizations(db, pConfig->optimizations ? 0 : TH3_ALL_OPTIMIZATIONS);
}

#ifdef TH3_OMIT_COMPARE
void th3testCheckSame(th3state *p, int iDb, int iReference, const char *zSql, int eachAlone) {
  (void)iDb, (void)iReference, (void)zSql, (void)eachAlone;
  th3abandon(p, "this test needs the --compare that TH3_OMIT_COMPARE leaves out");
}
#else

typedef struct th3answer {
  th3buffer text;        /* For the error message */
  sqlite3_uint64 digest; /* Of the rows' types and bytes */
  int nRow;
  int isOrdered;
  int rc;
} th3answer;

/* The length of the comment, string, quoted name or word at z, or else 1. */
static int th3tokenLength(const char *z) {
  const char *zEnd = 0;
  int n = 0;
  if (z[0] == '-' && z[1] == '-') return (int)strcspn(z, "\n");
  if (z[0] == '/' && z[1] == '*') {
    zEnd = strstr(z + 2, "*/");
    return zEnd ? (int)(zEnd - z) + 2 : (int)strlen(z);
  }
  if (strchr("'\"`[", *z)) {
    zEnd = strchr(z + 1, *z == '[' ? ']' : *z);
    return zEnd ? (int)(zEnd - z) + 1 : (int)strlen(z);
  }
  while ((unsigned char)z[n] > '@' ? !strchr("[\\]^`{|}~", z[n]) : z[n] >= '0' && z[n] <= '9') n++;
  return n ? n : 1;
}

/* True if ORDER, which is never a bare name, stands outside all parentheses. */
static int th3asksForOrder(const char *z) {
  int depth = 0, n;
  for (; *z; z += n) {
    n = th3tokenLength(z);
    depth += (*z == '(') - (*z == ')');
    if (depth == 0 && n == 5 && sqlite3_strnicmp(z, "ORDER", 5) == 0) return 1;
  }
  return 0;
}

static int th3answerAddRow(th3state *p, sqlite3_stmt *pStmt, void *pArg) {
  th3answer *pAnswer = (th3answer *)pArg;
  th3u64 row = 0;
  int i;
  (void)p;
  for (i = 0; i < sqlite3_column_count(pStmt); i++) {
    int type = sqlite3_column_type(pStmt, i), n = 3;
    const char *z = type == SQLITE_NULL ? "nil" : th3columnBytes(pStmt, i, &n);
    if (!z) return SQLITE_NOMEM;
    th3resultAppendValue(&pAnswer->text, z, n, 1);
    row = th3hash(row + (unsigned)type, z, n);
  }
  pAnswer->digest = pAnswer->isOrdered ? th3mix(pAnswer->digest, row) : pAnswer->digest + row;
  pAnswer->nRow++;
  return SQLITE_OK;
}

/* `which` is the one optimization to turn off, or one of these. */
enum { TH3_ALL_ON = -2, TH3_ALL_OFF = -1 };

static void th3answerGet(th3state *p, int iDb, const char *zSql, int which, th3answer *pAnswer) {
  memset(pAnswer, 0, sizeof(*pAnswer));
  pAnswer->isOrdered = th3asksForOrder(zSql);
  th3disableOptimizations(th3dbPointer(p, iDb), which >= 0             ? (th3u64)1 << which
                                                : which == TH3_ALL_OFF ? TH3_ALL_OPTIMIZATIONS
                                                                       : 0);
  pAnswer->rc = th3evaluate(p, iDb, zSql, 0, 0, th3answerAddRow, pAnswer);
  th3applyOptimizations(p->pConfig, th3dbPointer(p, iDb));
  th3resultAppendError(p, &pAnswer->text, pAnswer->rc, 0);
}

/* One check. Returns true if the rows are the same. */
static int th3answerCheck(th3state *p, int iDb, const char *zSql, int which,
                          const th3answer *pExpected) {
  th3buffer how = {0, 0, 0};
  th3answer got;
  int isSame;
  th3answerGet(p, iDb, zSql, which, &got);
  isSame = got.rc == SQLITE_OK && got.nRow == pExpected->nRow && got.digest == pExpected->digest;
  if (th3checkBegins(p) && !isSame) {
    th3bufferFormat(&how,
                    which >= 0             ? "optimization bit %d off"
                    : which == TH3_ALL_OFF ? "optimizations off"
                                           : "all optimizations on",
                    which);
    if (th3error(p, "with %s, %d rows differ from the reference's %d%s", how.z, got.nRow,
                 pExpected->nRow, got.isOrdered ? "" : " (in any order)")) {
      th3errorDifference(th3bufferText(&pExpected->text), pExpected->text.n,
                         th3bufferText(&got.text), got.text.n);
    }
    th3bufferFree(&how);
  }
  th3bufferFree(&got.text);
  return isSame;
}

void th3testCheckSame(th3state *p, int iDb, int iReference, const char *zSql, int eachAlone) {
  th3answer expected;
  int which = TH3_ALL_ON, nBit = 0;
  /* The SQL leaves the databases as it found them, so no later case needs it. */
  if (p->mode == TH3_MODE_REPLAY) return;
  th3answerGet(p, iReference, zSql, TH3_ALL_OFF, &expected);
  if (expected.rc != SQLITE_OK || expected.nRow == 0) {
    if (th3checkBegins(p) && th3error(p, "the reference gives no rows to compare, or an error")) {
      th3errorDetail("got", th3bufferText(&expected.text), expected.text.n, expected.text.n);
    }
  } else {
    while (which < nBit && th3answerCheck(p, iDb, zSql, which, &expected)) {
      if (++which == 0 && eachAlone) nBit = th3optimizationBits(th3dbPointer(p, iDb));
    }
  }
  th3bufferFree(&expected.text);
}
#endif
