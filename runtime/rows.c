/*
** --rows: results as SQL literals, so that types count.
**
** The generator puts expected rows in the form that is written here. Only real numbers can then
** differ in spelling and still be equal, and SQLite reads those.
*/
#include "evaluate.h"

void th3appendHex(th3buffer *pOut, const char *z, int n) {
  static const char aDigit[] = "0123456789ABCDEF";
  for (; n > 0; n--, z++) {
    th3bufferAppendByte(pOut, aDigit[(unsigned char)*z >> 4]);
    th3bufferAppendByte(pOut, aDigit[*z & 15]);
  }
}

#ifdef TH3_OMIT_ROWS
void th3testCheckRows(th3state *p, int iDb, const char *zSql, const char *zRows) {
  (void)iDb, (void)zSql, (void)zRows;
  th3abandon(p, "this test needs the --rows that TH3_OMIT_ROWS leaves out");
}
#else

typedef struct th3rows {
  th3buffer text;
  sqlite3 *reader; /* Apart from the test's connections, which a query would disturb */
} th3rows;

static double th3readReal(th3rows *pRows, const char *z, int n) {
  th3buffer sql = {0, 0, 0};
  sqlite3_stmt *pStmt = 0;
  double value = 0;
  th3hide();
  if (!pRows->reader) sqlite3_open("", &pRows->reader);
  sqlite3_prepare_v2(pRows->reader, th3bufferSetFormat(&sql, "SELECT %.*s", n, z), -1, &pStmt, 0);
  if (pStmt && sqlite3_step(pStmt) == SQLITE_ROW) {
    value = sqlite3_column_double(pStmt, 0);
  } else {
    th3error(&th3self, "SQLite cannot read the number %.*s", n, z);
  }
  sqlite3_finalize(pStmt);
  th3bufferFree(&sql);
  th3unhide();
  return value;
}

/* Exactly equal, said in a way that no compiler warns about. */
static TH3_SHARED int th3sameReal(double a, double b) { return a <= b && a >= b; }

static void th3appendReal(th3rows *pRows, double value) {
  static const char *const azFormat[] = {"%!.15g", "%!.17g", "%!.20e"};
  char z[40];
  int i;
  for (i = 0; i < TH3_COUNT(azFormat); i++) {
    sqlite3_snprintf((int)sizeof(z), z, azFormat[i], value);
    if (strchr(z, 'I')) sqlite3_snprintf((int)sizeof(z), z, "%s9e999", value < 0 ? "-" : "");
    if (th3sameReal(th3readReal(pRows, z, (int)strlen(z)), value)) break;
  }
  th3bufferAppendText(&pRows->text, z);
}

static void th3appendBlob(th3buffer *pOut, const char *z, int n) {
  th3bufferAppendText(pOut, "X'");
  th3appendHex(pOut, z, n);
  th3bufferAppendByte(pOut, '\'');
}

/* Surrogates and overlong forms are not UTF-8, and a module could not hold them. */
static int th3isUtf8(const unsigned char *a, int n) {
  int i = 0;
  while (i < n) {
    int c = a[i++], nMore = c < 0x80 ? 0 : c < 0xe0 ? 1 : c < 0xf0 ? 2 : 3;
    int low = c == 0xe0 ? 0xa0 : c == 0xf0 ? 0x90 : 0x80;
    int high = c == 0xed ? 0x9f : c == 0xf4 ? 0x8f : 0xbf;
    if (nMore && (c < 0xc2 || c > 0xf4)) return 0;
    for (; nMore; nMore--, low = 0x80, high = 0xbf) {
      if (i == n || a[i] < low || a[i++] > high) return 0;
    }
  }
  return 1;
}

/* Control characters stand outside the quotes, as in 'a'||char(10)||'b'. */
static void th3appendTextLiteral(th3buffer *pOut, const char *z, int n) {
  int i, isQuoted = 0;
  if (!th3isUtf8((const unsigned char *)z, n)) {
    th3bufferAppendText(pOut, "CAST(");
    th3appendBlob(pOut, z, n);
    th3bufferAppendText(pOut, " AS TEXT)");
    return;
  }
  for (i = 0; i < n; i++) {
    int isControl = (unsigned char)z[i] < ' ';
    if (isQuoted && isControl) th3bufferAppendByte(pOut, '\'');
    if (i && (isControl || !isQuoted)) th3bufferAppendText(pOut, "||");
    if (!isQuoted && !isControl) th3bufferAppendByte(pOut, '\'');
    th3bufferFormat(pOut, isControl ? "char(%d)" : z[i] == '\'' ? "''" : "%c", z[i]);
    isQuoted = !isControl;
  }
  th3bufferAppendText(pOut, n == 0 ? "''" : isQuoted ? "'" : "");
}

static int th3appendTypedRow(th3state *p, sqlite3_stmt *pStmt, void *pArg) {
  th3rows *pRows = (th3rows *)pArg;
  int i, n;
  (void)p;
  for (i = 0; i < sqlite3_column_count(pStmt); i++) {
    int type = sqlite3_column_type(pStmt, i);
    if (pRows->text.n) th3bufferAppendText(&pRows->text, i ? ", " : "\n");
    if (type == SQLITE_NULL) {
      th3bufferAppendText(&pRows->text, "NULL");
    } else if (type == SQLITE_INTEGER) {
      th3bufferFormat(&pRows->text, "%lld", sqlite3_column_int64(pStmt, i));
    } else if (type == SQLITE_FLOAT) {
      th3appendReal(pRows, sqlite3_column_double(pStmt, i));
    } else {
      const char *z = th3columnBytes(pStmt, i, &n);
      if (!z) return SQLITE_NOMEM;
      (type == SQLITE_BLOB ? th3appendBlob : th3appendTextLiteral)(&pRows->text, z, n);
    }
  }
  return SQLITE_OK;
}

/* The length of the literal at z. */
static int th3literalLength(const char *z) {
  int n, isQuoted = 0;
  for (n = 0; z[n] && (isQuoted || (z[n] != ',' && z[n] != '\n')); n++) {
    if (z[n] == '\'') isQuoted = !isQuoted;
  }
  return n;
}

static int th3isRealLiteral(const char *z, int n) {
  return n > 0 && (int)strspn(z, "0123456789+-.eE") == n && (int)strspn(z, "0123456789-") < n;
}

/* Move both past the values that are equal. They are then both at their ends if all are. */
static void th3skipEqualValues(th3rows *pRows, const char **pzA, const char **pzB) {
  while (**pzA && **pzB) {
    const char *zA = *pzA, *zB = *pzB;
    int nA = th3literalLength(zA), nB = th3literalLength(zB);
    if ((nA != nB || memcmp(zA, zB, (size_t)nA) != 0) &&
        !(th3isRealLiteral(zA, nA) && th3isRealLiteral(zB, nB) &&
          th3sameReal(th3readReal(pRows, zA, nA), th3readReal(pRows, zB, nB)))) {
      return;
    }
    *pzA += nA;
    *pzB += nB;
    if (**pzA != **pzB || !**pzA) return;
    *pzA += 1 + strspn(*pzA + 1, " ");
    *pzB += 1 + strspn(*pzB + 1, " ");
  }
}

void th3testCheckRows(th3state *p, int iDb, const char *zSql, const char *zRows) {
  th3rows rows = {{0, 0, 0}, 0};
  int rc = th3evaluate(p, iDb, zSql, 0, 0, th3appendTypedRow, &rows);
  if (rc != SQLITE_OK) {
    th3bufferFormat(&rows.text, "%s%r, ", rows.text.n ? "\n" : "", rc);
    th3appendTextLiteral(&rows.text, th3bufferText(&p->message), p->message.n);
  }
  if (th3checkBegins(p)) {
    const char *zGot = th3bufferText(&rows.text), *zGotRest = zGot, *zExpectedRest = zRows;
    th3skipEqualValues(&rows, &zExpectedRest, &zGotRest);
    if ((*zExpectedRest || *zGotRest) && th3error(p, "rows differ")) {
      th3errorLines("expected", zRows, (int)strlen(zRows), (int)(zExpectedRest - zRows));
      th3errorLines("got", zGot, rows.text.n, (int)(zGotRest - zGot));
    }
  }
  th3hide();
  sqlite3_close(rows.reader);
  th3unhide();
  th3bufferFree(&rows.text);
}
#endif
