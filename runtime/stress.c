/*
** --stress: call all that SQL can call with nonsense, and look for crashes, hangs and leaks.
**
** Each name is a case of its own, below the running one. A fault loop over that whole case would
** repeat every earlier call for each point, so the loops here are over one call at a time.
*/
#include "fault.h"
#include "stress.h"

#ifndef TH3_OMIT_STRESS

/* A cache grows for a while; only a leak grows with every repeat of the same call. */
#define TH3_LEAK_REPEATS 40

/* So that a huge argument gets an error rather than a gigabyte. */
#define TH3_STRESS_LENGTH 20000

#define TH3_STRESS_FILE "th3-stress.db"

/*
** What reaches outside the test's files or prints, and is not marked direct-only in every release
** or extension that has it; and the harness's own names.
*/
static const char th3outsiders[] =
    "load_extension fts3_tokenizer readfile writefile file_* fileio_* *_file fsdir zipfile csv vsv "
    "realpath edit system "
    "exec shell shell_* *_directory parser_trace sql_trace vdbe_* th3_mark th3_trace";

typedef struct th3stress {
  th3state *p;
  const char *zTaboo;
  int faults;       /* Of the case above */
  sqlite3 *db;      /* Where calls go */
  th3buffer word;   /* The name being called, as it stands in ids and taboo lists */
  th3buffer failed; /* The words of those that have failed, each after a space */
  int point;        /* The allocation to fail, from 1; 0 for none */
  int persists;
  int nAllocation; /* In the latest call, if there is fault injection */
} th3stress;

static void th3lowerCase(th3buffer *pText) {
  int i;
  for (i = 0; i < pText->n; i++) {
    if (pText->z[i] >= 'A' && pText->z[i] <= 'Z') pText->z[i] |= 0x20;
  }
}

/* What the last glob of a taboo list that matches says: '+' to call, '-' not to, or 0 if none. */
static int th3lastRuling(const char *zList, const char *zWord) {
  th3buffer pattern = {0, 0, 0};
  int ruling = 0;
  while (*(zList += strspn(zList, " \t,")) != 0) {
    int n = (int)strcspn(zList, " \t,"), isAllowed = *zList == '+';
    th3bufferSetFormat(&pattern, "%.*s", n - isAllowed, zList + isAllowed);
    th3lowerCase(&pattern);
    if (th3glob(th3bufferText(&pattern), zWord)) ruling = isAllowed ? '+' : '-';
    zList += n;
  }
  th3bufferFree(&pattern);
  return ruling;
}

/* Say what a crash or a hang is now to be laid to: a call, or with a null pointer none. */
static void th3stressAnnounce(th3state *p, const char *zSql) {
  p->zCall = zSql;
  th3platformProgress();
  th3platformTick();
  th3record("call", "s", zSql);
}

static void th3stressExecute(th3stress *pStress, const char *zSql) {
  th3heapLimits limits;
  sqlite3_stmt *pStmt = 0;
  int i;
  /* A pragma can set these for the whole process. */
  th3heapLimitsGet(&limits);
#ifndef TH3_OMIT_FAULTS
  th3strikeBegin(pStress->p, TH3_PHASE_ARMED, pStress->faults);
  th3strike.point = pStress->point;
  th3strike.persists = pStress->persists;
#endif
  sqlite3_prepare_v2(pStress->db, zSql, -1, &pStmt, 0);
  while (pStmt && sqlite3_step(pStmt) == SQLITE_ROW) {
    /* A bad pointer in a result shows only when it is read. */
    for (i = 0; i < sqlite3_column_count(pStmt); i++) sqlite3_column_text(pStmt, i);
  }
  sqlite3_finalize(pStmt);
#ifndef TH3_OMIT_FAULTS
  th3strikeEnd();
  pStress->nAllocation = th3strike.aSeen[TH3_KIND_OOM];
#endif
  th3heapLimitsSet(&limits);
}

static long th3stressHeld(const th3stress *pStress) {
  int nLookaside = 0, nMost;
  sqlite3_db_status(pStress->db, SQLITE_DBSTATUS_LOOKASIDE_USED, &nLookaside, &nMost, 0);
  return th3allocator.nAllocation + nLookaside;
}

/* Make a call that has been announced. Returns false if it leaks. */
static int th3stressCall(th3stress *pStress, const char *zSql) {
  long nHeld = th3stressHeld(pStress), nBefore;
  ptrdiff_t nByteBefore = 0;
  int i;
  for (i = 0; i < TH3_LEAK_REPEATS; i++) {
    nBefore = nHeld;
    nByteBefore = th3allocator.nByte;
    th3stressExecute(pStress, zSql);
    nHeld = th3stressHeld(pStress);
    if (nHeld <= nBefore) return 1;
    th3platformProgress();
  }
  /* The end of the module need not report it again. */
  pStress->p->hasLeaked |= th3error(pStress->p, "leaked %ld bytes of memory each time, in %s",
                                    (long)(th3allocator.nByte - nByteBefore), zSql);
  return 0;
}

#ifndef TH3_OMIT_FAULTS
/* Fail each allocation of each call, once and then for good. pCounts says how many each makes. */
static void th3stressWalk(th3stress *pStress, const char *zSql, const th3buffer *pCounts,
                          th3picker *pPicker) {
  static const th3buffer noFiles = {0, 0, 0};
  th3state *p = pStress->p;
  th3subject subject;
  int i, j;
  memset(&subject, 0, sizeof(subject));
  subject.zFile = p->zFile;
  subject.line = p->line;
  for (i = 0; i < TH3_LENGTH(pCounts, int); i++, zSql += strlen(zSql) + 1) {
    for (j = 0; j < 2 * TH3_ITEMS(pCounts, int)[i] && !p->caseFailed; j++) {
      pStress->point = j / 2 + 1;
      pStress->persists = j % 2;
      if (!th3pick(p, pPicker, pStress->point, pStress->persists ? ":persist" : "", i + 1))
        continue;
      th3attemptBegins(p, &subject);
      if (p->zCall != zSql) th3stressAnnounce(p, zSql);
      th3stressCall(pStress, zSql);
      th3attemptEnds(p, TH3_KIND_OOM, pStress->nAllocation >= pStress->point, &noFiles);
      p->mode = TH3_MODE_LIVE;
    }
  }
  pStress->point = pStress->persists = 0;
  th3bufferClear(&p->faultId);
}
#endif

static void th3stressWithFaults(th3stress *pStress, const char *zSql, const th3buffer *pCounts) {
#ifdef TH3_OMIT_FAULTS
  (void)zSql;
  (void)pCounts;
  th3abandon(pStress->p, "this test needs the fault injection that TH3_OMIT_FAULTS leaves out");
#else
  th3picker picker = {TH3_KIND_OOM, 1, 0, 0, 0};
  picker.random = th3hashText(th3options.seed, th3runningId(pStress->p));
  th3stressWalk(pStress, zSql, pCounts, &picker);
  th3pickerCounted(pStress->p, &picker);
  th3stressWalk(pStress, zSql, pCounts, &picker);
  th3found.facts.nFailed = 0;
#endif
}

/* Make all the calls of one name, up to the first that fails. */
static void th3stressCalls(th3stress *pStress, const th3callable *pCallable) {
  th3state *p = pStress->p;
  th3buffer calls = {0, 0, 0}, counts = {0, 0, 0};
  int i, isSound = 1, lengthLimit = sqlite3_limit(pStress->db, SQLITE_LIMIT_LENGTH, -1);
  sqlite3_limit(pStress->db, SQLITE_LIMIT_LENGTH, TH3_MIN(lengthLimit, TH3_STRESS_LENGTH));
  th3callableCalls(&calls, pCallable);
  for (i = 0; i < calls.n && isSound && !th3mustStop(p); i += (int)strlen(calls.z + i) + 1) {
    th3stressAnnounce(p, calls.z + i);
    th3checkBegins(p);
    isSound = th3stressCall(pStress, calls.z + i);
    if (pStress->faults) th3bufferAppend(&counts, &pStress->nAllocation, (int)sizeof(int));
  }
  if (isSound && pStress->faults) th3stressWithFaults(pStress, calls.z, &counts);
  th3stressAnnounce(p, 0);
  sqlite3_limit(pStress->db, SQLITE_LIMIT_LENGTH, lengthLimit);
  th3bufferFree(&calls);
  th3bufferFree(&counts);
}

/* Pragmas change their connection and its file, so each gets fresh ones. */
static void th3stressPragma(th3stress *pStress, const th3callable *pCallable) {
  th3state *p = pStress->p;
  th3connection connection;
  int rc;
  memset(&connection, 0, sizeof(connection));
  rc = th3connect(p, &connection, TH3_STRESS_FILE, 0);
  if (rc == SQLITE_OK) rc = th3query(connection.db, 0, "CREATE TABLE \"0\"(a UNIQUE)");
  if (rc == SQLITE_OK) {
    pStress->db = connection.db;
    th3stressCalls(pStress, pCallable);
  } else {
    th3error(p, "cannot make a database for the pragma: %r", rc);
  }
  th3disconnect(p, &connection);
  th3fileDeleteDatabase(p, TH3_STRESS_FILE);
}

/*
** True if a module is a table-valued function that may be called. No pragma shows whether it is
** direct-only, but then a view cannot use it.
*/
static int th3stressMayCallTable(th3stress *pStress, const th3callable *pCallable, int isAskedFor) {
  sqlite3 *db = pStress->db;
  th3buffer sql = {0, 0, 0};
  sqlite3_stmt *pStmt = 0;
  int mayCall = 0, wasTrusted = 1, rc = th3query(db, 0, "ATTACH ':memory:' AS th3_probe");
  int isAttached = rc == SQLITE_OK;
  th3bufferSet(&sql, "SELECT * FROM ");
  th3callableQuote(&sql, pCallable);
  th3stressAnnounce(pStress->p, th3bufferText(&sql));
#ifdef SQLITE_DBCONFIG_TRUSTED_SCHEMA
  sqlite3_db_config(db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, -1, &wasTrusted);
  sqlite3_db_config(db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 1, (int *)0);
#endif
  if (isAttached) rc = th3query(db, 0, "CREATE VIEW th3_probe.v AS %s", th3bufferText(&sql));
  if (rc == SQLITE_OK) {
    rc = sqlite3_prepare_v2(db, "SELECT * FROM th3_probe.v", -1, &pStmt, 0);
    mayCall = !th3startsWith(sqlite3_errmsg(db), "no such table") && rc != SQLITE_NOMEM &&
              (isAskedFor || !(strstr(sqlite3_errmsg(db), "unsafe use") ||
                               strstr(sqlite3_errmsg(db), "prohibited")));
    sqlite3_finalize(pStmt);
  } else if (!(mayCall = isAskedFor)) {
    th3testNotDone(pStress->p, "without ATTACH and views, nothing shows whether it is direct-only");
  }
  if (isAttached) th3query(db, 0, "DETACH th3_probe");
#ifdef SQLITE_DBCONFIG_TRUSTED_SCHEMA
  sqlite3_db_config(db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, wasTrusted, (int *)0);
#endif
  (void)wasTrusted;
  th3stressAnnounce(pStress->p, 0);
  th3bufferFree(&sql);
  return mayCall;
}

/*
** After a crash in a call, `make` runs the module again with a hint that holds the id, a space and
** the error. Report that in place of the calls, and return true.
*/
static int th3stressHasCrashed(th3state *p) {
  const char *zHint;
  int i;
  for (i = 0; (zHint = th3optionHint("crashed", i)) != 0; i++) {
    int nFault;
    if (!th3startsWith(zHint, th3runningId(p))) continue;
    zHint += p->now.id.n;
    if (*zHint != ' ' && *zHint != '@') continue;
    nFault = (int)strcspn(zHint, " ");
    th3bufferAppend(&p->faultId, zHint, nFault);
    p->caseSelection = TH3_SELECT_ALL;
    if (th3checkBegins(p)) th3error(p, "%s", zHint + nFault + (zHint[nFault] != 0));
    th3bufferClear(&p->faultId);
    return 1;
  }
  return 0;
}

/* Make the name's case the running one. Returns false if the options do not select it. */
static int th3stressBegin(th3stress *pStress, th3callableKind kind, th3selection above) {
  static const char *const azPrefix[TH3_CALLABLE_KINDS] = {"", "table-", "pragma-"};
  th3state *p = pStress->p;
  const char *zId;
  th3bufferFormat(&p->now.id, ".%s%s", azPrefix[kind], pStress->word.z);
  zId = th3runningId(p);
  p->caseFailed = 0;
  p->caseSelection = above == TH3_SELECT_ALL && !th3matchesAny(&th3options.skip, zId)
                         ? TH3_SELECT_ALL
                         : th3selectCase(th3bufferText(&p->moduleId), zId);
  if (p->caseSelection == TH3_SELECT_NONE) return 0;
  pStress->faults = (th3faultKinds(p) | th3selectFaultKinds(zId)) & TH3_FAULT_OOM;
  th3reseed(th3hashText(th3options.seed, zId));
  th3heartbeat(p);
  th3say(4, "Case %s", zId);
  return 1;
}

static const char *th3stressSetWord(th3stress *pStress, const th3callable *pCallable) {
  int i;
  th3bufferCopy(&pStress->word, &pCallable->name);
  th3lowerCase(&pStress->word);
  for (i = 0; i < pStress->word.n; i++) {
    char *z = pStress->word.z + i;
    if ((unsigned char)*z <= ' ' || strchr("@*?[]#,", *z)) *z = '_';
  }
  return th3bufferText(&pStress->word);
}

static void th3stressName(th3stress *pStress, const th3callable *pCallable, th3selection above) {
  th3state *p = pStress->p;
  const char *zWord = th3stressSetWord(pStress, pCallable);
  int ruling = th3lastRuling(pStress->zTaboo, zWord), isAskedFor = ruling == '+';
  int isOutsider = pCallable->isDirectOnly || th3lastRuling(th3outsiders, zWord);
  if (ruling ? !isAskedFor : isOutsider) return;
  if (!th3stressBegin(pStress, pCallable->kind, above)) return;
  if (th3stressHasCrashed(p)) {
    /* It would only crash again. */
  } else if (pCallable->kind == TH3_CALLABLE_PRAGMA) {
    th3stressPragma(pStress, pCallable);
  } else if (pCallable->kind == TH3_CALLABLE_FUNCTION ||
             th3stressMayCallTable(pStress, pCallable, isAskedFor)) {
    th3stressCalls(pStress, pCallable);
  }
  if (p->caseFailed) th3bufferFormat(&pStress->failed, " %s", zWord);
  if (p->caseSelection == TH3_SELECT_ALL) th3checkStillFails(p, p->caseFailed);
}

void th3testStress(th3state *p, int iDb, const char *zTaboo) {
  th3selection above = p->caseSelection;
  th3buffer callables = {0, 0, 0};
  th3stress stress;
  unsigned long nTestBefore = th3total.nTest;
  int i, nId = p->now.id.n, hasFailed = p->caseFailed;
  sqlite3 *db = th3dbPointer(p, iDb);
  /* No later case may depend on the calls, so replays and other fault loops can do without them. */
  if (p->mode != TH3_MODE_LIVE || th3mustStop(p)) return;
  if (above == TH3_SELECT_NONE && th3matchesAny(&th3options.skip, th3runningId(p))) return;
  if (!db || !sqlite3_get_autocommit(db)) {
    th3error(p, "--stress needs connection %d to be open, and outside a transaction", iDb);
    return;
  }
  memset(&stress, 0, sizeof(stress));
  stress.p = p;
  stress.zTaboo = zTaboo ? zTaboo : "";
  th3callablesFind(p, db, &callables);
  for (i = 0; i < TH3_LENGTH(&callables, th3callable) && !th3mustStop(p); i++) {
    stress.db = db;
    th3stressName(&stress, TH3_ITEMS(&callables, th3callable) + i, above);
    th3bufferTruncate(&p->now.id, nId);
  }
  /* Go back to the case above, without starting it a second time. */
  p->caseSelection = TH3_SELECT_NONE;
  th3heartbeat(p);
  p->caseSelection = above;
  p->caseFailed = hasFailed || stress.failed.n;
  if (th3total.nTest == nTestBefore && !th3options.skip.n) th3error(p, "--stress called nothing");
  if (stress.failed.n) {
    th3say(1, "Taboo list for %s:%d: --stress%s%s%s", p->zFile, p->line, *stress.zTaboo ? " " : "",
           stress.zTaboo, stress.failed.z);
  }
  th3callablesFree(&callables);
  th3bufferFree(&stress.word);
  th3bufferFree(&stress.failed);
}

#else

void th3testStress(th3state *p, int iDb, const char *zTaboo) {
  (void)iDb;
  (void)zTaboo;
  th3abandon(p, "this test needs the stress that TH3_OMIT_STRESS leaves out");
}

#endif
