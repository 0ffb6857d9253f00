/*
** What a database holds: its schema, its rows and its header's numbers, as one digest, and whether
** it passes integrity_check. Bytes that have been seen before are not read again.
*/
#include "fault.h"

#ifndef TH3_OMIT_FAULTS

#ifdef TH3_HEAP_SIZE
#define TH3_EXAMINED_SLOTS 16
#else
#define TH3_EXAMINED_SLOTS 128
#endif

typedef struct th3examination {
  th3u64 key; /* A hash of the bytes; 0 in an empty slot */
  th3content content;
} th3examination;

th3buffer th3examined;

static th3u64 th3hashRow(sqlite3_stmt *pStmt, th3u64 hash) {
  int i, n;
  for (i = 0; i < sqlite3_column_count(pStmt); i++) {
    int type = sqlite3_column_type(pStmt, i);
    hash = th3mix(hash, (th3u64)type);
    if (type == SQLITE_INTEGER) {
      hash = th3mix(hash, (th3u64)sqlite3_column_int64(pStmt, i));
    } else if (type == SQLITE_FLOAT) {
      double value = sqlite3_column_double(pStmt, i);
      hash = th3hash(hash, &value, (int)sizeof(value));
    } else if (type != SQLITE_NULL) {
      const char *z = th3columnBytes(pStmt, i, &n);
      hash = th3hash(hash, z, n);
    }
  }
  return th3mix(hash, 0);
}

/*
** Add the rows of a table to a digest, in any order. Without a table, those of the schema, and
** then of each table that it lists.
*/
static int th3digestRows(sqlite3 *db, const char *zSchema, const char *zTable, th3u64 *pDigest) {
  char *zSql = sqlite3_mprintf(zTable ? "SELECT * FROM \"%w\".\"%w\" NOT INDEXED"
                                      : "SELECT name, type='table' AND rootpage>0, tbl_name, sql"
                                        " FROM \"%w\".sqlite_master",
                               zSchema, zTable);
  th3u64 seed = th3hashText(0, zTable ? zTable : "");
  sqlite3_stmt *pStmt = 0;
  int rc = zSql ? sqlite3_prepare_v2(db, zSql, -1, &pStmt, 0) : SQLITE_NOMEM, rcFinal;
  while (rc == SQLITE_OK && sqlite3_step(pStmt) == SQLITE_ROW) {
    *pDigest += th3hashRow(pStmt, seed);
    if (!zTable && sqlite3_column_int(pStmt, 1)) {
      const char *zName = (const char *)sqlite3_column_text(pStmt, 0);
      rc = zName ? th3digestRows(db, zSchema, zName, pDigest) : SQLITE_NOMEM;
    }
  }
  rcFinal = sqlite3_finalize(pStmt);
  sqlite3_free(zSql);
  return rc != SQLITE_OK ? rc : rcFinal;
}

/* An empty database has the digest 0. */
void th3readContent(sqlite3 *db, const char *zSchema, th3content *pContent, th3buffer *pWhy) {
  static const char *const azNumber[] = {"user_version", "application_id"};
  th3buffer answer = {0, 0, 0};
  int i, rc;
  memset(pContent, 0, sizeof(*pContent));
  th3hide();
  rc = th3digestRows(db, zSchema, 0, &pContent->digest);
  th3unhide();
  for (i = 0; rc == SQLITE_OK && i < TH3_COUNT(azNumber); i++) {
    rc = th3query(db, &answer, "PRAGMA \"%w\".%s", zSchema, azNumber[i]);
    if (answer.n && answer.z[0] != '0') pContent->digest += th3hashText((th3u64)i, answer.z);
  }
  pContent->isReadable = rc == SQLITE_OK;
  if (rc == SQLITE_OK && !th3property(&th3self, "!OMIT_INTEGRITY_CHECK !OMIT_PRAGMA")) {
    pContent->isSound = 1;
  } else if (rc == SQLITE_OK) {
    rc = th3query(db, &answer, "PRAGMA \"%w\".integrity_check(3)", zSchema);
    pContent->isSound = rc == SQLITE_OK && strcmp(th3bufferText(&answer), "ok") == 0;
  }
  if (pWhy && !pContent->isSound) {
    th3bufferSet(pWhy, rc != SQLITE_OK ? sqlite3_errstr(rc)
                       : answer.n      ? answer.z
                                       : "integrity_check gave no answer");
  }
  th3bufferFree(&answer);
}

void th3eachDatabase(sqlite3 *db,
                     void (*xVisit)(sqlite3 *db, const char *zSchema, const char *zPath,
                                    void *pArg),
                     void *pArg) {
  th3buffer names = {0, 0, 0};
  sqlite3_stmt *pStmt = 0;
  int i;
  th3hide();
  sqlite3_prepare_v2(db, "PRAGMA database_list", -1, &pStmt, 0);
  while (pStmt && sqlite3_step(pStmt) == SQLITE_ROW) {
    const char *zName = (const char *)sqlite3_column_text(pStmt, 1);
    if (zName) th3bufferAppendString(&names, zName);
  }
  sqlite3_finalize(pStmt);
  if (!names.n) th3bufferAppendString(&names, "main");
  for (i = 0; i < names.n; i += (int)strlen(names.z + i) + 1) {
    const char *zPath = sqlite3_db_filename(db, names.z + i);
    xVisit(db, names.z + i, zPath ? zPath : "", pArg);
  }
  th3unhide();
  th3bufferFree(&names);
}

int th3journalMode(sqlite3 *db, const char *zSchema) {
  th3buffer mode = {0, 0, 0};
  int letter;
  th3query(db, &mode, "PRAGMA \"%w\".journal_mode", zSchema);
  letter = th3bufferText(&mode)[0];
  th3bufferFree(&mode);
  return letter;
}

typedef struct th3liveReading {
  th3liveState *pState;
  th3buffer *pWhy;
} th3liveReading;

static void th3addLiveContent(sqlite3 *db, const char *zSchema, const char *zPath, void *pArg) {
  const th3liveReading *pReading = (th3liveReading *)pArg;
  th3liveState *pState = pReading->pState;
  th3content content;
  th3u64 name;
  if (*zPath) return;
  th3readContent(db, zSchema, &content, pReading->pWhy);
  name = th3hashText(0, zSchema);
  pState->content.digest += content.digest * (name | 1);
  pState->aPart[name % TH3_LIVE_PARTS] += content.digest;
  pState->content.isReadable &= content.isReadable;
  pState->content.isSound &= content.isSound;
  if (th3journalMode(db, zSchema) == 'o') th3found.facts.isLiveUnsafe = 1;
}

void th3readLiveContent(sqlite3 *db, th3liveState *pState, th3buffer *pWhy) {
  th3liveReading reading;
  reading.pState = pState;
  reading.pWhy = pWhy;
  memset(pState, 0, sizeof(*pState));
  pState->content.isReadable = pState->content.isSound = 1;
  th3eachDatabase(db, th3addLiveContent, &reading);
}

/* Read the database through a connection of its own; with a null pContent, only recover it. */
static void th3inspect(th3state *p, const char *zPath, th3content *pContent, th3buffer *pWhy) {
  th3connection connection;
  int rc;
  memset(&connection, 0, sizeof(connection));
  rc = th3connect(p, &connection, zPath, 1);
  if (rc == SQLITE_OK && pContent) {
    th3readContent(connection.db, "main", pContent, pWhy);
  } else if (rc == SQLITE_OK) {
    /* This reads the header and not the schema. */
    sqlite3_exec(connection.db, "PRAGMA schema_version", 0, 0, 0);
  } else if (pContent) {
    memset(pContent, 0, sizeof(*pContent));
    if (pWhy) th3bufferSet(pWhy, sqlite3_errstr(rc));
  }
  th3disconnect(p, &connection);
}

void th3recoverDatabase(th3state *p, const char *zPath) { th3inspect(p, zPath, 0, 0); }

int th3belongsTo(const char *zFile, const char *zPath) {
  size_t n = strlen(zPath);
  if (strncmp(zFile, zPath, n) == 0) return !zFile[n] || (size_t)th3namesStemLength(zFile) == n;
  /* SQLITE_ENABLE_8_3_NAMES replaces the extension instead. */
  n = strrchr(zPath, '.') ? (size_t)(strrchr(zPath, '.') - zPath) : n;
  return strncmp(zFile, zPath, n) == 0 && th3glob(".[nw]al", zFile + n);
}

/*
** A hash of the bytes that decide what a database holds: its own alone, unless a journal or a WAL
** lies beside it. A journal can name any other file, so all of them count then.
*/
static th3u64 th3examinationKey(const th3buffer *pFiles, const char *zPath, int *pNeedsRecovery) {
  const th3savedFile *aFile = TH3_ITEMS(pFiles, th3savedFile);
  int i, nFile = TH3_LENGTH(pFiles, th3savedFile);
  th3u64 key = 0;
  *pNeedsRecovery = 0;
  for (i = 0; i < nFile; i++) {
    char first;
    if (strcmp(aFile[i].zPath, zPath) == 0) {
      key = aFile[i].image.nByte ? th3imageHash(&aFile[i].image) : 0;
    } else if (th3belongsTo(aFile[i].zPath, zPath) && aFile[i].image.nByte) {
      /* A journal that starts with a zero is not hot, unless a shim has changed its bytes. */
      th3imageRead(&aFile[i].image, 0, &first, 1);
      if (first || th3self.pConfig->zVfs) *pNeedsRecovery = 1;
    }
  }
  if (!*pNeedsRecovery) return key | 1;
  key = th3hashText(key, zPath);
  for (i = 0; i < nFile; i++) key += th3hashText(th3imageHash(&aFile[i].image), aFile[i].zPath);
  return key | 1;
}

static th3examination *th3examinationSlot(th3u64 key) {
  const int nByte = TH3_EXAMINED_SLOTS * (int)sizeof(th3examination);
  if (!th3examined.n && !th3bufferGrowZeroed(&th3examined, nByte)) return 0;
  return TH3_ITEMS(&th3examined, th3examination) + (key >> 8) % TH3_EXAMINED_SLOTS;
}

/* What is wrong with a database is not kept, so one that is unsound is read again when asked why. */
static int th3recall(th3u64 key, th3content *pContent, const th3buffer *pWhy) {
  const th3examination *pSlot = th3examinationSlot(key);
  if (!pSlot || pSlot->key != key || (pWhy && !pSlot->content.isSound)) return 0;
  *pContent = pSlot->content;
  return 1;
}

static void th3remember(th3u64 key, const th3content *pContent) {
  th3examination *pSlot = th3examinationSlot(key);
  if (!pSlot) return;
  pSlot->key = key;
  pSlot->content = *pContent;
}

void th3examine(th3state *p, const th3buffer *pFiles, const char *zPath, th3content *pContent,
                th3buffer *pWhy) {
  int needsRecovery;
  th3u64 key = th3examinationKey(pFiles, zPath, &needsRecovery);
  if (th3recall(key, pContent, pWhy)) return;
  th3hide();
  if (needsRecovery) {
    /* Recovery mostly ends in bytes that have been seen before. */
    th3buffer recovered = {0, 0, 0};
    th3recoverDatabase(p, zPath);
    th3snapshotTake(&recovered);
    key = th3examinationKey(&recovered, zPath, &needsRecovery);
    th3snapshotFree(&recovered);
  }
  if (!th3recall(key, pContent, pWhy)) {
    th3inspect(p, zPath, pContent, pWhy);
    th3remember(key, pContent);
  }
  th3unhide();
}

#endif
