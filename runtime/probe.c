/*
** Probes: SQL functions with which a script looks at storage from below. docs/storage-probes.md lists
** them. Here are those about the connection, and the settings that last until a module ends.
*/
#include "probe.h"

#ifndef TH3_OMIT_DAMAGE

static struct {
  int hasSorterSettings;
  int pendingByte;          /* To put back, or 0 */
  const th3config *pConfig; /* To put back, or null */
  th3config plain;
} th3probe;

const char *th3argText(const th3probeCall *c, int i) {
  const char *z = (const char *)sqlite3_value_text(c->apArg[i]);
  return z ? z : "";
}

int th3argInt(const th3probeCall *c, int i, int otherwise) {
  return i < c->nArg ? sqlite3_value_int(c->apArg[i]) : otherwise;
}

int th3answerInt(const th3probeCall *c, th3i64 value) {
  sqlite3_result_int64(c->pContext, value);
  return SQLITE_OK;
}

int th3answerText(const th3probeCall *c, th3buffer *pText) {
  if (pText->n) sqlite3_result_text(c->pContext, pText->z, pText->n, SQLITE_TRANSIENT);
  th3bufferFree(pText);
  return SQLITE_OK;
}

int th3answerBlob(const th3probeCall *c, th3buffer *pBytes) {
  sqlite3_result_blob(c->pContext, th3bufferText(pBytes), pBytes->n, SQLITE_TRANSIENT);
  th3bufferFree(pBytes);
  return SQLITE_OK;
}

static int th3probeEvalRow(void *pOut, int nColumn, char **azValue, char **azName) {
  int i;
  (void)azName;
  for (i = 0; i < nColumn; i++) {
    const char *z = azValue[i] ? azValue[i] : "nil";
    th3resultAppendText((th3buffer *)pOut, z, 0);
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
  th3hide();
  pFile->pMethods->xShmMap(pFile, offset / 32768, 32768, 0, &pRegion);
  th3unhide();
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
  static const char azName[][24] = {"safe_append",         "sequential", "undeletable_when_open",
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

static const th3probeEntry th3connectionProbes[] = {{"th3_eval", 1, 2, th3probeEval},
                                                    {"th3_shm", 1, 2, th3probeShm},
                                                    {"th3_file_control", 1, 2, th3probeFileControl},
                                                    {"th3_device", 1, 2, th3probeDevice},
                                                    {"th3_pending_byte", 1, 1, th3probePendingByte},
                                                    {"th3_sorter_mmap", 1, 1, th3probeSorterMmap},
                                                    {"th3_bytes", 2, 2, th3probeBytes},
                                                    {"", 0, 0, 0}};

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
  if (!th3mustStop(call.p)) th3error(call.p, "%s() failed: %r", pEntry->zName, rc);
  sqlite3_result_error(pContext, "a probe failed", -1);
}

static void th3probeConnect(th3state *p, sqlite3 *db) {
  static const th3probeEntry *const apList[] = {th3connectionProbes, th3fileProbes, th3callProbes,
                                                th3opcodeProbes};
  const th3probeEntry *pEntry;
  int i, rc = SQLITE_OK;
  for (i = 0; i < TH3_COUNT(apList); i++) {
    for (pEntry = apList[i]; pEntry->xProbe && rc == SQLITE_OK; pEntry++) {
      rc = sqlite3_create_function(db, pEntry->zName, -1, SQLITE_UTF8, (void *)pEntry,
                                   th3probeDispatch, 0, 0);
    }
  }
  if (rc != SQLITE_OK) th3error(p, "cannot add the probes to a connection: %r", rc);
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
  th3probeStopWatching();
  th3probeForgetOpcodes();
  if (th3probe.pendingByte) {
    sqlite3_test_control(SQLITE_TESTCTRL_PENDING_BYTE, (unsigned)th3probe.pendingByte);
  }
  if (th3probe.pConfig) p->pConfig = th3probe.pConfig;
  if (th3probe.hasSorterSettings) th3restart(p, th3probeRestoreSorter);
  th3ramSetDevice(p->pConfig->sectorSize, p->pConfig->device);
  memset(&th3probe, 0, sizeof(th3probe));
}

int th3useProbes(th3state *p) {
  static const th3addon addon = {th3probeConnect, th3probeEnd};
  if (!p->apAddon[TH3_ADDON_PROBES]) th3useAddon(p, TH3_ADDON_PROBES, &addon);
  return 0;
}

int th3usePlainSettings(th3state *p) {
  /* A build may have other defaults. None of these reads a file that has content. */
  static th3setting aPlain[3];
  aPlain[0].zSql = "PRAGMA page_size = 1024; PRAGMA auto_vacuum = 0";
  aPlain[0].flags = TH3_SETTING_FOR_NEW_FILES;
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
