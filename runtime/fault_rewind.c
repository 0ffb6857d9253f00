/*
** Running a subject again and again from exactly the same state. Replay is the way back: restore the
** files of the last checkpoint and run the script silently from there. Where that would take long,
** each run gets a forked copy of the process instead.
*/
#include "fault.h"

#ifndef TH3_OMIT_FAULTS

th3findings th3found;

static th3buffer *const th3foundLists[] = {
    &th3found.outcomes, &th3found.isWrite,  &th3found.paths,     &th3found.databases,
    &th3found.marks,    &th3found.contents, &th3found.liveStates};

void th3findingsFree(void) {
  int i;
  memset(&th3found.facts, 0, sizeof(th3found.facts));
  for (i = 0; i < TH3_COUNT(th3foundLists); i++) th3bufferFree(th3foundLists[i]);
}

/* True while the process is in the state that the subject starts from. */
static int th3isAtStart = 1;

unsigned long th3workDone(void) { return th3allocator.nCall + th3layer.nCall; }

/* Where the buffers of a th3progress lie. */
static const unsigned char th3progressBuffers[] = {
    offsetof(th3progress, id),  offsetof(th3progress, input), offsetof(th3progress, result),
    offsetof(th3progress, log), offsetof(th3progress, null),  offsetof(th3progress, trace)};

#define TH3_PROGRESS_BUFFER(pProgress, i)                                                          \
  ((th3buffer *)(void *)((char *)(pProgress) + th3progressBuffers[i]))

static void th3progressCopy(th3progress *pTo, const th3progress *pFrom) {
  th3progress copy = *pFrom;
  int i;
  for (i = 0; i < TH3_COUNT(th3progressBuffers); i++) {
    th3bufferCopy(TH3_PROGRESS_BUFFER(pTo, i), TH3_PROGRESS_BUFFER(&copy, i));
    *TH3_PROGRESS_BUFFER(&copy, i) = *TH3_PROGRESS_BUFFER(pTo, i);
  }
  *pTo = copy;
}

void th3liftHeapLimits(void) {
  static const th3heapLimits none = {0, 0};
  th3heapLimitsSet(&none);
}

void th3checkpointTake(th3state *p, th3checkpoint *pCheckpoint) {
  int rc = th3snapshotTake(&pCheckpoint->files);
  if (rc != SQLITE_OK) th3abandon(p, "cannot copy the module's files: %r", rc);
  th3progressCopy(&pCheckpoint->progress, &p->now);
  th3holdingsGet(&pCheckpoint->held);
  pCheckpoint->xWatch = th3layerWatcher(TH3_WATCH_MODULE, &pCheckpoint->pWatchArg);
  th3heapLimitsGet(&pCheckpoint->heapLimits);
  pCheckpoint->work = th3workDone();
}

void th3checkpointFree(th3checkpoint *pCheckpoint) {
  int i;
  th3snapshotFree(&pCheckpoint->files);
  for (i = 0; i < TH3_COUNT(th3progressBuffers); i++) {
    th3bufferFree(TH3_PROGRESS_BUFFER(&pCheckpoint->progress, i));
  }
}

void th3returnToStart(th3state *p, const th3subject *pSubject) {
  const th3checkpoint *pCheckpoint = pSubject->pCheckpoint;
  th3mode mode = p->mode;
  th3cursor cursor = pCheckpoint->step;
  int rc;
  if (th3isAtStart) return;
  th3isAtStart = 1;
  p->mode = TH3_MODE_REPLAY;
  th3dbCloseAll(p);
  rc = th3snapshotRestore(&pCheckpoint->files);
  if (rc != SQLITE_OK) th3abandon(p, "cannot restore the module's files: %r", rc);
  th3progressCopy(&p->now, &pCheckpoint->progress);
  th3layerWatch(TH3_WATCH_MODULE, pCheckpoint->xWatch, pCheckpoint->pWatchArg);
  if (pCheckpoint->heapLimits.hard || pCheckpoint->heapLimits.soft) {
    th3heapLimitsSet(&pCheckpoint->heapLimits);
  }
  th3resetClock();
  if (pSubject->xBody) {
    th3prepareSubject(p, pSubject);
  } else {
    th3scriptRun(p, &cursor, &pSubject->body, TH3_OP_END);
  }
  p->mode = mode;
  th3at(p, pSubject->zFile, pSubject->line);
}

#ifdef TH3_FORK
/* The same calls send from the child and receive in the parent. */
static void th3carryBuffer(th3buffer *pBuffer, int isChild) {
  int n = pBuffer->n;
  th3forkCarry(&n, (int)sizeof(n));
  if (!isChild) th3bufferClear(pBuffer);
  if (isChild || th3bufferGrow(pBuffer, n)) th3forkCarry(pBuffer->z, n);
}

static void th3carryFindings(th3state *p, int learns, int isChild) {
  int i;
  th3forkCarry(&th3total, (int)sizeof(th3total));
  th3forkCarry(&th3found.facts, (int)sizeof(th3found.facts));
  th3forkCarry(&p->caseFailed, (int)sizeof(int));
  th3forkCarry(&p->moduleFailed, (int)sizeof(int));
  th3forkCarry(&p->isStopped, (int)sizeof(int));
  th3carryBuffer(&th3examined, isChild);
  for (i = 0; learns && i < TH3_COUNT(th3foundLists); i++)
    th3carryBuffer(th3foundLists[i], isChild);
}
#endif

void th3runFromStart(th3state *p, const th3subject *pSubject, th3experiment xRun, void *pArg,
                     int learns) {
  th3returnToStart(p, pSubject);
  if (th3mustStop(p)) return;
#ifdef TH3_FORK
  if (pSubject->forks) {
    int role = th3forkBegin();
    if (role == TH3_FORK_CHILD) {
      xRun(p, pSubject, pArg);
      th3mustStop(p);
    }
    if (role != TH3_FORK_FAILED) {
      th3carryFindings(p, learns, role == TH3_FORK_CHILD);
      th3forkEnd();
      return;
    }
  }
#endif
  (void)learns;
  xRun(p, pSubject, pArg);
  th3isAtStart = 0;
  p->mode = TH3_MODE_LIVE;
}

static void th3runFunction(th3state *p, const th3subject *pSubject, th3function xRun) {
  int rc = xRun(p);
  th3at(p, pSubject->zFile, pSubject->line);
  if (rc != 0 && !th3faultEnded(p, rc)) th3error(p, "the function returned %d", rc);
}

void th3prepareSubject(th3state *p, const th3subject *pSubject) {
  th3dbOpen(p, 0, th3bufferText(&pSubject->firstFile));
  if (pSubject->xPrepare) th3runFunction(p, pSubject, pSubject->xPrepare);
}

void th3reopenConnections(th3state *p, const th3subject *pSubject) {
  int i;
  for (i = 0; i < TH3_CONNECTIONS; i++) {
    if (pSubject->aFile[i].n && !p->aConnection[i].db) th3dbOpen(p, i, pSubject->aFile[i].z);
  }
}

void th3runBody(th3state *p, const th3subject *pSubject) {
  th3cursor cursor = pSubject->body;
  if (pSubject->xBody) th3runFunction(p, pSubject, pSubject->xBody);
  while (!pSubject->xBody && !th3mustStop(p) && !th3faultIsOver(p)) {
    th3cursor next = cursor;
    th3op op = th3scriptRead(&next, 0, 0);
    if (op == TH3_OP_END || op == TH3_OP_CASE) break;
    th3strike.isPaused = op == TH3_OP_CALL && pSubject->isForced;
    th3scriptRun(p, &cursor, &next, TH3_OP_END);
  }
  th3at(p, pSubject->zFile, pSubject->line);
}

void th3runRecovery(th3state *p, const th3subject *pSubject) {
  th3cursor cursor = pSubject->recover;
  th3bufferClear(&p->now.input);
  th3resultClear(p);
  p->now.iDb = pSubject->iDb;
  if (pSubject->xRecover) th3runFunction(p, pSubject, pSubject->xRecover);
  if (cursor.pChunk) th3scriptRun(p, &cursor, 0, TH3_OP_END_RECOVER);
  th3at(p, pSubject->zFile, pSubject->line);
}

#endif
