/*
** The probes that record storage calls, fail them, and run another connection in the middle of one.
*/
#include "probe.h"

#ifndef TH3_OMIT_DAMAGE

#define TH3_RULES 8

/* What to do at the storage calls that match a pattern. */
typedef struct th3rule {
  th3buffer pattern;
  int nSkip, nLeft; /* Matches still to pass over, then to act on: all of them if negative */
  int isAfter;
  int rc; /* Fail with this, unless it is 0 */
  int iDb;
  th3buffer sql;
} th3rule;

static struct {
  th3rule aRule[TH3_RULES];
  int nRule, nStrike;
  th3buffer wanted; /* Patterns of the calls to record, each with its zero */
  th3buffer calls;  /* Those recorded, likewise */
  th3buffer call;   /* The one in hand */
  int isSimulating; /* sqlite3FaultSim() comes here */
  int isActing;     /* A rule's SQL is running: its calls are not seen */
} th3probed;

/* The extended codes that matter to storage. Old headers lack some, so these are numbers. */
static const struct {
  char zName[28];
  int rc;
} th3storageCodes[] = {{"SQLITE_BUSY_RECOVERY", 261},      {"SQLITE_BUSY_SNAPSHOT", 517},
                       {"SQLITE_LOCKED_SHAREDCACHE", 262}, {"SQLITE_READONLY_RECOVERY", 264},
                       {"SQLITE_READONLY_CANTLOCK", 520},  {"SQLITE_READONLY_ROLLBACK", 776},
                       {"SQLITE_READONLY_DBMOVED", 1032},  {"SQLITE_READONLY_CANTINIT", 1288},
                       {"SQLITE_IOERR_SHORT_READ", 522},   {"SQLITE_IOERR_NOMEM", 3082},
                       {"SQLITE_ABORT_ROLLBACK", 516}};

const char *th3probeCodeName(int rc) {
  int i;
  for (i = 0; i < TH3_COUNT(th3storageCodes); i++) {
    if (th3storageCodes[i].rc == rc) return th3storageCodes[i].zName;
  }
  return th3codeName(rc);
}

static const char *th3probeFileName(const th3call *pCall) {
  if (pCall->zPath) return th3namesShow(pCall->zPath);
  if (pCall->openFlags & SQLITE_OPEN_SUBJOURNAL) return "subjournal";
  if (pCall->openFlags & SQLITE_OPEN_TEMP_DB) return "temp-db";
  return pCall->openFlags & SQLITE_OPEN_TRANSIENT_DB ? "transient-db" : "temp-journal";
}

static void th3probeDescribe(th3buffer *pOut, const th3call *pCall) {
  static const char *const azLock[] = {"NONE", "SHARED", "RESERVED", "PENDING", "EXCLUSIVE"};
  int flags = pCall->flags;
  th3bufferSet(pOut, th3methodName(pCall->method));
  th3bufferFormat(pOut, " %s", th3probeFileName(pCall));
  switch (pCall->method) {
  case TH3_READ:
  case TH3_WRITE:
  case TH3_FETCH: th3bufferFormat(pOut, " %lld+%d", pCall->offset, pCall->amount); break;
  case TH3_TRUNCATE:
  case TH3_SHM_MAP: th3bufferFormat(pOut, " %lld", pCall->offset); break;
  case TH3_LOCK:
  case TH3_UNLOCK: th3bufferFormat(pOut, " %s", azLock[TH3_MIN(flags, 4)]); break;
  case TH3_FILE_CONTROL: th3bufferFormat(pOut, " %d", flags); break;
  case TH3_DELETE: th3bufferAppendText(pOut, flags ? " SYNC" : ""); break;
  case TH3_SYNC: th3bufferAppendText(pOut, (flags & 15) == SQLITE_SYNC_FULL ? " FULL" : ""); break;
  case TH3_SHM_LOCK:
    th3bufferFormat(pOut, " %lld+%d %s", pCall->offset, pCall->amount,
                    flags & SQLITE_SHM_UNLOCK   ? "UNLOCK"
                    : flags & SQLITE_SHM_SHARED ? "SHARED"
                                                : "EXCLUSIVE");
    break;
  default: break;
  }
}

/* Record the call in hand and apply the rules to it. Returns the code to fail it with. */
static int th3probeAct(int isDone) {
  const char *zCall = th3bufferText(&th3probed.call), *z = th3bufferText(&th3probed.wanted);
  int i, rc = SQLITE_OK;
  while (*z && !th3glob(z, zCall)) z += strlen(z) + 1;
  if (*z && !isDone) th3bufferAppend(&th3probed.calls, zCall, th3probed.call.n + 1);
  th3probed.isActing = 1;
  for (i = 0; i < th3probed.nRule; i++) {
    th3rule *pRule = &th3probed.aRule[i];
    if (pRule->isAfter != isDone || pRule->nLeft == 0) continue;
    if (!th3glob(th3bufferText(&pRule->pattern), zCall) || pRule->nSkip-- > 0) continue;
    pRule->nLeft--;
    th3probed.nStrike++;
    if (pRule->rc) rc = pRule->rc;
    if (pRule->sql.n) th3dbEval(&th3self, pRule->iDb, pRule->sql.z);
  }
  th3probed.isActing = 0;
  return rc;
}

static int th3probeWatch(void *pUnused, th3call *pCall) {
  (void)pUnused;
  if (th3probed.isActing) return SQLITE_OK;
  th3probeDescribe(&th3probed.call, pCall);
  return th3probeAct(pCall->isDone);
}

/* SQLite's own test points look like calls too. */
static int th3probeSimulate(int id) {
  if (th3probed.isActing) return SQLITE_OK;
  th3bufferSet(&th3probed.call, "FaultSim");
  th3bufferFormat(&th3probed.call, " %d", id);
  return th3probeAct(0);
}

static void th3probeListenFor(th3state *p, const char *zPattern) {
  if (!th3startsWith(zPattern, "FaultSim")) {
    th3storageWatch(p, th3probeWatch, 0);
  } else if (!th3probed.isSimulating) {
    sqlite3_test_control(SQLITE_TESTCTRL_FAULT_INSTALL, th3probeSimulate);
    th3probed.isSimulating = 1;
  }
}

static int th3probeRecord(const th3probeCall *c) {
  int i;
  th3bufferClear(&th3probed.wanted);
  th3bufferClear(&th3probed.calls);
  for (i = 0; i < c->nArg; i++) {
    th3bufferAppendString(&th3probed.wanted, th3argText(c, i));
    th3probeListenFor(c->p, th3argText(c, i));
  }
  return SQLITE_OK;
}

/* In brief, reads and writes lose their offsets, and a call that repeats is shown once. */
static int th3probeListCalls(const th3probeCall *c, int isBrief) {
  th3buffer list = {0, 0, 0};
  const char *z, *zLast = "";
  int nLast = 0;
  for (z = th3bufferText(&th3probed.calls); *z; z += strlen(z) + 1) {
    int n = (int)strlen(z);
    if (isBrief && th3glob("* #+#", z)) n = (int)(strrchr(z, ' ') - z);
    if (isBrief && n == nLast && memcmp(z, zLast, (size_t)n) == 0) continue;
    th3bufferFormat(&list, "%s%.*s", list.n ? ", " : "", n, z);
    zLast = z;
    nLast = n;
  }
  th3bufferClear(&th3probed.calls);
  return th3answerText(c, &list);
}

static int th3probeCalls(const th3probeCall *c) { return th3probeListCalls(c, 0); }
static int th3probeOutline(const th3probeCall *c) { return th3probeListCalls(c, 1); }

static int th3probeCount(const th3probeCall *c) {
  const char *z;
  int n = 0;
  for (z = th3bufferText(&th3probed.calls); *z; z += strlen(z) + 1)
    n += th3glob(th3argText(c, 0), z);
  return th3answerInt(c, n);
}

/* The pattern comes first. From argument iNth come the first match to act on, and how many. */
static th3rule *th3probeAddRule(const th3probeCall *c, int iNth) {
  th3rule *pRule;
  if (th3probed.nRule == TH3_RULES) return 0;
  pRule = &th3probed.aRule[th3probed.nRule++];
  th3bufferSet(&pRule->pattern, th3argText(c, 0));
  pRule->nSkip = th3argInt(c, iNth, 1) - 1;
  pRule->nLeft = th3argInt(c, iNth + 1, 1);
  th3probeListenFor(c->p, th3argText(c, 0));
  return pRule;
}

static int th3probeFail(const th3probeCall *c) {
  th3rule *pRule = th3probeAddRule(c, 2);
  int rc;
  for (rc = 1; pRule && rc < 0x1000; rc++) {
    if (strcmp(th3probeCodeName(rc), th3argText(c, 1)) != 0) continue;
    pRule->rc = rc;
    return SQLITE_OK;
  }
  return SQLITE_MISUSE;
}

static int th3probeBefore(const th3probeCall *c) {
  th3rule *pRule = th3probeAddRule(c, 3);
  if (!pRule) return SQLITE_MISUSE;
  pRule->iDb = th3argInt(c, 1, 0);
  th3bufferSet(&pRule->sql, th3argText(c, 2));
  return SQLITE_OK;
}

static int th3probeAfter(const th3probeCall *c) {
  int rc = th3probeBefore(c);
  if (rc == SQLITE_OK) th3probed.aRule[th3probed.nRule - 1].isAfter = 1;
  return rc;
}

static void th3probeDropRules(void) {
  while (th3probed.nRule > 0) {
    th3rule *pRule = &th3probed.aRule[--th3probed.nRule];
    th3bufferFree(&pRule->pattern);
    th3bufferFree(&pRule->sql);
    memset(pRule, 0, sizeof(*pRule));
  }
  if (th3probed.isSimulating) sqlite3_test_control(SQLITE_TESTCTRL_FAULT_INSTALL, (int (*)(int))0);
  th3probed.isSimulating = th3probed.nStrike = 0;
}

static int th3probeStrikes(const th3probeCall *c) {
  th3answerInt(c, th3probed.nStrike);
  th3probeDropRules();
  if (!th3probed.wanted.n) th3storageWatch(c->p, 0, 0);
  return SQLITE_OK;
}

void th3probeStopWatching(void) {
  th3probeDropRules();
  th3bufferFree(&th3probed.wanted);
  th3bufferFree(&th3probed.calls);
  th3bufferFree(&th3probed.call);
}

const th3probeEntry th3callProbes[] = {{"th3_record", 0, 99, th3probeRecord},
                                       {"th3_calls", 0, 0, th3probeCalls},
                                       {"th3_outline", 0, 0, th3probeOutline},
                                       {"th3_count", 1, 1, th3probeCount},
                                       {"th3_fail", 2, 4, th3probeFail},
                                       {"th3_before", 3, 5, th3probeBefore},
                                       {"th3_after", 3, 5, th3probeAfter},
                                       {"th3_strikes", 0, 0, th3probeStrikes},
                                       {"", 0, 0, 0}};

#endif
