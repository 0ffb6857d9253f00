/*
** Verifying, on a fresh database, that each setting of a configuration has taken effect.
*/
#include "preflight.h"

/* Returns SQLITE_NOTFOUND, with the reason, unless the build meets the condition. */
static int th3requireFeature(const char *zWhat, const char *zCondition, th3buffer *pWhy) {
  int n;
  const char *zUnmet = th3propertyUnmet(zCondition, &n);
  if (!zUnmet) return SQLITE_OK;
  return th3refuse(pWhy, SQLITE_NOTFOUND, "%s needs %s%.*s", zWhat,
                   *zUnmet == '!' ? "a build without " : "", n - (*zUnmet == '!'),
                   zUnmet + (*zUnmet == '!'));
}

static int th3requireFeatures(const th3config *pConfig, th3buffer *pWhy) {
  const th3setting *pSetting;
  int rc = SQLITE_OK;
  for (pSetting = pConfig->aSetting; pSetting->zSql && rc == SQLITE_OK; pSetting++) {
    rc = th3requireFeature(pSetting->zSql, pSetting->zNeeds, pWhy);
  }
  if (rc == SQLITE_OK && pConfig->sharedCache > 0) {
    rc = th3requireFeature("shared_cache", "!OMIT_SHARED_CACHE", pWhy);
  }
  if (rc == SQLITE_OK && pConfig->lookaside.size > 0) {
    rc = th3requireFeature("lookaside", "!OMIT_LOOKASIDE", pWhy);
  }
  if (rc == SQLITE_OK && !pConfig->optimizations) {
    rc = th3requireFeature("optimizations = off", "!UNTESTABLE", pWhy);
  }
  if (rc == SQLITE_OK && strcmp(pConfig->zStorage, "ram") != 0 &&
      (pConfig->sectorSize != 512 || pConfig->device)) {
    rc = th3refuse(pWhy, SQLITE_NOTFOUND, "sector_size and device need ram storage");
  }
  return rc;
}

/* A pragma that a database without a file does not answer either is missing from the build. */
static int th3buildLacksPragma(const char *zPragma) {
  th3buffer answer = {0, 0, 0};
  sqlite3 *db = 0;
  int lacks = sqlite3_open(":memory:", &db) == SQLITE_OK && strcmp(zPragma, "mmap_size") != 0;
  if (lacks) th3query(db, &answer, "PRAGMA %s", zPragma);
  lacks = lacks && answer.n == 0;
  sqlite3_close(db);
  th3bufferFree(&answer);
  return lacks;
}

static int th3verifyPragma(sqlite3 *db, const th3setting *pSetting, th3buffer *pWhy) {
  th3buffer answer = {0, 0, 0};
  int rc = th3query(db, &answer, "PRAGMA %s", pSetting->zPragma);
  if (rc == SQLITE_OK && th3glob(pSetting->zAnswer, th3bufferText(&answer))) {
    rc = SQLITE_OK;
  } else if (answer.n == 0 && th3buildLacksPragma(pSetting->zPragma)) {
    rc = th3refuse(pWhy, SQLITE_NOTFOUND, "this build has no PRAGMA %s", pSetting->zPragma);
  } else {
    rc = th3refuse(pWhy, SQLITE_ERROR, "%s did not take effect: the pragma answers \"%s\"",
                   pSetting->zSql, rc == SQLITE_OK ? th3bufferText(&answer) : sqlite3_errmsg(db));
  }
  th3bufferFree(&answer);
  return rc;
}

static int th3verifyLimit(sqlite3 *db, const th3limit *pLimit, th3buffer *pWhy) {
  int value = pLimit->category < 0 ? -1 : sqlite3_limit(db, pLimit->category, -1);
  if (value == pLimit->value) return SQLITE_OK;
  if (value < 0) {
    return th3refuse(pWhy, SQLITE_NOTFOUND, "this SQLite has no SQLITE_LIMIT_%s", pLimit->zName);
  }
  return th3refuse(pWhy, SQLITE_ERROR,
                   "limit.%s = %d did not take effect: the nearest that this build allows is %d",
                   pLimit->zName, pLimit->value, value);
}

#ifdef TH3_OMIT_POOLS
#define th3verifyMemory(p, pWhy) SQLITE_OK
#else
static int th3verifyMemory(th3state *p, th3buffer *pWhy) {
  int nUsed = 0, nMost = 0;
  sqlite3_status(SQLITE_STATUS_PAGECACHE_USED, &nUsed, &nMost, 0);
  if (p->pConfig->pagecache.size > 0 && nMost == 0) {
    th3bufferSet(pWhy, "pagecache did not take effect: a slot must hold a page and its header");
  } else if (p->pConfig->lookaside.size > 0 && !th3property(p, "LOOKASIDE")) {
    th3bufferSet(pWhy, "lookaside did not take effect: SQLite used none of its slots");
  }
  return pWhy->n ? SQLITE_ERROR : SQLITE_OK;
}
#endif

static int th3verifyConnection(th3state *p, const th3connection *pConnection, th3buffer *pWhy) {
  const th3setting *pSetting;
  const th3limit *pLimit;
  sqlite3 *db = pConnection->db;
  int rc = SQLITE_OK;
  /* A failure of the user's SQL stops the settings, so its message is still the latest. */
  if (pConnection->rcSettings != SQLITE_OK && sqlite3_errcode(db) != SQLITE_OK) {
    return th3refuse(pWhy, SQLITE_ERROR, "setting up a connection failed: %s", sqlite3_errmsg(db));
  }
  for (pSetting = p->pConfig->aSetting; pSetting->zSql && rc == SQLITE_OK; pSetting++) {
    if (pSetting->zPragma) rc = th3verifyPragma(db, pSetting, pWhy);
  }
  for (pLimit = p->pConfig->aLimit; pLimit->zName && rc == SQLITE_OK; pLimit++) {
    rc = th3verifyLimit(db, pLimit, pWhy);
    /* A tight limit must not hide a property from the probes. */
    if (rc == SQLITE_OK) sqlite3_limit(db, pLimit->category, 0x7fffffff);
  }
  if (rc != SQLITE_OK) return rc;
  th3propertiesOfConnection(p, db);
  return th3verifyMemory(p, pWhy);
}

static void th3sayStack(const th3config *pConfig) {
  int isBypassed = th3bottomVfs != th3layer.pStorage;
  th3say(2, "VFS stack: %s%s%s%s", pConfig->zVfs, pConfig->zVfs && !isBypassed ? " > " : "",
         isBypassed || !TH3_HAS_LAYER ? "" : "th3-faults > ",
         isBypassed ? " (it bypasses the fault layer)" : th3layer.pStorage->zName);
}

int th3configStart(th3state *p, th3buffer *pWhy) {
  th3connection connection;
  int rc, nUsed, nMost;
  memset(&connection, 0, sizeof(connection));
  th3propertiesOfLibrary();
  rc = th3requireFeatures(p->pConfig, pWhy);
  if (rc == SQLITE_OK) rc = th3libraryStart(p, 0, pWhy);
  if (rc != SQLITE_OK) return rc;
  th3sayStack(p->pConfig);
  th3propertiesOfConfig(p->pConfig);
  if (!th3preflightStorage(p)) return SQLITE_ABORT;
  th3reseed(th3options.seed);
  sqlite3_status(SQLITE_STATUS_PAGECACHE_USED, &nUsed, &nMost, 1);
  p->lookasideOff = 0;
  rc = th3connect(p, &connection, "test.db", 0);
  if (rc == SQLITE_OK) {
    rc = th3verifyConnection(p, &connection, pWhy);
  } else {
    rc = th3refuse(pWhy, SQLITE_ERROR, "cannot open a database: %r", rc);
  }
  th3disconnect(p, &connection);
  th3namesDeleteAll(1);
  return rc == SQLITE_ERROR ? TH3_UNVERIFIED : rc;
}
