/*
** The run with no fault, watched closely: which databases it uses, the states that it commits, and
** what each database's settings promise while it is written.
*/
#include "fault.h"

#ifndef TH3_OMIT_FAULTS

/* What has happened to a database since the last operation ended. */
#define TH3_WAS_WRITTEN 1 /* Itself, its journal or its WAL */
#define TH3_USED_JOURNAL 2
#define TH3_USED_WAL 4
#define TH3_REUSED_JOURNAL 8 /* On a device where SQLite counts on appending to it */

/* A database's settings, as a connection last told them. */
typedef struct th3settings {
  int isKnown;
  char mode; /* The first letter of the journal mode */
  int synchronous;
  int isMainOnFile;
  int activity;
} th3settings;

static struct {
  th3buffer settings;  /* For each of th3found.databases */
  th3buffer snapshots; /* For each state but the first */
  int isUnsaved;       /* A file has changed since the last snapshot */
} th3reference;

const char *th3databasePath(int i) {
  return th3found.paths.z + TH3_ITEMS(&th3found.databases, th3database)[i].iPath;
}

/* The settings of the database that a file belongs to, which is added if it is new. */
static th3settings *th3settingsOf(const char *zPath, int mayAdd) {
  th3database *pDatabase;
  int i, iPath = th3found.paths.n;
  for (i = 0; i < TH3_LENGTH(&th3reference.settings, th3settings); i++) {
    if (th3belongsTo(zPath, th3databasePath(i)))
      return TH3_ITEMS(&th3reference.settings, th3settings) + i;
  }
  if (!mayAdd || th3outOfMemory) return 0;
  th3bufferAppendString(&th3found.paths, zPath);
  pDatabase = th3outOfMemory ? 0
                             : (th3database *)th3bufferGrowZeroed(&th3found.databases,
                                                                  (int)sizeof(th3database));
  if (!pDatabase) return 0;
  pDatabase->iPath = iPath;
  return (th3settings *)th3bufferGrowZeroed(&th3reference.settings, (int)sizeof(th3settings));
}

static void th3askSettings(sqlite3 *db, const char *zSchema, const char *zPath,
                           void *pOnlyWritten) {
  th3settings *pSettings = th3layerFindOpen(zPath) ? th3settingsOf(zPath, 1) : 0;
  th3buffer answer = {0, 0, 0};
  const char *zMain = sqlite3_db_filename(db, "main");
  if (!pSettings || (pOnlyWritten && !(pSettings->activity & TH3_WAS_WRITTEN))) return;
  th3query(db, &answer, "PRAGMA \"%w\".synchronous; PRAGMA \"%w\".journal_mode", zSchema, zSchema);
  if (answer.n > 2) {
    pSettings->isKnown = 1;
    pSettings->synchronous = answer.z[0] - '0';
    pSettings->mode = answer.z[2];
    pSettings->isMainOnFile = zMain && *zMain;
  }
  th3bufferFree(&answer);
}

static th3promise th3promiseOf(const th3settings *pSettings) {
  const int normal = 1, full = 2, extra = 3;
  int isWal = pSettings->mode == 'w', usedJournal = pSettings->activity & TH3_USED_JOURNAL;
  th3promise promise = {0, TH3_DURABLE, 0};
  if (!pSettings->isKnown || pSettings->mode == 'o') {
    promise.corruptingFaults = TH3_FAULT_ALL;
  } else if (pSettings->mode == 'm' || (isWal && pSettings->activity == TH3_WAS_WRITTEN)) {
    /* The second is a switch to WAL from a mode that keeps no journal on storage. */
    promise.corruptingFaults = TH3_STORAGE_FAULTS;
  } else if (pSettings->synchronous < (isWal && !usedJournal ? normal : full)) {
    promise.corruptingFaults = TH3_FAULT_CRASH;
  }
  if (pSettings->activity & TH3_REUSED_JOURNAL) promise.corruptingFaults |= TH3_FAULT_CRASH;
  if (isWal && pSettings->synchronous < full) {
    promise.durability = TH3_MAY_LOSE_ANY;
  } else if ((pSettings->mode == 'd' || (isWal && usedJournal)) && pSettings->synchronous < extra) {
    promise.durability = TH3_MAY_LOSE_LAST;
  }
  promise.commitsAlone =
      !strchr("dtp", pSettings->mode) || !pSettings->synchronous || !pSettings->isMainOnFile;
  return promise;
}

/* Weaken the promises of the databases that were written. `db` wrote them; null if not known. */
static void th3settleWrites(th3state *p, sqlite3 *db) {
  int i, isAnyWritten = 0;
  for (i = 0; i < TH3_LENGTH(&th3reference.settings, th3settings); i++) {
    isAnyWritten |= TH3_ITEMS(&th3reference.settings, th3settings)[i].activity & TH3_WAS_WRITTEN;
  }
  for (i = 0; i < TH3_CONNECTIONS && isAnyWritten; i++) {
    sqlite3 *dbOpen = p->aConnection[i].db;
    if (dbOpen && (!db || db == dbOpen)) th3eachDatabase(dbOpen, th3askSettings, p);
  }
  for (i = 0; i < TH3_LENGTH(&th3reference.settings, th3settings); i++) {
    th3settings *pSettings = TH3_ITEMS(&th3reference.settings, th3settings) + i;
    th3promise *pWorst = &TH3_ITEMS(&th3found.databases, th3database)[i].worst;
    if (pSettings->activity & TH3_WAS_WRITTEN) {
      th3promise promise = th3promiseOf(pSettings);
      pWorst->corruptingFaults |= promise.corruptingFaults;
      pWorst->durability = TH3_MAX(pWorst->durability, promise.durability);
      pWorst->commitsAlone |= promise.commitsAlone;
    }
    pSettings->activity = 0;
  }
}

static void th3saveState(void) {
  th3buffer snapshot = {0, 0, 0};
  if (th3snapshotTake(&snapshot) != SQLITE_OK) th3found.facts.isDisturbed = 1;
  th3bufferAppend(&th3reference.snapshots, &snapshot, (int)sizeof(snapshot));
  if (th3outOfMemory) th3snapshotFree(&snapshot);
  th3bufferAppend(&th3found.marks, &th3self.now.iOperation, (int)sizeof(int));
  th3reference.isUnsaved = 0;
}

/*
** With safe appends, SQLite takes every record in a journal to be whole. That does not hold for
** records written over an old journal, which only a weak checksum then guards.
*/
static int th3reusesJournal(const th3call *pCall) {
  const int zeroedHeader = 28, promises = SQLITE_IOCAP_SAFE_APPEND | SQLITE_IOCAP_SEQUENTIAL;
  const th3image *pJournal;
  if ((th3self.pConfig->device & promises) != SQLITE_IOCAP_SAFE_APPEND || pCall->offset != 0 ||
      !(pCall->openFlags & SQLITE_OPEN_MAIN_JOURNAL) || pCall->amount <= zeroedHeader) {
    return 0;
  }
  pJournal = th3ramImage(pCall->zPath);
  return pJournal && pJournal->nByte > TH3_MAX(pCall->amount, th3self.pConfig->sectorSize);
}

static int th3watchReference(void *pArg, th3call *pCall) {
  int flags = pCall->openFlags,
      isChange = pCall->method == TH3_WRITE || pCall->method == TH3_TRUNCATE;
  th3settings *pSettings;
  (void)pArg;
  if (!pCall->isDone || !pCall->zPath) return SQLITE_OK;
  if (pCall->method == TH3_DELETE) th3reference.isUnsaved = 1;
  pSettings = th3settingsOf(pCall->zPath, flags & SQLITE_OPEN_MAIN_DB);
  if (!pSettings) return SQLITE_OK;
  if (isChange) {
    th3reference.isUnsaved = 1;
    pSettings->activity |= TH3_WAS_WRITTEN;
  }
  if (isChange && (flags & SQLITE_OPEN_MAIN_JOURNAL)) pSettings->activity |= TH3_USED_JOURNAL;
  if (pCall->method == TH3_WRITE && th3reusesJournal(pCall))
    pSettings->activity |= TH3_REUSED_JOURNAL;
  if (flags & SQLITE_OPEN_WAL) pSettings->activity |= TH3_USED_WAL;
  /* One call from C can make many commits. */
  if (pCall->method == TH3_FILE_CONTROL && pCall->flags == SQLITE_FCNTL_COMMIT_PHASETWO &&
      th3reference.isUnsaved) {
    th3saveState();
  }
  return SQLITE_OK;
}

static void th3saveLiveState(const th3state *p, int iDb, int mark) {
  th3liveState state;
  th3readLiveContent(p->aConnection[iDb].db, &state, 0);
  state.iDb = iDb;
  state.mark = mark;
  th3bufferAppend(&th3found.liveStates, &state, (int)sizeof(state));
}

void th3referenceBefore(th3state *p) { th3settleWrites(p, 0); }

void th3referenceAfter(th3state *p, sqlite3 *db) {
  int i;
  th3settleWrites(p, db);
  if (db && !sqlite3_get_autocommit(db)) return;
  /* A shim may keep the notice of a commit to itself. */
  if (th3reference.isUnsaved) th3saveState();
  for (i = 0; db && i < TH3_CONNECTIONS; i++) {
    if (p->aConnection[i].db == db) th3saveLiveState(p, i, p->now.iOperation);
  }
}

void th3referenceAtClose(sqlite3 *db) { th3eachDatabase(db, th3askSettings, 0); }

int th3rollBackAll(th3state *p) {
  int i, rcFirst = SQLITE_OK;
  th3liftHeapLimits();
  for (i = 0; i < TH3_CONNECTIONS; i++) {
    sqlite3 *db = p->aConnection[i].db;
    int rc = db && !sqlite3_get_autocommit(db) ? th3query(db, 0, "ROLLBACK") : SQLITE_OK;
    if (rcFirst == SQLITE_OK) rcFirst = rc;
  }
  return rcFirst;
}

/* Fill in the contents of one state. */
static void th3examineState(th3state *p, int iState, const th3buffer *pFiles) {
  int i, n = TH3_DATABASE_COUNT;
  if (th3snapshotRestore(pFiles) != SQLITE_OK) th3found.facts.isDisturbed = 1;
  for (i = 0; i < n && !th3outOfMemory; i++) {
    th3content *pContent = TH3_ITEMS(&th3found.contents, th3content) + iState * n + i;
    th3examine(p, pFiles, th3databasePath(i), pContent, 0);
  }
}

/* Add the databases that a connection has open. */
static void th3noteDatabase(sqlite3 *db, const char *zSchema, const char *zPath, void *pArg) {
  (void)db;
  (void)zSchema;
  (void)pArg;
  if (th3layerFindOpen(zPath)) th3settingsOf(zPath, 1);
}

void th3learnStates(th3state *p, const th3subject *pSubject, void *pArg) {
  const int first = -1;
  th3buffer *aSnapshot;
  int i, nSnapshot;
  (void)pArg;
  p->mode = TH3_MODE_TRIAL;
  p->attemptFailed = th3reference.isUnsaved = 0;
  th3bufferAppend(&th3found.marks, &first, (int)sizeof(first));
  for (i = 0; i < TH3_CONNECTIONS; i++) {
    if (p->aConnection[i].db) th3eachDatabase(p->aConnection[i].db, th3noteDatabase, 0);
  }
  th3strikeBegin(p, TH3_PHASE_REFERENCE, 0);
  th3layerWatch(TH3_WATCH_FAULT, th3watchReference, 0);
  th3onFilesChanged = th3saveState;
  th3runBody(p, pSubject);
  th3settleWrites(p, 0);
  th3onFilesChanged = 0;
  th3strikeEnd();
  if (p->attemptFailed) th3found.facts.isDisturbed = 1;
  th3rollBackAll(p);
  th3dbCloseAll(p);
  th3saveState();

  aSnapshot = TH3_ITEMS(&th3reference.snapshots, th3buffer);
  nSnapshot = TH3_LENGTH(&th3reference.snapshots, th3buffer);
  th3bufferGrow(&th3found.contents, (nSnapshot + 1) * TH3_DATABASE_COUNT * (int)sizeof(th3content));
  for (i = 0; i < nSnapshot; i++) {
    th3heartbeat(p);
    th3examineState(p, i + 1, aSnapshot + i);
    th3snapshotFree(aSnapshot + i);
  }
  th3bufferFree(&th3reference.snapshots);
  th3bufferFree(&th3reference.settings);
}

/* A transaction that is open at the start, and that nothing can undo, leaves no state to expect. */
static void th3noteOpenTransaction(sqlite3 *db, const char *zSchema, const char *zPath,
                                   void *pArg) {
  int i, mode = th3journalMode(db, zSchema);
  (void)pArg;
  for (i = 0; i < TH3_DATABASE_COUNT; i++) {
    int *pFaults = &TH3_ITEMS(&th3found.databases, th3database)[i].worst.corruptingFaults;
    if (strcmp(zPath, th3databasePath(i)) != 0) continue;
    if (mode == 'o') *pFaults |= TH3_FAULT_ALL;
    if (mode == 'm') *pFaults |= TH3_STORAGE_FAULTS;
  }
}

void th3learnStart(th3state *p, const th3subject *pSubject, void *pArg) {
  th3buffer files = {0, 0, 0};
  int i;
  (void)pArg;
  p->mode = TH3_MODE_TRIAL;
  p->attemptFailed = 0;
  for (i = 0; i < TH3_CONNECTIONS; i++) {
    sqlite3 *db = p->aConnection[i].db;
    if (db && !sqlite3_get_autocommit(db)) th3eachDatabase(db, th3noteOpenTransaction, 0);
  }
  th3rollBackAll(p);
  for (i = 0; i < TH3_CONNECTIONS; i++) {
    if (p->aConnection[i].db) th3saveLiveState(p, i, -1);
  }
  th3noteDamage(p);
  th3dbCloseAll(p);
  th3holdingsCheck(p, &pSubject->pCheckpoint->held);
  if (p->attemptFailed) th3found.facts.isUnfit = 1;
  th3snapshotTake(&files);
  th3examineState(p, 0, &files);
  th3snapshotFree(&files);
}

#endif
