/*
** SQL functions with which a script looks at files, watches and fails storage calls, and runs
** another connection in the middle of one. docs/storage-probes.md lists them.
*/
#include "damage.h"
#include "harness.h"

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
  int hasSorterSettings;
  int pendingByte;          /* To put back, or 0 */
  const th3config *pConfig; /* To put back, or null */
  th3config plain;
} th3probe;

/* The extended codes that matter to storage. Old headers lack some, so these are numbers. */
static const struct {
  const char *zName;
  int rc;
} th3storageCodes[] = {{"SQLITE_BUSY_RECOVERY", 261},      {"SQLITE_BUSY_SNAPSHOT", 517},
                       {"SQLITE_LOCKED_SHAREDCACHE", 262}, {"SQLITE_READONLY_RECOVERY", 264},
                       {"SQLITE_READONLY_CANTLOCK", 520},  {"SQLITE_READONLY_ROLLBACK", 776},
                       {"SQLITE_READONLY_DBMOVED", 1032},  {"SQLITE_READONLY_CANTINIT", 1288},
                       {"SQLITE_IOERR_SHORT_READ", 522},   {"SQLITE_IOERR_NOMEM", 3082},
                       {"SQLITE_ABORT_ROLLBACK", 516}};

static const char *th3probeCodeName(int rc) {
  int i;
  for (i = 0; i < TH3_COUNT(th3storageCodes); i++) {
    if (th3storageCodes[i].rc == rc) return th3storageCodes[i].zName;
  }
  return th3codeName(rc);
}

/* One call of a probe. */
typedef struct th3probeCall {
  th3state *p;
  sqlite3_context *pContext;
  sqlite3 *db;
  int nArg;
  sqlite3_value **apArg;
} th3probeCall;

static const char *th3argText(const th3probeCall *c, int i) {
  const char *z = (const char *)sqlite3_value_text(c->apArg[i]);
  return z ? z : "";
}

static int th3argInt(const th3probeCall *c, int i, int otherwise) {
  return i < c->nArg ? sqlite3_value_int(c->apArg[i]) : otherwise;
}

static int th3answerInt(const th3probeCall *c, th3i64 value) {
  sqlite3_result_int64(c->pContext, value);
  return SQLITE_OK;
}

/* These two free the buffer. */
static int th3answerText(const th3probeCall *c, th3buffer *pText) {
  if (pText->n) sqlite3_result_text(c->pContext, pText->z, pText->n, SQLITE_TRANSIENT);
  th3bufferFree(pText);
  return SQLITE_OK;
}

static int th3answerBlob(const th3probeCall *c, th3buffer *pBytes) {
  sqlite3_result_blob(c->pContext, th3bufferText(pBytes), pBytes->n, SQLITE_TRANSIENT);
  th3bufferFree(pBytes);
  return SQLITE_OK;
}

/*
** Files
*/

static int th3probeSize(const th3probeCall *c) {
  th3i64 nByte = th3fileSize(c->p, th3argText(c, 0));
  return nByte < 0 ? SQLITE_OK : th3answerInt(c, nByte);
}

/* A negative offset counts from the end. */
static th3i64 th3argOffset(const th3probeCall *c) {
  th3i64 offset = c->nArg > 1 ? sqlite3_value_int64(c->apArg[1]) : 0;
  return offset < 0 ? th3fileSize(c->p, th3argText(c, 0)) + offset : offset;
}

static int th3probeRead(const th3probeCall *c) {
  th3buffer bytes = {0, 0, 0};
  th3i64 offset = th3argOffset(c);
  int n = th3argInt(c, 2, (int)(th3fileSize(c->p, th3argText(c, 0)) - offset));
  int rc = n < 0 ? SQLITE_CANTOPEN : SQLITE_OK;
  if (n > 0 && th3bufferGrow(&bytes, n))
    rc = th3fileRead(c->p, th3argText(c, 0), offset, bytes.z, n);
  th3answerBlob(c, &bytes);
  return rc;
}

static int th3probeWord(const th3probeCall *c) {
  unsigned char a[4];
  int rc = th3fileRead(c->p, th3argText(c, 0), th3argOffset(c), a, 4);
  th3answerInt(c, (th3i64)a[0] << 24 | a[1] << 16 | a[2] << 8 | a[3]);
  return rc;
}

static int th3probeWrite(const th3probeCall *c) {
  th3i64 offset = th3argOffset(c);
  int i, j, rc = SQLITE_OK;
  for (i = 2; i < c->nArg && rc == SQLITE_OK; i++) {
    unsigned char aWord[4];
    const void *pData = aWord;
    int n = 4;
    if (sqlite3_value_type(c->apArg[i]) == SQLITE_INTEGER) {
      th3u64 word = (th3u64)sqlite3_value_int64(c->apArg[i]);
      for (j = 0; j < 4; j++) aWord[j] = (unsigned char)(word >> (24 - 8 * j));
    } else {
      pData = sqlite3_value_blob(c->apArg[i]);
      n = sqlite3_value_bytes(c->apArg[i]);
    }
    rc = th3fileWrite(c->p, th3argText(c, 0), offset, pData, n);
    offset += n;
  }
  return rc;
}

static int th3probeTruncate(const th3probeCall *c) {
  return th3fileTruncate(c->p, th3argText(c, 0), th3argOffset(c));
}

static int th3probeDelete(const th3probeCall *c) { return th3fileDelete(c->p, th3argText(c, 0)); }

/* Without its locks and shared memory, the copy is what the death of the process would leave. */
static int th3probeCopy(const th3probeCall *c) {
  static const char *const azSuffix[] = {"", "-journal", "-wal"};
  th3buffer from = {0, 0, 0}, to = {0, 0, 0};
  int i, rc = th3fileDeleteDatabase(c->p, th3argText(c, 1));
  for (i = 0; i < TH3_COUNT(azSuffix) && rc == SQLITE_OK; i++) {
    th3bufferSet(&from, th3argText(c, 0));
    th3bufferSet(&to, th3argText(c, 1));
    th3bufferAppendText(&from, azSuffix[i]);
    th3bufferAppendText(&to, azSuffix[i]);
    if (i > 0 && th3fileSize(c->p, th3bufferText(&from)) < 0) continue;
    rc = th3fileCopy(c->p, th3bufferText(&from), th3bufferText(&to));
  }
  th3bufferFree(&from);
  th3bufferFree(&to);
  return rc;
}

static int th3probePeek(const th3probeCall *c) {
  return th3answerInt(c, th3damagePeek(c->p, th3argText(c, 0), th3argText(c, 1)));
}

static int th3probePatch(const th3probeCall *c) {
  th3damagePatch(c->p, th3argText(c, 0), th3argText(c, 1));
  return SQLITE_OK;
}

static int th3probeSealWal(const th3probeCall *c) {
  th3damageSealWal(c->p, th3argText(c, 0));
  return SQLITE_OK;
}

/*
** Storage calls
*/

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
  const char *zCall = th3bufferText(&th3probe.call), *z = th3bufferText(&th3probe.wanted);
  int i, rc = SQLITE_OK;
  while (*z && !th3glob(z, zCall)) z += strlen(z) + 1;
  if (*z && !isDone) th3bufferAppend(&th3probe.calls, zCall, th3probe.call.n + 1);
  th3probe.isActing = 1;
  for (i = 0; i < th3probe.nRule; i++) {
    th3rule *pRule = &th3probe.aRule[i];
    if (pRule->isAfter != isDone || pRule->nLeft == 0) continue;
    if (!th3glob(th3bufferText(&pRule->pattern), zCall) || pRule->nSkip-- > 0) continue;
    pRule->nLeft--;
    th3probe.nStrike++;
    if (pRule->rc) rc = pRule->rc;
    if (pRule->sql.n) th3dbEval(&th3self, pRule->iDb, pRule->sql.z);
  }
  th3probe.isActing = 0;
  return rc;
}

static int th3probeWatch(void *pUnused, th3call *pCall) {
  (void)pUnused;
  if (th3probe.isActing) return SQLITE_OK;
  th3probeDescribe(&th3probe.call, pCall);
  return th3probeAct(pCall->isDone);
}

/* SQLite's own test points look like calls too. */
static int th3probeSimulate(int id) {
  if (th3probe.isActing) return SQLITE_OK;
  th3bufferSet(&th3probe.call, "FaultSim");
  th3bufferFormat(&th3probe.call, " %d", id);
  return th3probeAct(0);
}

static void th3probeListenFor(th3state *p, const char *zPattern) {
  if (!th3startsWith(zPattern, "FaultSim")) {
    th3storageWatch(p, th3probeWatch, 0);
  } else if (!th3probe.isSimulating) {
    sqlite3_test_control(SQLITE_TESTCTRL_FAULT_INSTALL, th3probeSimulate);
    th3probe.isSimulating = 1;
  }
}

static int th3probeRecord(const th3probeCall *c) {
  int i;
  th3bufferTruncate(&th3probe.wanted, 0);
  th3bufferTruncate(&th3probe.calls, 0);
  for (i = 0; i < c->nArg; i++) {
    th3bufferAppend(&th3probe.wanted, th3argText(c, i), (int)strlen(th3argText(c, i)) + 1);
    th3probeListenFor(c->p, th3argText(c, i));
  }
  return SQLITE_OK;
}

/* In brief, reads and writes lose their offsets, and a call that repeats is shown once. */
static int th3probeListCalls(const th3probeCall *c, int isBrief) {
  th3buffer list = {0, 0, 0};
  const char *z, *zLast = "";
  int nLast = 0;
  for (z = th3bufferText(&th3probe.calls); *z; z += strlen(z) + 1) {
    int n = (int)strlen(z);
    if (isBrief && th3glob("* #+#", z)) n = (int)(strrchr(z, ' ') - z);
    if (isBrief && n == nLast && memcmp(z, zLast, (size_t)n) == 0) continue;
    th3bufferFormat(&list, "%s%.*s", list.n ? ", " : "", n, z);
    zLast = z;
    nLast = n;
  }
  th3bufferTruncate(&th3probe.calls, 0);
  return th3answerText(c, &list);
}

static int th3probeCalls(const th3probeCall *c) { return th3probeListCalls(c, 0); }
static int th3probeOutline(const th3probeCall *c) { return th3probeListCalls(c, 1); }

static int th3probeCount(const th3probeCall *c) {
  const char *z;
  int n = 0;
  for (z = th3bufferText(&th3probe.calls); *z; z += strlen(z) + 1)
    n += th3glob(th3argText(c, 0), z);
  return th3answerInt(c, n);
}

/* The pattern comes first. From argument iNth come the first match to act on, and how many. */
static th3rule *th3probeAddRule(const th3probeCall *c, int iNth) {
  th3rule *pRule;
  if (th3probe.nRule == TH3_RULES) return 0;
  pRule = &th3probe.aRule[th3probe.nRule++];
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
  if (rc == SQLITE_OK) th3probe.aRule[th3probe.nRule - 1].isAfter = 1;
  return rc;
}

static void th3probeDropRules(void) {
  while (th3probe.nRule > 0) {
    th3rule *pRule = &th3probe.aRule[--th3probe.nRule];
    th3bufferFree(&pRule->pattern);
    th3bufferFree(&pRule->sql);
    memset(pRule, 0, sizeof(*pRule));
  }
  if (th3probe.isSimulating) sqlite3_test_control(SQLITE_TESTCTRL_FAULT_INSTALL, (int (*)(int))0);
  th3probe.isSimulating = th3probe.nStrike = 0;
}

static int th3probeStrikes(const th3probeCall *c) {
  th3answerInt(c, th3probe.nStrike);
  th3probeDropRules();
  if (!th3probe.wanted.n) th3storageWatch(c->p, 0, 0);
  return SQLITE_OK;
}

/*
** The connection, its file and its device
*/

static int th3probeEvalRow(void *pOut, int nColumn, char **azValue, char **azName) {
  int i;
  (void)azName;
  for (i = 0; i < nColumn; i++) {
    const char *z = azValue[i] ? azValue[i] : "nil";
    th3resultAppendValue((th3buffer *)pOut, z, (int)strlen(z), 0);
  }
  return 0;
}

static int th3probeEval(const th3probeCall *c) {
  sqlite3 *db = c->nArg > 1 ? th3dbPointer(c->p, th3argInt(c, 0, 0)) : c->db;
  th3buffer text = {0, 0, 0};
  if (!db) return SQLITE_MISUSE;
  if (sqlite3_exec(db, th3argText(c, c->nArg - 1), th3probeEvalRow, &text, 0) != SQLITE_OK) {
    th3bufferFormat(&text, "%s%s", text.n ? " " : "",
                    th3probeCodeName(sqlite3_extended_errcode(db)));
  }
  return th3answerText(c, &text);
}

static sqlite3_file *th3probeFile(const th3probeCall *c) {
  sqlite3_file *pFile = 0;
  sqlite3_file_control(c->db, "main", SQLITE_FCNTL_FILE_POINTER, &pFile);
  return pFile && pFile->pMethods ? pFile : 0;
}

/* With a number, the 32-bit word of the wal-index at that offset is replaced. Gives the old one. */
static int th3probeShm(const th3probeCall *c) {
  sqlite3_file *pFile = th3probeFile(c);
  void volatile *pRegion = 0;
  unsigned volatile *pWord;
  int offset = th3argInt(c, 0, 0);
  if (!pFile || offset < 0) return SQLITE_MISUSE;
  th3hidden++;
  pFile->pMethods->xShmMap(pFile, offset / 32768, 32768, 0, &pRegion);
  th3hidden--;
  if (!pRegion) return SQLITE_IOERR;
  pWord = (unsigned volatile *)pRegion + offset % 32768 / 4;
  th3answerInt(c, *pWord);
  if (c->nArg > 1) *pWord = (unsigned)sqlite3_value_int64(c->apArg[1]);
  return SQLITE_OK;
}

static int th3probeFileControl(const th3probeCall *c) {
  int value = th3argInt(c, 1, -1), rc = SQLITE_MISUSE;
  if (strcmp(th3argText(c, 0), "PERSIST_WAL") == 0) {
    rc = sqlite3_file_control(c->db, "main", SQLITE_FCNTL_PERSIST_WAL, &value);
#ifdef SQLITE_FCNTL_RESERVE_BYTES
  } else if (strcmp(th3argText(c, 0), "RESERVE_BYTES") == 0) {
    rc = sqlite3_file_control(c->db, "main", SQLITE_FCNTL_RESERVE_BYTES, &value);
#endif
  }
  th3answerInt(c, value);
  return rc;
}

static int th3probeDevice(const th3probeCall *c) {
  static const char *const azName[] = {"safe_append",         "sequential", "undeletable_when_open",
                                       "powersafe_overwrite", "immutable",  "batch_atomic",
                                       "subpage_read"};
  int i, device = 0;
  for (i = 0; c->nArg > 1 && i < TH3_COUNT(azName); i++) {
    if (strstr(th3argText(c, 1), azName[i])) device |= SQLITE_IOCAP_SAFE_APPEND << i;
  }
  th3ramSetDevice(th3argInt(c, 0, 0), device);
  return th3property(c->p, "RAM_STORAGE") ? SQLITE_OK : SQLITE_MISUSE;
}

static int th3probePendingByte(const th3probeCall *c) {
  int old = sqlite3_test_control(SQLITE_TESTCTRL_PENDING_BYTE, (unsigned)th3argInt(c, 0, 0));
  if (!th3probe.pendingByte) th3probe.pendingByte = old;
  return old ? SQLITE_OK : SQLITE_NOTFOUND;
}

static int th3probeSorterMmap(const th3probeCall *c) {
  return sqlite3_test_control(SQLITE_TESTCTRL_SORTER_MMAP, c->db, th3argInt(c, 0, 0));
}

static int th3probeBytes(const th3probeCall *c) {
  th3buffer bytes = {0, 0, 0};
  th3u64 state = th3mix(0, (th3u64)sqlite3_value_int64(c->apArg[0])), bits = 0;
  int i, n = th3argInt(c, 1, 0);
  unsigned char *a = n > 0 ? (unsigned char *)th3bufferGrow(&bytes, n) : 0;
  for (i = 0; a && i < n; i++, bits >>= 8) {
    if (i % 8 == 0) bits = th3next(&state);
    a[i] = (unsigned char)bits;
  }
  return th3answerBlob(c, &bytes);
}

typedef struct th3probeEntry {
  const char *zName;
  int nLeast, nMost;
  int (*xProbe)(const th3probeCall *c);
} th3probeEntry;

static const th3probeEntry th3probeEntries[] = {{"th3_size", 1, 1, th3probeSize},
                                                {"th3_read", 1, 3, th3probeRead},
                                                {"th3_word", 2, 2, th3probeWord},
                                                {"th3_write", 3, 99, th3probeWrite},
                                                {"th3_truncate", 2, 2, th3probeTruncate},
                                                {"th3_delete", 1, 1, th3probeDelete},
                                                {"th3_copy", 2, 2, th3probeCopy},
                                                {"th3_peek", 2, 2, th3probePeek},
                                                {"th3_patch", 2, 2, th3probePatch},
                                                {"th3_seal_wal", 1, 1, th3probeSealWal},
                                                {"th3_record", 0, 99, th3probeRecord},
                                                {"th3_calls", 0, 0, th3probeCalls},
                                                {"th3_outline", 0, 0, th3probeOutline},
                                                {"th3_count", 1, 1, th3probeCount},
                                                {"th3_fail", 2, 4, th3probeFail},
                                                {"th3_before", 3, 5, th3probeBefore},
                                                {"th3_after", 3, 5, th3probeAfter},
                                                {"th3_strikes", 0, 0, th3probeStrikes},
                                                {"th3_eval", 1, 2, th3probeEval},
                                                {"th3_shm", 1, 2, th3probeShm},
                                                {"th3_file_control", 1, 2, th3probeFileControl},
                                                {"th3_device", 1, 2, th3probeDevice},
                                                {"th3_pending_byte", 1, 1, th3probePendingByte},
                                                {"th3_sorter_mmap", 1, 1, th3probeSorterMmap},
                                                {"th3_bytes", 2, 2, th3probeBytes}};

/* A probe that fails is an error of the test, even under --run. */
static void th3probeDispatch(sqlite3_context *pContext, int nArg, sqlite3_value **apArg) {
  const th3probeEntry *pEntry = (const th3probeEntry *)sqlite3_user_data(pContext);
  th3probeCall call;
  int rc = SQLITE_MISUSE;
  call.p = &th3self;
  call.pContext = pContext;
  call.db = sqlite3_context_db_handle(pContext);
  call.nArg = nArg;
  call.apArg = apArg;
  if (nArg >= pEntry->nLeast && nArg <= pEntry->nMost) rc = pEntry->xProbe(&call);
  if (rc == SQLITE_OK) return;
  if (!th3mustStop(call.p)) th3error(call.p, "%s() failed: %s", pEntry->zName, th3codeName(rc));
  sqlite3_result_error(pContext, "a probe failed", -1);
}

static void th3probeConnect(th3state *p, sqlite3 *db) {
  int i, rc = SQLITE_OK;
  th3hidden++;
  for (i = 0; i < TH3_COUNT(th3probeEntries) && rc == SQLITE_OK; i++) {
    rc = sqlite3_create_function(db, th3probeEntries[i].zName, -1, SQLITE_UTF8,
                                 (void *)&th3probeEntries[i], th3probeDispatch, 0, 0);
  }
  th3hidden--;
  if (rc != SQLITE_OK) th3error(p, "cannot add the probes to a connection: %s", th3codeName(rc));
}

static int th3probeShortenRuns(th3state *p) {
  (void)p;
  return sqlite3_config(SQLITE_CONFIG_PMASZ, 1u);
}

static int th3probeShrinkAllocations(th3state *p) {
  (void)p;
  return sqlite3_config(SQLITE_CONFIG_SMALL_MALLOC, 1);
}

static int th3probeRestoreSorter(th3state *p) {
  const char *z;
  th3i64 nPage = 250;
  int i;
  (void)p;
  for (i = 0; (z = th3compileOption(i)) != 0; i++) {
    if (th3startsWith(z, "SORTER_PMASZ=") && (z = strchr(z, '=') + 1)) nPage = th3parseNumber(&z);
  }
  sqlite3_config(SQLITE_CONFIG_SMALL_MALLOC, 0);
  return sqlite3_config(SQLITE_CONFIG_PMASZ, (unsigned)nPage);
}

static void th3probeEnd(th3state *p) {
  th3probeDropRules();
  th3bufferFree(&th3probe.wanted);
  th3bufferFree(&th3probe.calls);
  th3bufferFree(&th3probe.call);
  if (th3probe.pendingByte) {
    sqlite3_test_control(SQLITE_TESTCTRL_PENDING_BYTE, (unsigned)th3probe.pendingByte);
  }
  if (th3probe.pConfig) p->pConfig = th3probe.pConfig;
  if (th3probe.hasSorterSettings) th3restart(p, th3probeRestoreSorter);
  th3ramSetDevice(p->pConfig->sectorSize, p->pConfig->device);
  memset(&th3probe, 0, sizeof(th3probe));
}

int th3useProbes(th3state *p) {
  int i;
  if (p->xOnConnect == th3probeConnect) return 0;
  p->xOnConnect = th3probeConnect;
  p->xOnEnd = th3probeEnd;
  for (i = 0; i < TH3_CONNECTIONS; i++) {
    if (p->aConnection[i].db) th3probeConnect(p, p->aConnection[i].db);
  }
  return 0;
}

int th3usePlainSettings(th3state *p) {
  /* A build may have other defaults. None of these reads a file that has content. */
  static th3setting aPlain[3];
  aPlain[0].zSql = "PRAGMA page_size = 1024; PRAGMA auto_vacuum = 0";
  aPlain[0].isForNewFiles = 1;
  aPlain[1].zSql = "PRAGMA secure_delete = 0; PRAGMA mmap_size = 0";
  th3dbCloseAll(p);
  th3useProbes(p);
  if (!th3probe.pConfig) {
    th3probe.pConfig = p->pConfig;
    th3probe.plain = *p->pConfig;
    th3probe.plain.aSetting = aPlain;
    th3probe.plain.sharedCache = -1;
    th3probe.plain.optimizations = 1;
    th3probe.plain.sectorSize = 512;
    th3probe.plain.device = 0;
    p->pConfig = &th3probe.plain;
  }
  th3ramSetDevice(p->pConfig->sectorSize, p->pConfig->device);
  return th3dbNew(p, 0, "test.db");
}

static int th3probeSetSorter(th3state *p, th3function xConfigure) {
  int rc;
  th3useProbes(p);
  th3probe.hasSorterSettings = 1;
  rc = th3restart(p, xConfigure);
  return rc == SQLITE_OK ? th3dbOpen(p, 0, "test.db") : rc;
}

int th3useShortSortRuns(th3state *p) { return th3probeSetSorter(p, th3probeShortenRuns); }
int th3useSmallAllocations(th3state *p) { return th3probeSetSorter(p, th3probeShrinkAllocations); }

#else

int th3useProbes(th3state *p) {
  th3abandon(p, "this test needs the probes that TH3_OMIT_DAMAGE leaves out");
  return 0;
}

int th3usePlainSettings(th3state *p) { return th3useProbes(p); }
int th3useShortSortRuns(th3state *p) { return th3useProbes(p); }
int th3useSmallAllocations(th3state *p) { return th3useProbes(p); }

#endif
