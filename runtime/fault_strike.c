/*
** Making one fault strike, and deciding whether what SQLite then answers fits it.
*/
#include "fault.h"

#ifndef TH3_OMIT_FAULTS

#if defined(TH3_WEAK_SYMBOLS) && !defined(SQLITE_OMIT_PROGRESS_CALLBACK)
#pragma weak sqlite3_progress_handler
#endif

th3strikeState th3strike;

/* Pass a point of this kind. Returns true if the fault strikes there. */
static int th3passPoint(int kind) {
  int seen;
  if (!(th3strike.kinds & (1 << kind)) || th3strike.isPaused || th3hidden) return 0;
  seen = ++th3strike.aSeen[kind];
  if (th3strike.phase != TH3_PHASE_ARMED) return 0;
  if (th3strike.persists ? seen < th3strike.point : seen != th3strike.point) return 0;
  th3strike.strikeMark = th3self.now.iOperation;
  return 1;
}

static int th3failAllocation(void) { return th3passPoint(TH3_KIND_OOM); }

static int th3passInterruptPoint(void *pArg) {
  int i;
  (void)pArg;
  if (!th3passPoint(TH3_KIND_INTERRUPT)) return 0;
  for (i = 0; i < TH3_CONNECTIONS; i++) {
    if (th3self.aConnection[i].db) sqlite3_interrupt(th3self.aConnection[i].db);
  }
  return 0;
}

static void th3watchProgress(sqlite3 *db) {
#ifndef SQLITE_OMIT_PROGRESS_CALLBACK
  if (db && (th3strike.kinds & TH3_FAULT_INTERRUPT) && TH3_LINKED(sqlite3_progress_handler)) {
    sqlite3_progress_handler(db, 1, th3passInterruptPoint, 0);
  }
#endif
  (void)db;
}

/* The code with which a real VFS fails this call, or SQLITE_OK if it cannot fail. */
static int th3ioErrorOf(const th3call *pCall) {
  static const short aCode[] = {SQLITE_CANTOPEN,
                                SQLITE_IOERR_DELETE,
                                SQLITE_IOERR_ACCESS,
                                SQLITE_CANTOPEN,
                                SQLITE_IOERR_CLOSE,
                                SQLITE_IOERR_READ,
                                SQLITE_IOERR_WRITE,
                                SQLITE_IOERR_TRUNCATE,
                                SQLITE_IOERR_FSYNC,
                                SQLITE_IOERR_FSTAT,
                                SQLITE_IOERR_LOCK,
                                SQLITE_IOERR_UNLOCK,
                                SQLITE_IOERR_CHECKRESERVEDLOCK,
                                SQLITE_IOERR,
                                SQLITE_IOERR_SHMMAP,
                                SQLITE_IOERR_SHMLOCK,
                                SQLITE_IOERR,
                                SQLITE_IOERR_MMAP};
  int op = pCall->flags;
  /* Other file controls only ask or tell. */
  if (pCall->method == TH3_FILE_CONTROL && op != SQLITE_FCNTL_SIZE_HINT &&
      op != SQLITE_FCNTL_SYNC && op != SQLITE_FCNTL_COMMIT_PHASETWO) {
    return SQLITE_OK;
  }
  return aCode[pCall->method];
}

static int th3failStorageCall(void *pArg, th3call *pCall) {
  char isWrite = pCall->method == TH3_WRITE;
  int rc = th3ioErrorOf(pCall), nSeen = th3strike.aSeen[TH3_KIND_IOERR];
  if (pCall->isDone || rc == SQLITE_OK) return SQLITE_OK;
  th3passInterruptPoint(pArg);
  if (!th3passPoint(TH3_KIND_IOERR)) {
    rc = isWrite && th3passPoint(TH3_KIND_FULL) ? SQLITE_FULL : SQLITE_OK;
  }
  if (th3strike.phase == TH3_PHASE_TRIAL) {
    th3found.facts.usesLayer = 1;
    th3bufferAppend(&th3found.isWrite, &isWrite, th3strike.aSeen[TH3_KIND_IOERR] - nSeen);
  }
  if (rc != SQLITE_OK && isWrite) pCall->nWritten = pCall->amount * (int)th3strike.portion / 2;
  return rc;
}

void th3strikeBegin(th3state *p, th3phase phase, int kinds) {
  int i;
  memset(&th3strike, 0, sizeof(th3strike));
  th3strike.phase = phase;
  th3strike.kinds = kinds;
  th3strike.firstMark = p->now.iOperation;
  th3strike.strikeMark = -1;
  th3strike.endMark = TH3_MARK_END;
  for (i = 0; i < TH3_CONNECTIONS; i++) th3watchProgress(p->aConnection[i].db);
  if (kinds & TH3_FAULT_OOM) th3allocator.xMustFail = th3failAllocation;
  if (kinds & ~TH3_FAULT_OOM) th3layerWatch(TH3_WATCH_FAULT, th3failStorageCall, 0);
}

void th3strikeEnd(void) {
  th3strike.phase = TH3_PHASE_IDLE;
  th3strike.kinds = 0;
  th3allocator.xMustFail = 0;
  th3layerWatch(TH3_WATCH_FAULT, 0, 0);
}

int th3faultIsOver(th3state *p) {
  (void)p;
  return th3strike.phase == TH3_PHASE_ARMED && th3strike.endMark != TH3_MARK_END;
}

static int th3codeFits(int rc) {
  int primary = rc & 0xff;
  switch (th3strike.kinds) {
  case TH3_FAULT_OOM: return primary == SQLITE_NOMEM || rc == SQLITE_IOERR_NOMEM;
  case TH3_FAULT_IOERR: return primary == SQLITE_IOERR || primary == SQLITE_CANTOPEN;
  case TH3_FAULT_FULL: return primary == SQLITE_FULL;
  default: return primary == SQLITE_INTERRUPT;
  }
}

/* Some layers of SQLite turn a failure into SQLITE_ERROR, and leave only their message to tell. */
static int th3messageFits(const char *zMessage) {
  static const struct {
    int kinds;
    const char *zPattern;
  } aKnown[] = {
      {TH3_FAULT_OOM, "*out of memory*"},
      {TH3_FAULT_IOERR, "*disk I/O error*"},
      {TH3_FAULT_OOM | TH3_FAULT_IOERR, "*unable to open *database*"},
      {TH3_FAULT_FULL, "*database or disk is full*"},
      {TH3_FAULT_INTERRUPT, "*interrupted*"},
      {TH3_FAULT_ALL, "vtable constructor failed*"},
  };
  int i;
  for (i = 0; i < TH3_COUNT(aKnown); i++) {
    if ((aKnown[i].kinds & th3strike.kinds) && th3glob(aKnown[i].zPattern, zMessage)) return 1;
  }
  /* VACUUM says these when it cannot learn the size of its new file. */
  return th3strike.isVacuum &&
         (th3glob("output file already exists", zMessage) || th3glob("out of memory", zMessage));
}

int th3faultEnded(th3state *p, int rc) {
  if (th3strike.phase == TH3_PHASE_ARMED && th3strike.strikeMark >= 0 && !th3faultIsOver(p) &&
      th3codeFits(rc)) {
    th3strike.endMark = p->now.iOperation;
  }
  return th3faultIsOver(p);
}

int th3faultBefore(th3state *p, sqlite3 *db) {
  (void)db;
  th3strike.mayReportInRows = th3strike.isVacuum = th3strike.isCompiled = 0;
  if (th3strike.phase == TH3_PHASE_REFERENCE) th3referenceBefore(p);
  return th3faultIsOver(p) ? SQLITE_ABORT : SQLITE_OK;
}

void th3faultAtStatement(sqlite3_stmt *pStmt) {
  if (th3strike.phase != TH3_PHASE_ARMED || th3strike.kinds != TH3_FAULT_IOERR) return;
  th3strike.isCompiled = 1;
  th3strike.mayReportInRows = sqlite3_strlike("%pragma%\\_check%", sqlite3_sql(pStmt), '\\') == 0;
  th3strike.isVacuum = sqlite3_strlike("%vacuum%", sqlite3_sql(pStmt), 0) == 0;
}

void th3faultAtConnect(sqlite3 *db) { th3watchProgress(db); }

void th3faultAtClose(th3state *p, sqlite3 *db) {
  (void)p;
  if (th3strike.phase == TH3_PHASE_REFERENCE) th3referenceAtClose(db);
}

static void th3noteOutcome(int iOutcome, int rc) {
  while (th3found.outcomes.n <= iOutcome && !th3outOfMemory) {
    th3bufferAppendByte(&th3found.outcomes, 0);
  }
  if (!th3outOfMemory) th3found.outcomes.z[iOutcome] = (char)rc;
  if (rc == SQLITE_CORRUPT || rc == SQLITE_NOTADB) th3found.facts.meetsDamage = 1;
}

/*
** A compiler that has been interrupted goes on a little, and may complain of something else. One that
** cannot read whether another connection has changed the schema goes by the schema that it has.
*/
static int th3compilerMayComplain(const th3state *p, const sqlite3 *db) {
  int i, hasOther = 0;
  for (i = 0; i < TH3_CONNECTIONS; i++)
    hasOther |= p->aConnection[i].file.n && p->aConnection[i].db != db;
  return th3strike.kinds == TH3_FAULT_INTERRUPT ||
         (th3strike.kinds == TH3_FAULT_IOERR && !th3strike.isCompiled && hasOther);
}

/* An operation under a fault must end as it does without one, or with an error that fits. */
static void th3judgeOutcome(th3state *p, sqlite3 *db, int rc, int rcClean) {
  int hasStruck = th3strike.strikeMark >= 0,
      hasJustStruck = th3strike.strikeMark == p->now.iOperation;
  const char *zMessage = "";
  if (rc != SQLITE_OK && db) {
    th3hide();
    zMessage = sqlite3_errmsg(db);
    th3unhide();
    if ((sqlite3_extended_errcode(db) & 0xff) == (rc & 0xff)) rc = sqlite3_extended_errcode(db);
  }
  if (rc != SQLITE_OK && th3faultEnded(p, rc)) return;
  if (rc != SQLITE_OK && hasStruck && th3messageFits(zMessage)) {
    /* The attempt is over. */
  } else if (rc == SQLITE_ERROR && hasJustStruck && th3compilerMayComplain(p, db)) {
    /* So is this one. */
  } else if ((rc & 0xff) == rcClean) {
    /* The expected error may have lost its message, and a check may list the fault in its rows. */
    int mayDiffer =
        (rc != SQLITE_OK && th3strike.kinds == TH3_FAULT_OOM) || th3strike.mayReportInRows;
    if (!hasJustStruck || !mayDiffer) return;
  } else if (rc == SQLITE_OK) {
    th3error(p, "a statement succeeded that fails with %r when nothing strikes", rcClean);
  } else {
    th3error(p, "an error that does not fit the fault: %r %s", rc, zMessage);
  }
  th3strike.endMark = p->now.iOperation;
}

void th3faultAfter(th3state *p, sqlite3 *db, int rc) {
  int iOutcome = p->now.iOperation - th3strike.firstMark;
  if (th3strike.phase == TH3_PHASE_IDLE || th3faultIsOver(p)) return;
  if (th3strike.phase == TH3_PHASE_REFERENCE) {
    th3referenceAfter(p, db);
  } else if (th3strike.isPaused) {
    return;
  } else if (th3strike.phase == TH3_PHASE_TRIAL) {
    th3noteOutcome(iOutcome, rc & 0xff);
  } else {
    th3judgeOutcome(p, db, rc, iOutcome < th3found.outcomes.n ? th3found.outcomes.z[iOutcome] : 0);
  }
}

#endif
