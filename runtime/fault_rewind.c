/*
** Running a subject again and again from exactly the same state. Replay is the way back: restore the
** files of the last checkpoint and run the script silently from there. Where that would take long,
** each run gets a forked copy of the process instead.
*/
#include "fault.h"

#ifndef TH3_OMIT_FAULTS

th3findings th3found;

/* True while the process is in the state that the subject starts from. */
static int th3isAtStart = 1;

unsigned long th3workDone(void) { return th3allocator.nCall + th3layer.nCall; }

static void th3progressCopy(th3progress *pTo, const th3progress *pFrom) {
  th3progress old = *pTo;
  *pTo = *pFrom;
  pTo->id = old.id;
  pTo->input = old.input;
  pTo->result = old.result;
  pTo->log = old.log;
  pTo->null = old.null;
  pTo->trace = old.trace;
  th3bufferCopy(&pTo->id, &pFrom->id);
  th3bufferCopy(&pTo->input, &pFrom->input);
  th3bufferCopy(&pTo->result, &pFrom->result);
  th3bufferCopy(&pTo->log, &pFrom->log);
  th3bufferCopy(&pTo->null, &pFrom->null);
  th3bufferCopy(&pTo->trace, &pFrom->trace);
}

/* Returns the limit that was in force. A negative one changes nothing. */
static th3i64 th3hardHeapLimit(th3i64 limit) {
#if SQLITE_VERSION_NUMBER >= 3031000
  return sqlite3_hard_heap_limit64(limit);
#else
  return limit * 0;
#endif
}

void th3liftHeapLimits(void) {
  th3hardHeapLimit(0);
  sqlite3_soft_heap_limit64(0);
}

void th3checkpointTake(th3state *p, th3checkpoint *pCheckpoint) {
  int rc = th3snapshotTake(&pCheckpoint->files);
  if (rc != SQLITE_OK) th3abandon(p, "cannot copy the module's files: %s", th3codeName(rc));
  th3progressCopy(&pCheckpoint->progress, &p->now);
  th3holdingsGet(&pCheckpoint->held);
  pCheckpoint->xWatch = th3layerWatcher(TH3_WATCH_MODULE, &pCheckpoint->pWatchArg);
  pCheckpoint->softHeapLimit = sqlite3_soft_heap_limit64(-1);
  pCheckpoint->hardHeapLimit = th3hardHeapLimit(-1);
  pCheckpoint->work = th3workDone();
}

void th3checkpointFree(th3checkpoint *pCheckpoint) {
  th3snapshotFree(&pCheckpoint->files);
  th3bufferFree(&pCheckpoint->progress.id);
  th3bufferFree(&pCheckpoint->progress.input);
  th3bufferFree(&pCheckpoint->progress.result);
  th3bufferFree(&pCheckpoint->progress.log);
  th3bufferFree(&pCheckpoint->progress.null);
  th3bufferFree(&pCheckpoint->progress.trace);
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
  if (rc != SQLITE_OK) th3abandon(p, "cannot restore the module's files: %s", th3codeName(rc));
  th3progressCopy(&p->now, &pCheckpoint->progress);
  th3layerWatch(TH3_WATCH_MODULE, pCheckpoint->xWatch, pCheckpoint->pWatchArg);
  if (pCheckpoint->hardHeapLimit || pCheckpoint->softHeapLimit) {
    th3hardHeapLimit(pCheckpoint->hardHeapLimit);
    sqlite3_soft_heap_limit64(pCheckpoint->softHeapLimit);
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
  if (!isChild) th3bufferTruncate(pBuffer, 0);
  if (isChild || th3bufferGrow(pBuffer, n)) th3forkCarry(pBuffer->z, n);
}

static void th3carryFindings(th3state *p, int learns, int isChild) {
  th3forkCarry(&th3total, (int)sizeof(th3total));
  th3forkCarry(&th3found.facts, (int)sizeof(th3found.facts));
  th3forkCarry(&p->caseFailed, (int)sizeof(int));
  th3forkCarry(&p->moduleFailed, (int)sizeof(int));
  th3forkCarry(&p->isStopped, (int)sizeof(int));
  th3carryBuffer(&th3examined, isChild);
  if (!learns) return;
  th3carryBuffer(&th3found.outcomes, isChild);
  th3carryBuffer(&th3found.isWrite, isChild);
  th3carryBuffer(&th3found.paths, isChild);
  th3carryBuffer(&th3found.databases, isChild);
  th3carryBuffer(&th3found.marks, isChild);
  th3carryBuffer(&th3found.contents, isChild);
  th3carryBuffer(&th3found.liveStates, isChild);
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
  th3bufferTruncate(&p->now.input, 0);
  th3resultClear(p);
  p->now.iDb = pSubject->iDb;
  if (pSubject->xRecover) th3runFunction(p, pSubject, pSubject->xRecover);
  if (cursor.pChunk) th3scriptRun(p, &cursor, 0, TH3_OP_END_RECOVER);
  th3at(p, pSubject->zFile, pSubject->line);
}

#endif
