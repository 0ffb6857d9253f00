/*
** Power loss. The subject runs once while its changes to storage are logged. Then, after each
** change, several of the states that the model allows are built, recovered and judged.
*/
#include "fault.h"

#ifndef TH3_OMIT_FAULTS

/* SQLITE_OPEN_SUPER_JOURNAL, which older releases know by another name. */
#define TH3_OPEN_SUPER_JOURNAL 0x4000

/*
** How many patterns of each rule a point gets at most. Just before a sync, or the end, the most is
** pending, and any state of the points before can still come about.
*/
static const struct th3patternCaps {
  unsigned char nLost, nDamaged, nRandom, nRepeated;
} th3ordinaryCaps = {2, 1, 1, 1}, th3lastChanceCaps = {48, 24, 12, 4};

/* The log being written. */
static th3changeLog *th3activeLog;

static int th3logName(th3changeLog *pLog, const char *zPath) {
  int i, n = TH3_LENGTH(&pLog->names, char *);
  char *zCopy;
  for (i = n - 1; i >= 0; i--) {
    if (strcmp(TH3_ITEMS(&pLog->names, char *)[i], zPath) == 0) return i;
  }
  zCopy = th3strdup(zPath);
  if (zCopy) th3bufferAppendPointer(&pLog->names, zCopy);
  return n;
}

static void th3logChange(th3changeType type, const th3call *pCall) {
  th3change change;
  memset(&change, 0, sizeof(change));
  change.type = type;
  change.mark = th3self.now.iOperation;
  change.iData = pCall ? th3activeLog->data.n : TH3_LENGTH(&th3activeLog->snapshots, th3buffer) - 1;
  if (pCall) {
    change.iName = th3logName(th3activeLog, pCall->zPath);
    change.offset = pCall->offset;
    change.n = pCall->amount;
    th3bufferAppend(&th3activeLog->data, pCall->pData, pCall->amount);
  }
  th3bufferAppend(&th3activeLog->changes, &change, (int)sizeof(change));
}

static void th3logReplacement(void) {
  th3buffer snapshot = {0, 0, 0};
  int i;
  th3snapshotTake(&snapshot);
  for (i = 0; i < TH3_LENGTH(&snapshot, th3savedFile); i++) {
    th3logName(th3activeLog, TH3_ITEMS(&snapshot, th3savedFile)[i].zPath);
  }
  th3bufferAppend(&th3activeLog->snapshots, &snapshot, (int)sizeof(snapshot));
  if (th3outOfMemory) th3snapshotFree(&snapshot);
  th3logChange(TH3_CHANGE_REPLACE, 0);
}

static int th3logCall(void *pArg, th3call *pCall) {
  const int journals = SQLITE_OPEN_MAIN_JOURNAL | TH3_OPEN_SUPER_JOURNAL | SQLITE_OPEN_WAL;
  int mayCreate = pCall->openFlags & SQLITE_OPEN_CREATE;
  (void)pArg;
  if (!pCall->isDone || pCall->rc != SQLITE_OK || !pCall->zPath) return SQLITE_OK;
  if (pCall->method == TH3_OPEN && mayCreate) th3logChange(TH3_CHANGE_CREATE, pCall);
  if (pCall->method == TH3_WRITE) th3logChange(TH3_CHANGE_WRITE, pCall);
  if (pCall->method == TH3_TRUNCATE) th3logChange(TH3_CHANGE_TRUNCATE, pCall);
  if (pCall->method == TH3_SYNC) th3logChange(TH3_CHANGE_SYNC, pCall);
  if (pCall->method == TH3_DELETE) th3logChange(TH3_CHANGE_DELETE, pCall);
  /* As in the unix VFS, the first sync of a new journal or WAL also syncs its folder. */
  if ((pCall->method == TH3_SYNC && pCall->nSync == 0 && mayCreate &&
       (pCall->openFlags & journals)) ||
      (pCall->method == TH3_DELETE && (pCall->flags & 1))) {
    th3logChange(TH3_CHANGE_SYNC_FOLDER, pCall);
  }
  return SQLITE_OK;
}

static void th3logBegin(th3changeLog *pLog) {
  memset(pLog, 0, sizeof(*pLog));
  th3activeLog = pLog;
  th3logReplacement();
  th3onFilesChanged = th3logReplacement;
  th3layerWatch(TH3_WATCH_FAULT, th3logCall, 0);
}

/* Returns the number of changes. */
static int th3logEnd(void) {
  th3onFilesChanged = 0;
  th3layerWatch(TH3_WATCH_FAULT, 0, 0);
  return th3outOfMemory ? 0 : TH3_LENGTH(&th3activeLog->changes, th3change);
}

static void th3logFree(th3changeLog *pLog) {
  int i;

  for (i = 0; i < TH3_LENGTH(&pLog->snapshots, th3buffer); i++) {
    th3snapshotFree(TH3_ITEMS(&pLog->snapshots, th3buffer) + i);
  }
  th3bufferFree(&pLog->changes);
  th3bufferFree(&pLog->data);
  th3bufferFreeWithItems(&pLog->names);
  th3bufferFree(&pLog->snapshots);
}

/* Let SQLite recover from pFiles, and lose power again while it does. */
static void th3crashAgain(th3state *p, th3u64 *pRandom, th3buffer *pFiles) {
  th3changeLog log;
  th3disk disk;
  int i, nChange;
  th3snapshotRestore(pFiles);
  th3logBegin(&log);
  for (i = 0; i < TH3_DATABASE_COUNT; i++) th3recoverDatabase(p, th3databasePath(i));
  nChange = th3logEnd();
  /* Half the time just after it has finished, which shows a missing sync best. */
  if (nChange > 0 && th3below(pRandom, 2)) nChange = 1 + th3below(pRandom, nChange);
  th3diskInit(&disk, &log, p->pConfig);
  for (i = 0; i < nChange; i++) th3diskApply(&disk, TH3_ITEMS(&log.changes, th3change) + i);
  th3diskCrash(&disk, TH3_AT_RANDOM, th3below(pRandom, th3diskPendingCount(&disk) + 1), pRandom,
               pFiles);
  th3diskFree(&disk);
  th3logFree(&log);
}

/* One moment at which the power may go. */
typedef struct th3moment {
  const th3subject *pSubject;
  th3picker *pPicker;
  th3disk disk;
  int point;
  int mark;     /* The operation under way */
  int nPattern; /* Tried so far */
} th3moment;

/* Try the next pattern. iChosen is a pending change, or -1 for any. */
static void th3tryPattern(th3state *p, th3moment *pMoment, th3fateRule rule, int iChosen,
                          int repeats) {
  const th3subject *pSubject = pMoment->pSubject;
  th3buffer files = {0, 0, 0};
  th3u64 random;
  if (!th3pick(p, pMoment->pPicker, pMoment->point, "", ++pMoment->nPattern)) return;
  th3attemptBegins(p, pSubject);
  random = th3mix(th3mix(pSubject->seed, (th3u64)pMoment->point), (th3u64)pMoment->nPattern);
  th3reseed(random);
  if (iChosen < 0) iChosen = th3below(&random, th3diskPendingCount(&pMoment->disk));
  th3diskCrash(&pMoment->disk, rule, iChosen, &random, &files);
  if (repeats) th3crashAgain(p, &random, &files);
  th3snapshotRestore(&files);
  th3judgeFiles(p, pSubject, TH3_KIND_CRASH, pMoment->mark, &files);
  if ((pSubject->xRecover || pSubject->recover.pChunk) && th3isSafeFrom(TH3_KIND_CRASH)) {
    th3snapshotRestore(&files);
    th3reopenConnections(p, pSubject);
    th3runRecovery(p, pSubject);
    th3dbCloseAll(p);
  }
  th3holdingsCheck(p, &pSubject->pCheckpoint->held);
  th3attemptEnds(p, TH3_KIND_CRASH, 1, &files);
  th3snapshotFree(&files);
}

static void th3tryMoment(th3state *p, th3moment *pMoment, const struct th3patternCaps *pCaps) {
  int i, nPending = th3diskPendingCount(&pMoment->disk);
  int nLost = nPending > 1 ? TH3_MIN(nPending, pCaps->nLost) : 0;
  pMoment->nPattern = 0;
  th3tryPattern(p, pMoment, TH3_KEEP_NONE, 0, 0);
  if (nPending > 0) th3tryPattern(p, pMoment, TH3_KEEP_ALL, 0, 0);
  for (i = 0; i < nLost; i++)
    th3tryPattern(p, pMoment, TH3_LOSE_ONE, nLost == nPending ? i : -1, 0);
  for (i = 0; i < TH3_MIN(pCaps->nDamaged, nPending * 3); i++)
    th3tryPattern(p, pMoment, TH3_DAMAGE_ONE, -1, 0);
  for (i = 0; i < TH3_MIN(pCaps->nRandom, nPending * 2); i++)
    th3tryPattern(p, pMoment, TH3_AT_RANDOM, -1, 0);
  for (i = 0; i < TH3_MIN(pCaps->nRepeated, nPending + 1); i++) {
    th3tryPattern(p, pMoment, i % 2 ? TH3_AT_RANDOM : TH3_KEEP_ALL, -1, 1);
  }
}

static void th3walkMoments(th3state *p, th3moment *pMoment, const th3changeLog *pLog, int nChange) {
  const th3change *aChange = TH3_ITEMS(&pLog->changes, th3change);
  int i;
  th3diskInit(&pMoment->disk, pLog, p->pConfig);
  for (i = 0; i < nChange && !th3mustStop(p); i++) {
    const th3change *pNext = i + 1 < nChange ? aChange + i + 1 : 0;
    th3diskApply(&pMoment->disk, aChange + i);
    /* The harness changes several files as one. */
    if (aChange[i].type == TH3_CHANGE_REPLACE) continue;
    pMoment->point = i;
    /* Whatever was acknowledged before the next change must survive. */
    pMoment->mark = pNext ? pNext->mark : TH3_MARK_END;
    th3tryMoment(p, pMoment,
                 !pNext || pNext->type >= TH3_CHANGE_SYNC ? &th3lastChanceCaps : &th3ordinaryCaps);
  }
  th3diskFree(&pMoment->disk);
}

void th3tryPowerLoss(th3state *p, const th3subject *pSubject, void *pArg) {
  th3changeLog log;
  th3moment moment;
  int nChange;
  p->mode = TH3_MODE_TRIAL;
  th3logBegin(&log);
  th3runBody(p, pSubject);
  nChange = th3logEnd();
  th3layerWatch(TH3_WATCH_MODULE, 0, 0);
  th3liftHeapLimits();
  th3dbCloseAll(p);
  moment.pSubject = pSubject;
  moment.pPicker = (th3picker *)pArg;
  th3walkMoments(p, &moment, &log, nChange);
  th3pickerCounted(p, moment.pPicker);
  th3walkMoments(p, &moment, &log, nChange);
  th3logFree(&log);
}

#endif
