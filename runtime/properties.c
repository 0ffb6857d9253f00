/*
** Properties: what is true of the library under test and of the configuration in force.
*/
#include "preflight.h"

#if defined(TH3_WEAK_SYMBOLS) && !defined(SQLITE_OMIT_COMPILEOPTION_DIAGS)
#pragma weak sqlite3_compileoption_get
#endif

/* The names, each followed by a space. */
static th3buffer th3properties;

const char *th3compileOption(int i) {
#ifndef SQLITE_OMIT_COMPILEOPTION_DIAGS
  if (TH3_LINKED(sqlite3_compileoption_get)) return sqlite3_compileoption_get(i);
#endif
  (void)i;
  return 0;
}

void th3propertyAdd(const char *zNames) {
  if (*zNames) th3bufferFormat(&th3properties, "%s ", zNames);
}

/* One word of a condition, without its "!". */
static int th3propertyHolds(const char *z, int n) {
  th3i64 version = 0;
  int i;
  if (!th3startsWith(z, "VERSION>=")) return th3hasWord(th3bufferText(&th3properties), z, n);
  for (i = 0, z += 8; i < 3; i++) {
    int hasPart = *z == '=' || *z == '.';
    z += hasPart;
    version = version * 1000 + (hasPart ? th3parseNumber(&z) : 0);
  }
  return sqlite3_libversion_number() >= version;
}

const char *th3propertyUnmet(const char *z, int *pn) {
  for (*pn = 0; *(z += strspn(z, " ")) != 0; z += *pn) {
    int isNegated = *z == '!';
    *pn = (int)strcspn(z, " ");
    if (th3propertyHolds(z + isNegated, *pn - isNegated) == isNegated) return z;
  }
  return 0;
}

int th3property(th3state *p, const char *zCondition) {
  int n;
  (void)p;
  return th3propertyUnmet(zCondition, &n) == 0;
}

static TH3_SHARED void th3propertyAddPart(const char *z, int n) {
  th3bufferFormat(&th3properties, "%.*s ", n, z);
}

/* ENABLE_X=2 gives ENABLE_X=2, ENABLE_X and X. With a value of 0 it gives only the first. */
static void th3propertyAddOption(const char *zOption) {
  int n = (int)strcspn(zOption, "= ");
  th3propertyAddPart(zOption, (int)strcspn(zOption, " "));
  if (strcmp(zOption + n, "=0") == 0) return;
  if (zOption[n]) th3propertyAddPart(zOption, n);
  if (th3startsWith(zOption, "ENABLE_")) th3propertyAddPart(zOption + 7, n - 7);
}

/* True for an option that every build reports, or that is known to leave statements' code alone. */
static int th3isPlainOption(const char *zOption) {
  const char *z =
      "ATOMIC_\0COMPILER\0COVERAGE_\0DEBUG\0DEFAULT_\0DIRECT_\0ENABLE_FTS\0ENABLE_MATH\0"
      "ENABLE_RTREE\0MALLOC_\0MAX_\0MUTEX_\0OMIT_LOAD_\0SYSTEM_\0TEMP_\0THREADSAFE\0";
  while (*z && !th3startsWith(zOption, z)) z = th3skipStrings(z, 1);
  return *z != 0;
}

void th3propertiesOfLibrary(void) {
  const char *zOption;
  int i, isPlain = th3compileOption(0) != 0;
  th3bufferClear(&th3properties);
  for (i = 0; (zOption = th3compileOption(i)) != 0; i++) {
    th3propertyAddOption(zOption);
    isPlain &= th3isPlainOption(zOption);
  }
  if (isPlain) th3propertyAdd("PLAIN_BUILD");
  for (i = 0; th3theSuite.azOmitted[i]; i++) th3propertyAdd(th3theSuite.azOmitted[i]);
  if (sqlite3_threadsafe()) th3propertyAdd("THREADSAFE");
#ifdef TH3_POSIX
  th3propertyAdd("POSIX");
#endif
}

/* A property holds where its query succeeds and, unless zAnswer is null, gives that answer. */
static const struct {
  const char *zProperty, *zSql, *zAnswer;
} th3probes[] = {
    {"JSON", "SELECT json(1)", 0},
    {"MATH", "SELECT acosh(1)", 0},
    {"FTS5", "SELECT fts5_source_id()", 0},
    {"RTREE", "SELECT CASE WHEN 0 THEN rtreedepth(0) END", 0},
    {"UTF16 UTF16LE", "PRAGMA encoding", "UTF-16le"},
    {"UTF16 UTF16BE", "PRAGMA encoding", "UTF-16be"},
    {"WAL", "PRAGMA journal_mode", "wal"},
    {"JOURNAL_DELETE", "PRAGMA journal_mode", "delete"},
    {"JOURNAL_TRUNCATE", "PRAGMA journal_mode", "truncate"},
    {"JOURNAL_PERSIST", "PRAGMA journal_mode", "persist"},
    {"JOURNAL_MEMORY", "PRAGMA journal_mode", "memory"},
    {"JOURNAL_OFF", "PRAGMA journal_mode", "off"},
    {"SYNC_OFF", "PRAGMA synchronous", "0"},
    {"SYNC_NORMAL", "PRAGMA synchronous", "1"},
    {"SYNC_FULL", "PRAGMA synchronous", "2"},
    {"SYNC_EXTRA", "PRAGMA synchronous", "3"},
    {"AUTOVACUUM", "PRAGMA auto_vacuum", "1"},
    {"INCRVACUUM", "PRAGMA auto_vacuum", "2"},
    {"EXCLUSIVE", "PRAGMA locking_mode", "exclusive"},
    {"RECURSIVE_TRIGGERS", "PRAGMA recursive_triggers", "1"},
    {"FOREIGN_KEYS", "PRAGMA foreign_keys", "1"},
    {"SECURE_DELETE", "PRAGMA secure_delete", "1"},
    {"MMAP", "PRAGMA mmap_size", "[1-9]*"},
};

static int th3tempIsInMemory(th3state *p, sqlite3 *db, th3buffer *pAnswer) {
  th3query(db, pAnswer, "PRAGMA temp_store");
  if (th3property(p, "TEMP_STORE=0")) return 0;
  if (th3property(p, "TEMP_STORE=3") || th3bufferText(pAnswer)[0] == '2') return 1;
  return th3property(p, "TEMP_STORE=2") && th3bufferText(pAnswer)[0] != '1';
}

void th3propertiesOfConnection(th3state *p, sqlite3 *db) {
  th3buffer answer = {0, 0, 0};
  int i, nUsed = 0, nMost = 0;
  for (i = 0; i < TH3_COUNT(th3probes); i++) {
    if (th3query(db, &answer, "%s", th3probes[i].zSql) == SQLITE_OK &&
        (!th3probes[i].zAnswer || th3glob(th3probes[i].zAnswer, th3bufferText(&answer)))) {
      th3propertyAdd(th3probes[i].zProperty);
    }
  }
  if (!th3property(p, "UTF16")) th3propertyAdd("UTF8");
  th3query(db, &answer, "PRAGMA page_size");
  if (answer.n) th3bufferFormat(&th3properties, "PAGESIZE_%s ", answer.z);
  th3propertyAdd(th3tempIsInMemory(p, db, &answer) ? "TEMPSTORE_MEM" : "TEMPSTORE_FILE");
  sqlite3_db_status(db, SQLITE_DBSTATUS_LOOKASIDE_USED, &nUsed, &nMost, 0);
  if (nMost > 0) th3propertyAdd("LOOKASIDE");
  if (sqlite3_db_mutex(db)) th3propertyAdd("SERIALIZED");
  th3bufferFree(&answer);
}

void th3propertiesOfConfig(const th3config *pConfig) {
  /* These two mark modules, and main.c acts on the marks. */
  th3propertyAdd("DIRECT ON_REQUEST");
  if (th3bottomVfs == th3ramVfs()) th3propertyAdd("RAM_STORAGE");
  if (th3bottomVfs == th3nativeVfs) th3propertyAdd("NATIVE_STORAGE");
  if (pConfig->zVfs) th3propertyAdd("CUSTOM_VFS");
  if (th3bottomVfs != th3layer.pStorage) th3propertyAdd("BYPASSES_FAULTS");
  if (pConfig->sharedCache > 0) th3propertyAdd("SHARED_CACHE");
  if (pConfig->heapSize) th3propertyAdd("FIXED_HEAP");
  if (pConfig->pagecache.size > 0) th3propertyAdd("PAGECACHE");
  if (pConfig->memdebug) th3propertyAdd("GUARDED_HEAP");
  if (pConfig->aLimit->zName) th3propertyAdd("CUSTOM_LIMITS");
  if (!pConfig->optimizations) th3propertyAdd("NO_OPTIMIZATIONS");
  if (pConfig->threading == SQLITE_CONFIG_SINGLETHREAD) th3propertyAdd("SINGLE_THREAD");
  /* SQLite documents that these two let one connection in at a time. */
  if (TH3_HAS_OTHER_STORAGE && (!strcmp(th3bottomVfs->zName, "unix-dotfile") ||
                                !strcmp(th3bottomVfs->zName, "unix-flock"))) {
    th3propertyAdd("EXCLUSIVE_LOCKS");
  }
  th3propertyAdd(pConfig->zProperties);
}

void th3propertiesFree(void) { th3bufferFree(&th3properties); }
