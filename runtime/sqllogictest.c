/*
** The records of sqllogictest files.
**
** A record is its first line and its SQL; for a query, then "----" and a value a line. After those,
** the generator may add a blank line and another result that the query's label has been given.
*/
#include "evaluate.h"

#ifndef TH3_OMIT_SQLLOGICTEST

typedef struct th3logicQuery {
  const char *zTypes;
  int nType;
  int nColumn; /* -1 until the query has been prepared */
  int nValue;
  th3buffer *pValues; /* Each ends in a newline, which sorts before all that a value can hold */
} th3logicQuery;

/* A value or a row, to be sorted. */
typedef struct th3logicItem {
  const char *z;
  size_t n;
} th3logicItem;

/* The format lets SQL fail, but a failure of the machine must not pass for that. */
static int th3logicIsBreakdown(int rc) {
  rc &= 0xff;
  return rc == SQLITE_NOMEM || rc == SQLITE_IOERR || rc == SQLITE_CORRUPT || rc == SQLITE_NOTADB ||
         rc == SQLITE_CANTOPEN || rc == SQLITE_FULL || rc == SQLITE_INTERNAL;
}

static int th3logicPrepared(th3state *p, sqlite3_stmt *pStmt, void *pArg) {
  (void)p;
  ((th3logicQuery *)pArg)->nColumn = sqlite3_column_count(pStmt);
  return SQLITE_OK;
}

static int th3logicAppendText(th3buffer *pOut, sqlite3_stmt *pStmt, int iColumn) {
  int i, n;
  const char *z = th3columnBytes(pStmt, iColumn, &n);
  char *zShown;
  if (!z) return SQLITE_NOMEM;
  if (n == 0) n = (int)strlen(z = "(empty)");
  zShown = (char *)th3bufferGrow(pOut, n + 1);
  if (!zShown) return SQLITE_OK;
  for (i = 0; i < n; i++) zShown[i] = (char)(z[i] < ' ' || z[i] > '~' ? '@' : z[i]);
  zShown[n] = '\n';
  return SQLITE_OK;
}

/* Most values are integers, and a run is timed against SQLite alone: so no general formatter. */
static void th3logicAppendInt(th3buffer *pOut, int value) {
  char zDigits[16], *zEnd = zDigits + sizeof(zDigits), *z = zEnd;
  unsigned rest = value < 0 ? 0u - (unsigned)value : (unsigned)value;
  *--z = '\n';
  do {
    *--z = (char)('0' + rest % 10);
  } while ((rest /= 10) != 0);
  if (value < 0) *--z = '-';
  th3bufferAppend(pOut, z, (int)(zEnd - z));
}

static int th3logicRow(th3state *p, sqlite3_stmt *pStmt, void *pArg) {
  th3logicQuery *pQuery = (th3logicQuery *)pArg;
  int i;
  (void)p;
  for (i = 0; i < pQuery->nType && i < pQuery->nColumn; i++) {
    /* NULL reads as 0, so any other integer saves asking for the type. */
    int integer = pQuery->zTypes[i] == 'I' ? sqlite3_column_int(pStmt, i) : 0;
    if (integer == 0 && sqlite3_column_type(pStmt, i) == SQLITE_NULL) {
      th3bufferAppend(pQuery->pValues, "NULL\n", 5);
    } else if (pQuery->zTypes[i] == 'I') {
      th3logicAppendInt(pQuery->pValues, integer);
    } else if (pQuery->zTypes[i] == 'R') {
      char z[320]; /* The largest real has 309 digits */
      sqlite3_snprintf((int)sizeof(z), z, "%.3f\n", sqlite3_column_double(pStmt, i));
      th3bufferAppendText(pQuery->pValues, z);
    } else if (th3logicAppendText(pQuery->pValues, pStmt, i) != SQLITE_OK) {
      return SQLITE_NOMEM;
    }
  }
  pQuery->nValue += i;
  return SQLITE_OK;
}

/* Items are short and mostly differ early, where memcmp() costs more than it saves. */
static int th3logicPrecedes(const th3logicItem *pOne, const th3logicItem *pOther) {
  size_t i = 0, last = TH3_MIN(pOne->n, pOther->n) - 1;
  while (i < last && pOne->z[i] == pOther->z[i]) i++;
  return pOne->z[i] < pOther->z[i];
}

/* A merge sort, as qsort() may call malloc(). aSpare has room for half of the items. */
static void th3logicSortItems(th3logicItem *a, int n, th3logicItem *aSpare) {
  int nLeft = n / 2;
  th3logicItem *pLeft = aSpare, *pLeftEnd = aSpare + nLeft, *pRight = a + nLeft, *pEnd = a + n;
  if (nLeft > 1) th3logicSortItems(a, nLeft, aSpare);
  if (n - nLeft > 1) th3logicSortItems(pRight, n - nLeft, aSpare);
  if (!th3logicPrecedes(pRight, pRight - 1)) return;
  memcpy(aSpare, a, (size_t)nLeft * sizeof(*a));
  while (pLeft < pLeftEnd) {
    if (pRight < pEnd && th3logicPrecedes(pRight, pLeft)) {
      *a++ = *pRight++;
    } else {
      *a++ = *pLeft++;
    }
  }
}

/* Sort the values in groups of nTogether. Most results are small, and need no allocation. */
static void th3logicSort(const th3logicQuery *pQuery, int nTogether) {
  int i, n = pQuery->nValue / nTogether;
  size_t nItem = (size_t)n + (size_t)n / 2, nByte = (size_t)pQuery->pValues->n;
  size_t nNeeded = nItem * sizeof(th3logicItem) + nByte;
  th3logicItem aSmall[32], *a = aSmall;
  char *z;
  if (n < 2 || th3outOfMemory) return;
  if (nNeeded > sizeof(aSmall)) a = (th3logicItem *)th3realloc(0, nNeeded);
  if (!a) return;
  z = (char *)memcpy(a + nItem, pQuery->pValues->z, nByte);
  for (i = 0; i < n; i++) {
    int nLeft = nTogether;
    a[i].z = z;
    while (nLeft > 0) nLeft -= *z++ == '\n';
    a[i].n = (size_t)(z - a[i].z);
  }
  th3logicSortItems(a, n, a + n);
  for (i = 0, z = pQuery->pValues->z; i < n; z += a[i++].n) memcpy(z, a[i].z, a[i].n);
  if (a != aSmall) th3free(a);
}

static void th3logicShowLines(const char *zLabel, const char *z, int n, int iFocus) {
  th3errorLines(zLabel, z, n - (n > 0 && z[n - 1] == '\n'), iFocus);
}

/* Compare with n bytes of recorded result, which are the values or their hash. */
static int th3logicCompare(th3state *p, const th3logicQuery *pQuery, const char *z, int n,
                           const char *zMessage) {
  const th3buffer *pGot = pQuery->pValues;
  const char *zAfterCount = z;
  th3buffer hash = {0, 0, 0};
  int isEqual = n == pGot->n && memcmp(z, th3bufferText(pGot), (size_t)n) == 0;
  if (!isEqual && th3parseNumber(&zAfterCount) >= 0 && th3startsWith(zAfterCount, " values ")) {
    th3bufferFormat(&hash, "%d values hashing to ", pQuery->nValue);
    th3md5(&hash, th3bufferText(pGot), pGot->n);
    th3bufferAppend(&hash, "\n", 1);
    pGot = &hash;
    isEqual = n == hash.n && memcmp(z, hash.z, (size_t)n) == 0;
  }
  if (!isEqual && th3error(p, "%s", zMessage)) {
    int iFocus = th3firstDifference(z, n, th3bufferText(pGot), pGot->n);
    th3logicShowLines("expected", z, n, iFocus);
    th3logicShowLines("got", th3bufferText(pGot), pGot->n, iFocus);
    if (hash.n) th3logicShowLines("values", th3bufferText(pQuery->pValues), pQuery->pValues->n, 0);
  }
  th3bufferFree(&hash);
  return isEqual;
}

/* zResults starts at the newline that ends the line "----". */
static void th3logicCompareAll(th3state *p, const th3logicQuery *pQuery, const char *zResults) {
  const char *zMessage = "result differs";
  if (strcmp(zResults + 1, th3bufferText(pQuery->pValues)) == 0) return;
  while (zResults) {
    const char *zBlank = strstr(zResults, "\n\n");
    int n = zBlank ? (int)(zBlank - zResults) : (int)strlen(zResults + 1);
    if (!th3logicCompare(p, pQuery, zResults + 1, n, zMessage)) return;
    zMessage = "result differs from that of another query with this label";
    zResults = zBlank ? zBlank + 1 : 0;
  }
}

/* The next word of a record's first line, or the end of that line. */
static const char *th3logicNextWord(const char *z) {
  while ((unsigned char)*z > ' ') z++;
  while (*z == ' ' || *z == '\t') z++;
  return z;
}

static void th3logicRunQuery(th3state *p, int iDb, const char *zTypes, const char *zSql) {
  const char *zDashes = strstr(zSql, "\n----\n"), *zSort = th3logicNextWord(zTypes);
  th3buffer *pSql = &p->now.input;
  th3logicQuery query;
  int rc, nPending = pSql->n;
  th3resultClear(p);
  query.pValues = &p->now.result;
  query.nValue = 0;
  query.zTypes = zTypes;
  query.nType = (int)strspn(zTypes, "IRT");
  query.nColumn = -1;
  /* The end of the input buffer is borrowed, to save an allocation for each query. */
  th3bufferAppend(pSql, zSql, zDashes ? (int)(zDashes - zSql) : (int)strlen(zSql));
  rc =
      th3evaluate(p, iDb, th3bufferText(pSql) + nPending, 0, th3logicPrepared, th3logicRow, &query);
  if (!th3checkBegins(p)) {
    /* It ran for its effects alone. */
  } else if (rc != SQLITE_OK && (query.nColumn < 0 || th3logicIsBreakdown(rc))) {
    th3error(p, "the query failed: %r, %s", rc, p->message.z);
  } else if (query.nColumn != query.nType || query.nType == 0) {
    th3error(p, "the query has %d columns, but the record gives types for %d",
             TH3_MAX(query.nColumn, 0), query.nType);
  } else {
    if (*zSort == 'r') th3logicSort(&query, query.nType);
    if (*zSort == 'v') th3logicSort(&query, 1);
    th3logicCompareAll(p, &query, zDashes ? zDashes + 5 : "\n");
  }
  th3bufferTruncate(pSql, nPending);
}

static void th3logicRunStatement(th3state *p, int iDb, int mustFail, const char *zSql) {
  int rc = th3evaluate(p, iDb, zSql, 0, 0, 0, 0);
  if (!th3checkBegins(p)) {
    /* It ran for its effects alone. */
  } else if (rc == SQLITE_OK) {
    if (mustFail) th3error(p, "the statement succeeded, but must fail");
  } else if (!mustFail || th3logicIsBreakdown(rc)) {
    th3error(p, "the statement failed: %r, %s", rc, p->message.z);
  }
}

void th3testCheckRecord(th3state *p, int iDb, const char *zRecord) {
  const char *zRest = th3logicNextWord(zRecord), *zSql = zRest + strcspn(zRest, "\n");
  if (th3startsWith(zRecord, "query")) {
    th3logicRunQuery(p, iDb, zRest, zSql);
  } else if (th3startsWith(zRecord, "statement") && (*zRest == 'o' || *zRest == 'e')) {
    th3logicRunStatement(p, iDb, *zRest == 'e', zSql);
  } else {
    th3error(p, "a record must start with \"query\", \"statement ok\" or \"statement error\"");
  }
}

#else

void th3testCheckRecord(th3state *p, int iDb, const char *zRecord) {
  (void)iDb;
  (void)zRecord;
  th3abandon(p, "this test needs the sqllogictest records that TH3_OMIT_SQLLOGICTEST leaves out");
}

#endif
