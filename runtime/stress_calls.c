/*
** For --stress: asking the library what can be called, and writing the calls.
*/
#include "stress.h"

#ifndef TH3_OMIT_STRESS

/* SQLITE_DIRECTONLY, which older headers lack. */
#define TH3_DIRECT_ONLY 0x80000

/* A prime number of them, for th3writeCalls(). The first few are all that a pragma can take. */
static const char *const th3nonsense[] = {"0",
                                          "-1",
                                          "2147483647",
                                          "9223372036854775807",
                                          "-9223372036854775808",
                                          "1.5e308",
                                          "''",
                                          "'%*s$[{\"\\'",
                                          "NULL",
                                          "CAST(X'FF00C0EDA0F4' AS TEXT)",
                                          "hex(zeroblob(1500))",
                                          "X''",
                                          "X'CB0FFF00FE'"};
#define TH3_PRAGMA_NONSENSE 8

typedef struct th3listing {
  th3buffer *pCallables;
  th3callableKind kind;
} th3listing;

static th3callable *th3callableNamed(const th3listing *pListing, const char *zName) {
  th3callable *pCallable = TH3_ITEMS(pListing->pCallables, th3callable);
  int i;
  for (i = 0; i < TH3_LENGTH(pListing->pCallables, th3callable); i++, pCallable++) {
    if (pCallable->kind == pListing->kind &&
        !sqlite3_stricmp(th3bufferText(&pCallable->name), zName)) {
      return pCallable;
    }
  }
  pCallable = (th3callable *)th3bufferGrowZeroed(pListing->pCallables, (int)sizeof(*pCallable));
  if (!pCallable) return 0;

  pCallable->kind = pListing->kind;
  th3bufferSet(&pCallable->name, zName);
  return pCallable;
}

/* A function's row is its name, builtin, type, enc, narg and flags. */
static int th3listingRow(void *pArg, int nColumn, char **azValue, char **azName) {
  const th3listing *pListing = (th3listing *)pArg;
  int isFunction = pListing->kind == TH3_CALLABLE_FUNCTION;
  th3callable *pCallable;
  (void)azName;
  if (isFunction && nColumn < 6) return 1;
  /* The tables of pragmas are listed only once used, and are called with their pragmas. */
  if (pListing->kind == TH3_CALLABLE_TABLE && th3startsWith(azValue[0], "pragma_")) return 0;
  pCallable = th3callableNamed(pListing, azValue[0]);
  if (pCallable && isFunction) {
    const char *zArguments = azValue[4], *zFlags = azValue[5];
    th3callForm form;
    form.type = azValue[2][0];
    form.nArgument = (int)th3parseNumber(&zArguments);
    pCallable->isDirectOnly |= (th3parseNumber(&zFlags) & TH3_DIRECT_ONLY) != 0;
    th3bufferAppend(&pCallable->forms, &form, (int)sizeof(form));
  }
  return pCallable == 0;
}

int th3callablesFind(th3state *p, sqlite3 *db, th3buffer *pCallables) {
  static const char *const azSql[TH3_CALLABLE_KINDS] = {"PRAGMA function_list",
                                                        "PRAGMA module_list", "PRAGMA pragma_list"};
  th3listing listing;
  int i, rc = SQLITE_OK;
  listing.pCallables = pCallables;
  th3hide();
  for (i = 0; i < TH3_CALLABLE_KINDS && rc == SQLITE_OK; i++) {
    listing.kind = (th3callableKind)i;
    rc = sqlite3_exec(db, azSql[i], th3listingRow, &listing, 0);
  }
  th3unhide();
  if (rc == SQLITE_OK && pCallables->n) return 1;
  if (rc == SQLITE_OK || rc == SQLITE_ABORT) {
    th3abandon(p, "--stress needs SQLite 3.31.0 or later, without OMIT_INTROSPECTION_PRAGMAS");
  } else {
    th3abandon(p, "--stress cannot ask SQLite what exists: %s", sqlite3_errmsg(db));
  }
  return 0;
}

void th3callablesFree(th3buffer *pCallables) {
  int i;
  for (i = 0; i < TH3_LENGTH(pCallables, th3callable); i++) {
    th3bufferFree(&TH3_ITEMS(pCallables, th3callable)[i].name);
    th3bufferFree(&TH3_ITEMS(pCallables, th3callable)[i].forms);
  }
  th3bufferFree(pCallables);
}

void th3callableQuote(th3buffer *pOut, const th3callable *pCallable) {
  const char *z = th3bufferText(&pCallable->name);
  int n = pCallable->name.n;
  if (*z > '9' && (int)strspn(z, "abcdefghijklmnopqrstuvwxyz_0123456789") == n &&
      !sqlite3_keyword_check(z, n)) {
    th3bufferAppend(pOut, z, n);
    return;
  }
  th3bufferAppendByte(pOut, '"');
  for (; *z; z++) th3bufferFormat(pOut, *z == '"' ? "\"\"" : "%c", *z);
  th3bufferAppendByte(pOut, '"');
}

/* How many calls to write with one number of arguments. */
typedef enum th3breadth {
  TH3_ONE_CALL,
  TH3_EACH_VALUE, /* The same in all places */
  TH3_EACH_PAIR   /* Any two places, up to 13 apart, get every pair of values */
} th3breadth;

static void th3writeCalls(th3buffer *pOut, const char *zBefore, int nArgument, const char *zAfter,
                          th3breadth breadth) {
  const int n = TH3_COUNT(th3nonsense);
  int i, j, nCall = breadth == TH3_EACH_PAIR && nArgument > 1 ? n * n : n;
  if (breadth == TH3_ONE_CALL || nArgument == 0) nCall = 1;
  for (i = 0; i < nCall; i++) {
    th3bufferAppendText(pOut, zBefore);
    for (j = 0; j < nArgument; j++) {
      if (j) th3bufferAppend(pOut, ", ", 2);
      th3bufferAppendText(pOut, th3nonsense[(i + i / n * j) % n]);
    }
    th3bufferAppendString(pOut, zAfter);
  }
}

/* For what does not say how many arguments it takes. */
static void th3writeAnyCalls(th3buffer *pOut, const char *zBefore, const char *zAfter,
                             th3breadth breadth) {
  static const unsigned char aCount[] = {0, 1, 2, 3, 4, 5, 12};
  int i;
  for (i = 0; i < TH3_COUNT(aCount); i++) {
    th3writeCalls(pOut, zBefore, aCount[i], zAfter,
                  aCount[i] <= 3 ? breadth : TH3_MIN(breadth, TH3_EACH_VALUE));
  }
}

static void th3writeFormCalls(th3buffer *pOut, const char *zBefore, const th3callForm *pForm,
                              const char *zAfter, th3breadth breadth) {
  if (pForm->nArgument < 0) {
    th3writeAnyCalls(pOut, zBefore, zAfter, breadth);
  } else {
    th3writeCalls(pOut, zBefore, pForm->nArgument, zAfter, breadth);
  }
}

static void th3writeFunctionCalls(th3buffer *pOut, const char *zBefore, const th3buffer *pForms) {
  int i, n;
  for (n = 0; n <= 3; n++) th3writeCalls(pOut, zBefore, n, ")", TH3_ONE_CALL);
  for (i = 0; i < TH3_LENGTH(pForms, th3callForm); i++) {
    const th3callForm *pForm = TH3_ITEMS(pForms, th3callForm) + i;
    if (pForm->type == 's') {
      th3writeFormCalls(pOut, zBefore, pForm, ")", TH3_EACH_PAIR);
      continue;
    }
    /* With no rows, an aggregate is finished without having been started. */
    th3writeFormCalls(pOut, zBefore, pForm, ") WHERE 0", TH3_ONE_CALL);
    th3writeFormCalls(pOut, zBefore, pForm, ") FROM (VALUES(1), (2))", TH3_EACH_PAIR);
    if (pForm->type != 'w') continue;
    th3writeFormCalls(pOut, zBefore, pForm, ") OVER (ROWS 1 PRECEDING) FROM (VALUES(1), (2), (3))",
                      TH3_EACH_PAIR);
  }
}

static void th3writePragmaCalls(th3buffer *pOut, const char *zName) {
  th3buffer before = {0, 0, 0};
  int i;
  th3bufferFormat(pOut, "PRAGMA %s%c", zName, 0);
  for (i = 0; i < TH3_PRAGMA_NONSENSE; i++) {
    th3bufferFormat(pOut, "PRAGMA %s = %s%c", zName, th3nonsense[i], 0);
  }
  th3bufferFormat(&before, "SELECT * FROM pragma_%s(", zName);
  for (i = 0; i <= 3; i++) {
    th3writeCalls(pOut, th3bufferText(&before), i, ")", i < 3 ? TH3_EACH_VALUE : TH3_ONE_CALL);
  }
  th3bufferFree(&before);
}

void th3callableCalls(th3buffer *pOut, const th3callable *pCallable) {
  th3buffer before = {0, 0, 0};
  th3bufferSet(&before, pCallable->kind == TH3_CALLABLE_TABLE ? "SELECT * FROM " : "SELECT ");
  th3callableQuote(&before, pCallable);
  th3bufferAppendByte(&before, '(');
  if (pCallable->kind == TH3_CALLABLE_FUNCTION) {
    th3writeFunctionCalls(pOut, th3bufferText(&before), &pCallable->forms);
  } else if (pCallable->kind == TH3_CALLABLE_TABLE) {
    /* A series up to a huge number is no hang. */
    th3writeAnyCalls(pOut, th3bufferText(&before), ") LIMIT 50", TH3_EACH_PAIR);
  } else {
    th3writePragmaCalls(pOut, th3bufferText(&pCallable->name));
  }
  th3bufferFree(&before);
}

#endif
