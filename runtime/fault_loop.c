/*
** Fault loops: which cases get one, which points it tries, and one attempt from start to verdict.
*/
#include "fault.h"

#ifndef TH3_OMIT_FAULTS

/* A loop stops after this many errors, as the rest are mostly the same. */
#define TH3_ERRORS_PER_LOOP 3

/* Replaying this many allocations and storage calls costs about as much as a fork. */
#define TH3_FORK_WORK 2500

/* Every so many points, and at one that is run alone, the connections' caches are read too. */
#define TH3_THOROUGH_EVERY 16

/* What a script says about the faults of one case. */
typedef struct th3caseFaults {
  int flags;
  int forced;   /* The other kinds, which options add */
  int isExempt; /* By --nofault */
  int hasC;
  int hasCase; /* The scan ended at a case */
  th3cursor recover;
} th3caseFaults;

static struct {
  int isActive; /* The module's script may need to be replayed */
  int isExempt;
  th3holdings held; /* When the module began */
  th3caseFaults current;
  int kindsDone;  /* In the current case */
  int mustFail;   /* The current case failed its trial, so its clean run has to say why */
  th3buffer said; /* Pointers to the reasons already printed for this module */
  th3checkpoint checkpoint;
} th3faults;

/* Read up to the next case, through the branches that are taken. */
static th3caseFaults th3scanCase(th3state *p, th3cursor cursor) {
  th3buffer argument = {0, 0, 0};
  th3caseFaults found;
  th3op op;
  memset(&found, 0, sizeof(found));
  while ((op = th3scriptRead(&cursor, 0, &argument)) != TH3_OP_END && op != TH3_OP_CASE) {
    const char *z = th3bufferText(&argument);
    if (op == TH3_OP_FAULT) found.flags |= (int)th3parseNumber(&z);
    if (op == TH3_OP_NOFAULT) found.isExempt = 1;
    if (op == TH3_OP_CALL) found.hasC = 1;
    if (op == TH3_OP_RECOVER) found.recover = cursor;
    if (op == TH3_OP_RECOVER || op == TH3_OP_ELSE || (op == TH3_OP_IF && !th3property(p, z))) {
      th3scriptSkipBlock(&cursor);
    }
  }
  found.hasCase = op == TH3_OP_CASE;
  th3bufferFree(&argument);
  return found;
}

int th3faultModuleBegins(th3state *p) {
  int kinds = th3options.faults | th3selectFaultKinds(0);
  th3caseFaults prologue;
  th3cursor start = {0, 0};
  memset(&th3faults, 0, sizeof(th3faults));
  if (!kinds && !p->pModule->faults) return 0;
  start.pChunk = p->pModule->aScript;
  prologue = th3scanCase(p, start);
  th3faults.isActive = prologue.hasCase;
  th3faults.isExempt = prologue.isExempt;
  th3holdingsGet(&th3faults.held);
  if (prologue.isExempt || !prologue.hasCase) kinds = 0;
  p->lookasideOff = (kinds | p->pModule->faults) & TH3_FAULT_OOM;
  return 1;
}

void th3faultModuleEnds(th3state *p) {
  (void)p;
  th3checkpointFree(&th3faults.checkpoint);
  th3bufferFree(&th3faults.said);
  th3bufferFree(&th3examined);
}

void th3faultAtOpen(th3state *p, const th3cursor *pStep) {
  th3holdings held;
  int i;
  if (!th3faults.isActive || p->mode != TH3_MODE_LIVE) return;
  for (i = 0; i < TH3_CONNECTIONS; i++) {
    if (p->aConnection[i].db || p->aConnection[i].isParked) return;
  }
  th3holdingsGet(&held);
  if (held.nAllocation > th3faults.held.nAllocation || held.nFile > th3faults.held.nFile) return;
  th3checkpointTake(p, &th3faults.checkpoint);
  th3faults.checkpoint.step = *pStep;
}

void th3faultCaseEnds(th3state *p) {
  if (th3faults.mustFail && !p->caseFailed) {
    th3abandon(p, "no fault was injected: the case does not repeat when it is replayed, or its C "
                  "keeps memory, a statement or a file of SQLite's from one case to the next");
    p->isStopped = 0;
  }
  th3faults.mustFail = th3faults.kindsDone = 0;
}

int th3faultKinds(th3state *p) {
  (void)p;
  return th3faults.kindsDone & TH3_FAULT_ALL;
}

/* Count something that was left undone, and give each reason once in a module. */
static void th3leaveUndone(th3state *p, th3counter counter, const char *zWhat, const char *zWhy) {
  int i;
  th3total.aCount[counter]++;
  for (i = 0; i < TH3_LENGTH(&th3faults.said, const char *); i++) {
    if (TH3_ITEMS(&th3faults.said, const char *)[i] == zWhy) return;
  }
  th3bufferAppendPointer(&th3faults.said, zWhy);
  th3say(3, "%s %s: %s", zWhat, p->now.id.z, zWhy);
}

void th3pickerCounted(th3state *p, th3picker *pPicker) {
  int isSample = th3options.faultLimit && pPicker->nLeft > th3options.faultLimit &&
                 p->caseSelection == TH3_SELECT_ALL;
  pPicker->isCounting = 0;
  pPicker->nWanted = isSample ? th3options.faultLimit : pPicker->nLeft;
  if (isSample) th3total.aCount[TH3_COUNT_SAMPLED]++;
}

int th3pick(th3state *p, th3picker *pPicker, int point, const char *zVariant, int pattern) {
  int isPicked;
  if (pPicker->isCounting) return pPicker->nLeft++ < 0;
  /* Each of those left is as likely as any other to be among those wanted. */
  isPicked = (long)(th3next(&pPicker->random) % (th3u64)pPicker->nLeft--) < pPicker->nWanted;
  pPicker->nWanted -= isPicked;
  if (!isPicked || th3found.facts.nFailed >= TH3_ERRORS_PER_LOOP || th3mustStop(p)) return 0;
  th3bufferSetFormat(&p->faultId, pattern ? "@%s:%d%s:%d" : "@%s:%d%s",
                     th3faultNames[pPicker->kind], point, zVariant, pattern);
  return th3selectFault(p);
}

void th3attemptBegins(th3state *p, const th3subject *pSubject) {
  p->mode = TH3_MODE_ATTEMPT;
  p->attemptFailed = 0;
  th3heartbeat(th3at(p, pSubject->zFile, pSubject->line));
}

void th3attemptEnds(th3state *p, int kind, int hasStruck, const th3buffer *pFiles) {
  if (hasStruck) {
    th3total.nTest++;
    th3total.aCount[TH3_COUNT_FAULTS + kind]++;
  }
  if (!p->attemptFailed) return;
  th3found.facts.nFailed++;
  if (th3options.zSave) th3saveFiles(p, pFiles);
}

typedef struct th3variant {
  const char *zName;
  char persists;
  th3portion portion;
} th3variant;

typedef struct th3attempt {
  int kind, point;
  const th3variant *pVariant;
} th3attempt;

static void th3runAttempt(th3state *p, const th3subject *pSubject, void *pArg) {
  const th3attempt *pAttempt = (th3attempt *)pArg;
  int kind = pAttempt->kind, mark, hasStruck;
  int hasRecovery = (pSubject->xRecover || pSubject->recover.pChunk) && th3isSafeFrom(kind);
  th3buffer files = {0, 0, 0};
  th3attemptBegins(p, pSubject);
  th3strikeBegin(p, TH3_PHASE_ARMED, 1 << kind);
  th3strike.point = pAttempt->point;
  th3strike.persists = pAttempt->pVariant->persists;
  th3strike.portion = pAttempt->pVariant->portion;
  th3runBody(p, pSubject);
  th3strikeEnd();
  mark = th3strike.endMark;
  hasStruck = th3strike.strikeMark >= 0;
  th3layerWatch(TH3_WATCH_MODULE, 0, 0);

  th3judgeConnections(p, pSubject, kind, mark,
                      pAttempt->point % TH3_THOROUGH_EVERY == 0 ||
                          p->caseSelection != TH3_SELECT_ALL);
  if (hasRecovery) {
    /* The files are judged as the fault left them, whatever the recovery does to them. */
    th3snapshotTake(&files);
    th3reopenConnections(p, pSubject);
    th3runRecovery(p, pSubject);
  }
  th3dbCloseAll(p);
  th3holdingsCheck(p, &pSubject->pCheckpoint->held);
  if ((hasRecovery ? th3snapshotRestore(&files) : th3snapshotTake(&files)) != SQLITE_OK) {
    th3error(p, "the files cannot be copied after the fault has stopped");
  }
  th3judgeFiles(p, pSubject, kind, mark, &files);
  th3attemptEnds(p, kind, hasStruck, &files);
  th3snapshotFree(&files);
}

static void th3walkPoints(th3state *p, const th3subject *pSubject, th3picker *pPicker) {
  static const th3variant aVariant[] = {
      {"", 0, TH3_WRITES_NOTHING},   {":persist", 1, TH3_WRITES_NOTHING},
      {":part", 0, TH3_WRITES_PART}, {":part:persist", 1, TH3_WRITES_PART},
      {":all", 0, TH3_WRITES_ALL},   {":all:persist", 1, TH3_WRITES_ALL}};
  th3attempt attempt;
  int i, kind = pPicker->kind;
  attempt.kind = kind;
  for (attempt.point = 1; attempt.point <= th3found.facts.aPointCount[kind]; attempt.point++) {
    /* An interrupt lasts by itself, and a full disk never takes all of a write. */
    int nVariant = kind == TH3_KIND_INTERRUPT ? 1 : kind == TH3_KIND_FULL ? 4 : 2;
    if (kind == TH3_KIND_IOERR && attempt.point <= th3found.isWrite.n &&
        th3found.isWrite.z[attempt.point - 1]) {
      nVariant = TH3_COUNT(aVariant);
    }
    for (i = 0; i < nVariant; i++) {
      attempt.pVariant = aVariant + i;
      if (th3pick(p, pPicker, attempt.point, aVariant[i].zName, 0)) {
        th3runFromStart(p, pSubject, th3runAttempt, &attempt, 0);
      }
    }
  }
}

static void th3runTrial(th3state *p, const th3subject *pSubject, void *pArg) {
  (void)pArg;
  p->mode = TH3_MODE_TRIAL;
  p->attemptFailed = 0;
  th3found.facts.usesLayer = th3layer.nOpenFile > 0;
  th3strikeBegin(p, TH3_PHASE_TRIAL, pSubject->flags & TH3_FAULT_ALL);
  th3runBody(p, pSubject);
  th3strikeEnd();
  memcpy(th3found.facts.aPointCount, th3strike.aSeen, sizeof(th3strike.aSeen));
  th3rollBackAll(p);
  th3noteDamage(p);
  th3dbCloseAll(p);
  th3holdingsCheck(p, &pSubject->pCheckpoint->held);
  th3found.facts.isUnfit = p->attemptFailed;
}

/* An error of the loop as a whole, which shows whether the case or only a fault was selected. */
static TH3_SHARED void th3loopError(th3state *p, int kind, const char *zProblem, const char *zWhy) {
  th3bufferClear(&p->faultId);
  p->mode = TH3_MODE_ATTEMPT;
  p->attemptFailed = 0;
  th3error(p, "--%s %s%s", th3faultNames[kind], zProblem, zWhy);
  p->mode = TH3_MODE_LIVE;
}

static void th3runLoop(th3state *p, const th3subject *pSubject, int kind) {
  const char *zUnchecked = th3whyUnchecked(kind);
  int isBypassed = th3bottomVfs != th3layer.pStorage;
  th3picker picker = {0, 1, 0, 0, 0};
  if (((1 << kind) & TH3_STORAGE_FAULTS) &&
      (isBypassed || (!th3found.facts.usesLayer && !pSubject->isForced))) {
    th3loopError(p, kind, "never strikes, as the fault layer is bypassed: ",
                 isBypassed ? "the configuration's vfs does not wrap the default VFS"
                            : "no database of the case has a file that goes through it");
    return;
  }
  if (kind == TH3_KIND_CRASH && th3layer.pStorage != th3ramVfs()) {
    th3leaveUndone(p, TH3_COUNT_UNSIMULATED, "Not simulated", "power loss needs ram storage");
    return;
  }
  if (zUnchecked && (pSubject->flags & TH3_FAULT_ATOMIC) &&
      !strstr(zUnchecked, "content is checked")) {
    th3loopError(p, kind,
                 th3isSafeFrom(kind)
                     ? "with --atomic cannot be checked: "
                     : "with --atomic fails, as the settings promise no such thing: ",
                 zUnchecked);
    return;
  }
  if (zUnchecked)
    th3leaveUndone(p, TH3_COUNT_UNCHECKED, "Integrity and content not checked in", zUnchecked);
  th3found.facts.nFailed = 0;
  picker.kind = kind;
  picker.random = th3mix(pSubject->seed, (th3u64)kind);
  if (kind == TH3_KIND_CRASH) {
    th3runFromStart(p, pSubject, th3tryPowerLoss, &picker, 0);
  } else {
    th3walkPoints(p, pSubject, &picker);
    th3pickerCounted(p, &picker);
    th3walkPoints(p, pSubject, &picker);
  }
  th3bufferClear(&p->faultId);
}

/* From the subject's starting state, run its loops and come back to that state. */
static void th3runLoops(th3state *p, th3subject *pSubject) {
  unsigned long workSinceCheckpoint = th3workDone() - pSubject->pCheckpoint->work;
  int i;
  if (p->caseSelection == TH3_SELECT_PART) {
    pSubject->flags &= th3selectFaultKinds(th3runningId(p)) | TH3_FAULT_ATOMIC;
  }
  if (p->caseSelection == TH3_SELECT_NONE || !(pSubject->flags & TH3_FAULT_ALL)) return;
#ifdef TH3_FORK
  /* Replay cannot undo what C did to its own variables, which matters unless it was written for it. */
  pSubject->forks =
      (workSinceCheckpoint > TH3_FORK_WORK || (pSubject->isForced && p->pModule->aCall)) &&
      th3bottomVfs == th3ramVfs();
#endif
  pSubject->zFile = p->zFile;
  pSubject->line = p->line;
  pSubject->iDb = p->now.iDb;
  pSubject->seed = p->now.seed;
  for (i = 0; i < TH3_CONNECTIONS; i++) {
    if (p->aConnection[i].db) th3bufferCopy(&pSubject->aFile[i], &p->aConnection[i].file);
  }
  th3runFromStart(p, pSubject, th3runTrial, 0, 1);
  if (!th3found.facts.isUnfit) th3runFromStart(p, pSubject, th3learnStates, 0, 1);
  if (!th3found.facts.isUnfit) th3runFromStart(p, pSubject, th3learnStart, 0, 1);
  if (th3found.facts.isUnfit && pSubject->isForced) {
    th3leaveUndone(
        p, TH3_COUNT_NOFAULT, "No faults in",
        "it fails when it is replayed, or its C keeps something of SQLite's between cases");
  }
  th3faults.mustFail |= th3found.facts.isUnfit && !pSubject->isForced;
  for (i = 0; i < TH3_FAULT_KINDS && !th3found.facts.isUnfit && !th3mustStop(p); i++) {
    if (pSubject->flags & (1 << i)) th3runLoop(p, pSubject, i);
  }
  th3returnToStart(p, pSubject);
  /* The loops' own work is no part of what replay costs. */
  pSubject->pCheckpoint->work = th3workDone() - workSinceCheckpoint;
  th3findingsFree();
  for (i = 0; i < TH3_CONNECTIONS; i++) th3bufferFree(&pSubject->aFile[i]);
}

/* The kinds that the fault command just read names, with those that directly follow it. */
static int th3adjacentFaults(th3state *p, th3cursor cursor) {
  int flags = 0;
  do {
    const char *z = th3bufferText(&p->argument);
    if (*z) flags |= (int)th3parseNumber(&z);
  } while (th3scriptRead(&cursor, 0, &p->argument) == TH3_OP_FAULT);
  return flags;
}

/* Run the loops for those of these kinds that the case has not had, on the script from pNext. */
static void th3runScriptLoops(th3state *p, int kinds, int isForced, const th3cursor *pNext) {
  th3subject subject;
  memset(&subject, 0, sizeof(subject));
  subject.flags = (kinds & ~th3faults.kindsDone) | (th3faults.current.flags & TH3_FAULT_ATOMIC);
  th3faults.kindsDone |= kinds;
  subject.isForced = isForced;
  subject.hasC = th3faults.current.hasC;
  subject.pCheckpoint = &th3faults.checkpoint;
  subject.body = *pNext;
  subject.recover = th3faults.current.recover;
  th3runLoops(p, &subject);
}

void th3faultAtStep(th3state *p, th3op op, const th3cursor *pNext) {
  th3caseFaults *pCase = &th3faults.current;
  if (!th3faults.isActive || p->mode != TH3_MODE_LIVE) return;
  if (op == TH3_OP_CASE) {
    *pCase = th3scanCase(p, *pNext);
    pCase->forced = (th3options.faults | th3selectFaultKinds(th3runningId(p))) & ~pCase->flags;
    if (pCase->forced && (pCase->isExempt || th3faults.isExempt)) {
      th3total.aCount[TH3_COUNT_NOFAULT] += p->caseSelection != TH3_SELECT_NONE;
      pCase->forced = 0;
    }
    /* A case with fault commands of its own is atomic only from where they stand. */
    if ((pCase->flags & TH3_FAULT_ATOMIC) && (pCase->flags & TH3_FAULT_ALL)) return;
  } else if (op == TH3_OP_FAULT) {
    th3runScriptLoops(p, th3adjacentFaults(p, *pNext), 0, pNext);
  }
  if (op != TH3_OP_NOFAULT) th3runScriptLoops(p, pCase->forced, 1, pNext);
}

void th3faultTest(th3state *p, int flags, th3function xPrepare, th3function xBody,
                  th3function xRecover) {
  th3checkpoint checkpoint;
  th3subject subject;
  int wasLookasideOff = p->lookasideOff, isLive = p->mode == TH3_MODE_LIVE;
  memset(&checkpoint, 0, sizeof(checkpoint));
  memset(&subject, 0, sizeof(subject));
  subject.flags = flags;
  subject.hasC = 1;
  subject.zFile = p->zFile;
  subject.line = p->line;
  subject.pCheckpoint = &checkpoint;
  subject.xPrepare = xPrepare;
  subject.xBody = xBody;
  subject.xRecover = xRecover;
  th3dbCloseAll(p);
  p->lookasideOff |= flags & TH3_FAULT_OOM;
  th3bufferCopy(&subject.firstFile, &p->aConnection[0].file);
  if (isLive) th3checkpointTake(p, &checkpoint);
  th3prepareSubject(p, &subject);
  if (isLive) th3runLoops(p, &subject);
  th3runBody(p, &subject);
  p->lookasideOff = wasLookasideOff;
  th3checkpointFree(&checkpoint);
  th3bufferFree(&subject.firstFile);
}

#endif
