/*
** --compare: the same SQL must give the same rows whatever plan runs it.
**
** The expected rows come from a reference connection with the optimizations off, whose tables
** usually have no indexes. This file also owns the switch for the optimizations.
*/
#include "harness.h"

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

/* The shift keeps this from being linear, or rows that swapped values could add up the same. */
static sqlite3_uint64 th3digestAdd(sqlite3_uint64 digest, sqlite3_uint64 value) {
  digest = (digest ^ value) * ((sqlite3_uint64)0x9e3779b9UL << 32 | 0x7f4a7c15UL);
  return digest ^ digest >> 29;
}

static int th3answerAddRow(th3state *p, sqlite3_stmt *pStmt, void *pArg) {
  th3answer *pAnswer = (th3answer *)pArg;
  sqlite3_uint64 row = 1;
  int i, j, n;
  (void)p;
  for (i = 0; i < sqlite3_column_count(pStmt); i++) {
    int type = sqlite3_column_type(pStmt, i);
    const char *z = "nil";
    n = 3;
    if (type != SQLITE_NULL && (z = th3columnBytes(pStmt, i, &n)) == 0) return SQLITE_NOMEM;
    th3resultAppendValue(&pAnswer->text, z, n, 1);
    row = th3digestAdd(row, 256 + (unsigned)type);
    for (j = 0; j < n; j++) row = th3digestAdd(row, (unsigned char)z[j]);
  }
  pAnswer->digest = pAnswer->isOrdered ? th3digestAdd(pAnswer->digest, row) : pAnswer->digest + row;
  pAnswer->nRow++;
  return SQLITE_OK;
}

static void th3answerGet(th3state *p, int iDb, const char *zSql, sqlite3_uint64 disabled,
                         th3answer *pAnswer) {
  th3buffer message = {0, 0, 0};
  memset(pAnswer, 0, sizeof(*pAnswer));
  pAnswer->isOrdered = th3asksForOrder(zSql);
  th3disableOptimizations(th3dbPointer(p, iDb), disabled);
  pAnswer->rc = th3evaluate(p, iDb, zSql, 0, th3answerAddRow, pAnswer, &message);
  th3applyOptimizations(p->pConfig, th3dbPointer(p, iDb));
  if (pAnswer->rc != SQLITE_OK) {
    th3bufferFormat(&pAnswer->text, " %s %s", th3codeName(pAnswer->rc), th3bufferText(&message));
  }
  th3bufferFree(&message);
}

/* One check. Returns true if the rows are the same. */
static int th3answerCheck(th3state *p, int iDb, const char *zSql, const th3answer *pExpected,
                          sqlite3_uint64 disabled, const char *zHow) {
  th3answer got;
  int isSame;
  th3answerGet(p, iDb, zSql, disabled, &got);
  isSame = got.rc == SQLITE_OK && got.nRow == pExpected->nRow && got.digest == pExpected->digest;
  if (th3checkBegins(p) && !isSame &&
      th3error(p, "with %s, %d rows differ from the reference's %d%s", zHow, got.nRow,
               pExpected->nRow, got.isOrdered ? "" : " (in any order)")) {
    const char *zExpected = th3bufferText(&pExpected->text), *zGot = th3bufferText(&got.text);
    int iFocus = th3firstDifference(zExpected, pExpected->text.n, zGot, got.text.n);
    th3errorDetail("expected", zExpected, pExpected->text.n, iFocus);
    th3errorDetail("got", zGot, got.text.n, iFocus);
  }
  th3bufferFree(&got.text);
  return isSame;
}

void th3testCheckSame(th3state *p, int iDb, int iReference, const char *zSql, int eachAlone) {
  th3answer expected;
  int i, nBit = 0;
  /* The SQL leaves the databases as it found them, so no later case needs it. */
  if (p->mode == TH3_MODE_REPLAY) return;
  th3answerGet(p, iReference, zSql, TH3_ALL_OPTIMIZATIONS, &expected);
  if (expected.rc != SQLITE_OK || expected.nRow == 0) {
    if (th3checkBegins(p) && th3error(p, "the reference gives no rows to compare, or an error")) {
      th3errorDetail("got", th3bufferText(&expected.text), expected.text.n, expected.text.n);
    }
  } else if (th3answerCheck(p, iDb, zSql, &expected, 0, "all optimizations on") &&
             th3answerCheck(p, iDb, zSql, &expected, TH3_ALL_OPTIMIZATIONS, "optimizations off")) {
    if (eachAlone) nBit = th3optimizationBits(th3dbPointer(p, iDb));
  }
  for (i = 0; i < nBit; i++) {
    const char *zHow = th3format(p, "optimization bit %d off", i);
    if (!th3answerCheck(p, iDb, zSql, &expected, (sqlite3_uint64)1 << i, zHow)) break;
  }
  th3bufferFree(&expected.text);
}
#endif
