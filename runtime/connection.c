/*
** Connections: opening them as the configuration says, running SQL, and closing them.
*/
#include "harness.h"

/*
** Each statement, open and close gets randomness of its own, so that what a fault changes in one
** cannot change the next. That costs a tenth of a small statement, so a module that could not tell
** goes on with the seed of its start. Returns SQLITE_OK unless the operation must not run.
*/
static int th3operationBegins(th3state *p, sqlite3 *db) {
  if (th3mustStop(p)) return SQLITE_ABORT;
  (void)db;
  th3platformTick();
  p->now.iOperation++;
  if (p->seesRandomness) th3reseed(th3mix(p->now.seed, (th3u64)p->now.iOperation));
  return th3faultBefore(p, db);
}

static int th3queryRow(void *pArg, int nColumn, char **azValue, char **azName) {
  int i;
  (void)azName;
  for (i = 0; pArg && i < nColumn; i++) {
    const char *z = azValue[i] ? azValue[i] : "";
    th3resultAppendText((th3buffer *)pArg, z, 0);
  }
  return 0;
}

int th3query(sqlite3 *db, th3buffer *pOut, const char *zFormat, ...) {
  va_list ap;
  char *zSql;
  int rc;
  th3hide();
  va_start(ap, zFormat);
  zSql = sqlite3_vmprintf(zFormat, ap);
  va_end(ap);
  if (pOut) th3bufferClear(pOut);
  rc = zSql ? sqlite3_exec(db, zSql, th3queryRow, pOut, 0) : SQLITE_NOMEM;
  sqlite3_free(zSql);
  th3unhide();
  return rc;
}

static int th3isEmptyFile(sqlite3 *db) {
  sqlite3_file *pFile = 0;
  th3i64 nByte = 0;
  th3hide();
  sqlite3_file_control(db, "main", SQLITE_FCNTL_FILE_POINTER, &pFile);
  if (pFile && pFile->pMethods) pFile->pMethods->xFileSize(pFile, &nByte);
  th3unhide();
  return nByte == 0;
}

static int th3isNeededToRead(th3state *p, const th3setting *pSetting) {
  if (pSetting->flags & (TH3_SETTING_MAY_BE_KEY | TH3_SETTING_READ_WITH)) return 1;
  return (pSetting->flags & TH3_SETTING_DECRYPT_WITH) && !th3property(p, "!ENCRYPTED !HAS_CODEC");
}

/*
** A test may open a damaged or locked database, so a setting may fail; each has been verified on a
** fresh one. Returns the first failure all the same.
*/
static int th3applySettings(th3state *p, th3connection *pConnection, int inspection) {
  const th3setting *pSetting = pConnection->pUnset;
  int isEmpty = pSetting->zSql && th3isEmptyFile(pConnection->db), rcFirst = SQLITE_OK;
  pConnection->pUnset = 0;
  for (; pSetting->zSql && !th3faultIsOver(p); pSetting++) {
    int rc;
    if (!th3isNeededToRead(p, pSetting) &&
        (inspection || ((pSetting->flags & TH3_SETTING_FOR_NEW_FILES) && !isEmpty))) {
      continue;
    }
    rc = sqlite3_exec(pConnection->db, pSetting->zSql, 0, 0, 0);
    if (rc == SQLITE_OK) continue;
    if (rcFirst == SQLITE_OK) rcFirst = rc;
    if (th3faultEnded(p, rc) || (pSetting->flags & TH3_SETTING_MAY_BE_KEY)) break;
    if (rc == SQLITE_BUSY || rc == SQLITE_LOCKED) {
      pConnection->pUnset = pSetting;
      break;
    }
  }
  return rcFirst;
}

static void th3addonConnect(th3state *p, const th3addon *pAddon, sqlite3 *db) {
  if (!pAddon || !db) return;
  th3hide();
  pAddon->xOnConnect(p, db);
  th3unhide();
}

void th3useAddon(th3state *p, th3addonSlot slot, const th3addon *pAddon) {
  int i;
  p->apAddon[slot] = pAddon;
  for (i = 0; i < TH3_CONNECTIONS; i++) th3addonConnect(p, pAddon, p->aConnection[i].db);
}

int th3connect(th3state *p, th3connection *pConnection, const char *zFile, int inspection) {
  const th3config *pConfig = p->pConfig;
  const th3limit *pLimit;
  int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | (inspection ? 0 : SQLITE_OPEN_URI);
  int rc, slot;
  sqlite3 *db = 0;
  if (pConfig->sharedCache >= 0) {
    flags |= pConfig->sharedCache ? SQLITE_OPEN_SHAREDCACHE : SQLITE_OPEN_PRIVATECACHE;
  }
  rc = sqlite3_open_v2(zFile, &db, flags, th3namesVfs()->zName);
  if (rc != SQLITE_OK) {
    sqlite3_close(db);
    return rc;
  }
  if (p->lookasideOff && !inspection) {
    sqlite3_db_config(db, SQLITE_DBCONFIG_LOOKASIDE, (void *)0, 0, 0);
  } else if (pConfig->lookaside.size >= 0) {
    sqlite3_db_config(db, SQLITE_DBCONFIG_LOOKASIDE, (void *)0, pConfig->lookaside.size,
                      pConfig->lookaside.count);
  }
  if (!pConfig->optimizations) th3applyOptimizations(pConfig, db);
  th3faultAtConnect(db);
  pConnection->db = db;
  pConnection->pUnset = pConfig->aSetting;
  pConnection->rcSettings = th3applySettings(p, pConnection, inspection);
  /* If a fault cut the user's SQL or what follows short, the connection may lack its key. */
  if (!inspection && th3faultIsOver(p) && (pConfig->aSetting->flags & TH3_SETTING_MAY_BE_KEY)) {
    th3disconnect(p, pConnection);
    return pConnection->rcSettings != SQLITE_OK ? pConnection->rcSettings : SQLITE_ABORT;
  }
  for (pLimit = pConfig->aLimit; pLimit->zName && !inspection; pLimit++) {
    if (pLimit->category >= 0) sqlite3_limit(db, pLimit->category, pLimit->value);
  }
  for (slot = 0; slot < TH3_ADDON_SLOTS && !inspection; slot++)
    th3addonConnect(p, p->apAddon[slot], db);
  return SQLITE_OK;
}

void th3disconnect(th3state *p, th3connection *pConnection) {
  sqlite3 *db = pConnection->db;
  sqlite3_stmt *pStmt;
  pConnection->db = 0;
  pConnection->isParked = 0;
  /* Try first: that makes virtual tables finalize the statements that are their own. */
  if (!db || sqlite3_close(db) == SQLITE_OK) return;
  pStmt = sqlite3_next_stmt(db, 0);
  if (pStmt && sqlite3_sql(pStmt)) {
    th3error(p, "leaked a statement, never finalized: %s", sqlite3_sql(pStmt));
  } else {
    th3error(p, "leaked a blob handle, a backup or a statement: the connection cannot close");
  }
  /* They may belong to a virtual table or a blob handle, so they are not ours to finalize. */
  for (; pStmt; pStmt = sqlite3_next_stmt(db, pStmt)) sqlite3_reset(pStmt);
  if (!sqlite3_get_autocommit(db)) th3query(db, 0, "ROLLBACK");
  sqlite3_close_v2(db);
  p->hasLeaked = 1;
}

static TH3_SHARED th3connection *th3connectionAt(th3state *p, int iDb) {
  if (iDb >= 0 && iDb < TH3_CONNECTIONS) return &p->aConnection[iDb];
  th3error(p, "there is no connection %d: they run from 0 to %d", iDb, TH3_CONNECTIONS - 1);
  return 0;
}

void th3dbClose(th3state *p, int iDb) {
  th3connection *pConnection = th3connectionAt(p, iDb);
  if (!pConnection) return;
  pConnection->isParked = 0;
  if (!pConnection->db) return;
  th3operationBegins(p, 0);
  th3faultAtClose(p, pConnection->db);
  th3disconnect(p, pConnection);
  th3faultAfter(p, 0, SQLITE_OK);
}

void th3dbCloseAll(th3state *p) {
  int i;
  for (i = 0; i < TH3_CONNECTIONS; i++) th3dbClose(p, i);
}

int th3dbOpen(th3state *p, int iDb, const char *zFile) {
  th3connection *pConnection = th3connectionAt(p, iDb);
  int rc;
  if (!pConnection) return SQLITE_MISUSE;
  th3dbClose(p, iDb);
  th3bufferSet(&pConnection->file, zFile);
  rc = th3operationBegins(p, 0);
  if (rc != SQLITE_OK) return rc;
  rc = th3connect(p, pConnection, zFile, 0);
  th3faultAfter(p, pConnection->db, rc);
  if (rc != SQLITE_OK && !th3faultIsOver(p)) {
    th3error(p, "cannot open %s: %r", zFile, rc);
  }
  return rc;
}

int th3dbNew(th3state *p, int iDb, const char *zFile) {
  int rc;
  th3dbClose(p, iDb);
  if (th3faultIsOver(p)) return SQLITE_ABORT;
  rc = th3fileDeleteDatabase(p, zFile);
  if (rc == SQLITE_OK) return th3dbOpen(p, iDb, zFile);
  th3error(p, "cannot delete %s: %r", zFile, rc);
  return rc;
}

void th3parkConnections(th3state *p, const char *zFile) {
  int i, n = th3namesStemLength(zFile);
  for (i = 0; i < TH3_CONNECTIONS; i++) {
    th3connection *pConnection = &p->aConnection[i];
    if (pConnection->db && pConnection->file.n == n &&
        memcmp(pConnection->file.z, zFile, (size_t)n) == 0) {
      th3dbClose(p, i);
      pConnection->isParked = 1;
    }
  }
}

sqlite3 *th3dbPointer(th3state *p, int iDb) {
  th3connection *pConnection = th3connectionAt(p, iDb);
  if (!pConnection) return 0;
  if (pConnection->isParked) th3dbOpen(p, iDb, th3bufferText(&pConnection->file));
  return pConnection->db;
}

/* Prepare the statement at *pzSql, or its query plan, and move past it. */
static int th3prepare(sqlite3 *db, const char **pzSql, int explain, sqlite3_stmt **ppStmt) {
  th3buffer sql = {0, 0, 0};
  int rc = sqlite3_prepare_v2(db, *pzSql, -1, ppStmt, pzSql);
  if (!explain || !*ppStmt) return rc;
  /* A statement's text can start with the empty statements before it. */
  th3bufferFormat(&sql, "EXPLAIN QUERY PLAN %s",
                  sqlite3_sql(*ppStmt) + strspn(sqlite3_sql(*ppStmt), "; \t\n"));
  sqlite3_finalize(*ppStmt);
  rc = sqlite3_prepare_v2(db, th3bufferText(&sql), -1, ppStmt, 0);
  th3bufferFree(&sql);
  return rc;
}

static int th3runStatement(th3state *p, sqlite3_stmt *pStmt, th3rowHandler xPrepared,
                           th3rowHandler xRow, void *pArg) {
  int rc = xPrepared ? xPrepared(p, pStmt, pArg) : SQLITE_OK, rcFinal;
  th3faultAtStatement(pStmt);
  while (rc == SQLITE_OK && !th3outOfMemory && sqlite3_step(pStmt) == SQLITE_ROW) {
    if (xRow) rc = xRow(p, pStmt, pArg);
    th3platformTick();
  }
  rcFinal = sqlite3_finalize(pStmt);
  return rc != SQLITE_OK ? rc : rcFinal;
}

static const char *th3skipSpace(const char *z) {
  while (*z == ' ' || *z == '\t' || *z == '\n') z++;
  return z;
}

int th3evaluate(th3state *p, int iDb, const char *zSql, int explain, th3rowHandler xPrepared,
                th3rowHandler xRow, void *pArg) {
  int rc = SQLITE_OK;
  while (rc == SQLITE_OK && *(zSql = th3skipSpace(zSql)) != 0) {
    sqlite3 *db = th3dbPointer(p, iDb);
    sqlite3_stmt *pStmt = 0;
    rc = th3operationBegins(p, db);
    if (rc == SQLITE_OK && !db) {
      th3error(p, "connection %d is not open", iDb);
      rc = SQLITE_MISUSE;
    }
    if (rc == SQLITE_OK && p->aConnection[iDb].pUnset && sqlite3_get_autocommit(db)) {
      th3applySettings(p, &p->aConnection[iDb], 0);
      if (th3faultIsOver(p)) rc = SQLITE_ABORT;
    }
    if (rc != SQLITE_OK) {
      th3bufferClear(&p->message);
      break;
    }
    rc = th3prepare(db, &zSql, explain, &pStmt);
    if (pStmt) rc = th3runStatement(p, pStmt, xPrepared, xRow, pArg);
    if (rc != SQLITE_OK) th3bufferSet(&p->message, sqlite3_errmsg(db));
    th3faultAfter(p, db, rc);
  }
  return rc;
}
