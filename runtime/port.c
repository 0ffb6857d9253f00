/*
** Calling a port's VFS directly, and saying which method breaks which rule.
*/
#include "preflight.h"

/* Under TH3_OMIT_PORT this leaves only stubs, so that modules still link. */
#define TH3_PORT_IS_OVER(t) (!TH3_HAS_PORT || (t)->hasFailed || th3outOfMemory)

/* Bytes around a file object and a read buffer that a VFS must leave alone. */
#define TH3_PORT_MARGIN 32
#define TH3_PORT_FILL 0xa5

static th3buffer th3portBuffer;

void th3portCalling(const char *zMethod) {
  if (zMethod != th3self.zCall) th3record("calling", "s", zMethod);
  th3self.zCall = zMethod;
  th3platformTick();
}

int th3portRule(th3port *t, int holds, const char *zMethod, const char *zRule, ...) {
  th3buffer rule = {0, 0, 0};
  va_list ap;
  if (TH3_PORT_IS_OVER(t)) return 0;
  if (holds) return 1;
  t->hasFailed = 1;
  va_start(ap, zRule);
  th3bufferFormatList(&rule, zRule, ap);
  va_end(ap);
  if (t->kind == SQLITE_OPEN_MAIN_JOURNAL) th3bufferAppendText(&rule, " (on a journal)");
  if (t->kind == SQLITE_OPEN_WAL) th3bufferAppendText(&rule, " (on a WAL)");
  th3error(t->p, "%s of %s must %s", zMethod, t->pVfs->zName, rule.z);
  th3bufferFree(&rule);
  return 0;
}

int th3portReturns(th3port *t, int expected, int rc, const char *zMethod, const char *zRule) {
  return th3portRule(t, rc == expected, zMethod, "%s, but returned %r (%d)", zRule, rc, rc);
}

static int th3portIsUntouched(const void *pMargin) {
  int i = 0;
  while (i < TH3_PORT_MARGIN && ((const unsigned char *)pMargin)[i] == TH3_PORT_FILL) i++;
  return i == TH3_PORT_MARGIN;
}

/* The first method that SQLite would call without looking, and that is missing; or null. */
static const char *th3portMissingMethod(const sqlite3_io_methods *m) {
  int hasShm = m->iVersion >= 2 && m->xShmMap;
  if (!m->xClose) return "xClose";
  if (!m->xRead) return "xRead";
  if (!m->xWrite) return "xWrite";
  if (!m->xTruncate) return "xTruncate";
  if (!m->xSync) return "xSync";
  if (!m->xFileSize) return "xFileSize";
  if (!m->xLock) return "xLock";
  if (!m->xUnlock) return "xUnlock";
  if (!m->xCheckReservedLock) return "xCheckReservedLock";
  if (!m->xFileControl) return "xFileControl";
  if (!m->xDeviceCharacteristics) return "xDeviceCharacteristics";
  if (hasShm && !m->xShmLock) return "xShmLock";
  if (hasShm && !m->xShmBarrier) return "xShmBarrier";
  return hasShm && !m->xShmUnmap ? "xShmUnmap" : 0;
}

int th3portTryOpen(th3port *t, const char *zPath, int flags, sqlite3_file **ppFile,
                   int *pOutFlags) {
  static sqlite3_io_methods unset;
  const char *zMissing;
  sqlite3_file *pFile;
  int i = 0, rc;
  *ppFile = 0;
  if (TH3_PORT_IS_OVER(t)) return SQLITE_ABORT;
  while (i < TH3_PORT_HANDLES - 1 && t->apOpen[i]) i++;
  pFile = (sqlite3_file *)th3alloc((size_t)t->pVfs->szOsFile + TH3_PORT_MARGIN);
  if (!pFile) return SQLITE_ABORT;
  memset((char *)pFile + t->pVfs->szOsFile, TH3_PORT_FILL, TH3_PORT_MARGIN);
  pFile->pMethods = &unset;
  rc = TH3_VFS(t, xOpen)(t->pVfs, zPath, pFile, flags, pOutFlags);
  th3portRule(t, pFile->pMethods != &unset && (pFile->pMethods || rc != SQLITE_OK), "xOpen",
              rc == SQLITE_OK ? "set pMethods" : "set pMethods even when it fails, to NULL");
  if (pFile->pMethods == &unset || !pFile->pMethods) {
    th3free(pFile);
    return TH3_PORT_IS_OVER(t) ? SQLITE_ABORT : rc;
  }
  t->apOpen[i] = pFile;
  zMissing = th3portMissingMethod(pFile->pMethods);
  th3portRule(t, !zMissing, zMissing, "not be NULL: SQLite calls it without looking");
  th3portRule(t, pFile->pMethods->iVersion >= 1, "xOpen", "give methods with an iVersion from 1");
  if (rc == SQLITE_OK && !t->hasFailed) {
    *ppFile = pFile;
  } else {
    th3portClose(t, pFile);
  }
  return TH3_PORT_IS_OVER(t) ? SQLITE_ABORT : rc;
}

static sqlite3_file *th3portOpenOr(th3port *t, const char *zRule) {
  sqlite3_file *pFile;
  int outFlags = 0, flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | t->kind;
  /* As SQLite does, give no place for the flags of a new journal. */
  int *pOutFlags = t->kind == SQLITE_OPEN_MAIN_JOURNAL ? 0 : &outFlags;
  int rc = th3portTryOpen(t, t->zPath, flags, &pFile, pOutFlags);
  th3portReturns(t, SQLITE_OK, rc, "xOpen", zRule);
  th3portRule(t, !(outFlags & SQLITE_OPEN_READONLY), "xOpen", "not call a writable file read-only");
  return pFile;
}

sqlite3_file *th3portOpen(th3port *t) {
  return th3portOpenOr(t, "open a file, and create it if need be (is `directory` right?)");
}

sqlite3_file *th3portOpenSecond(th3port *t) {
  if (TH3_PORT_IS_OVER(t) || th3property(t->p, "NO_LOCKS")) return 0;
  return th3portOpenOr(t, "open a file twice, unless the .cfg says properties = NO_LOCKS");
}

void th3portClose(th3port *t, sqlite3_file *pFile) {
  int i, rc = SQLITE_OK;
  if (!pFile) return;
  for (i = 0; i < TH3_PORT_HANDLES; i++) {
    if (t->apOpen[i] == pFile) t->apOpen[i] = 0;
  }
  if (pFile->pMethods && pFile->pMethods->xClose) rc = TH3_IO(pFile, xClose)(pFile);
  th3portRule(t, th3portIsUntouched((char *)pFile + t->pVfs->szOsFile), "xOpen",
              "keep within szOsFile, which is %d bytes", t->pVfs->szOsFile);
  th3portReturns(t, SQLITE_OK, rc, "xClose", "succeed");
  th3free(pFile);
}

void th3portSync(th3port *t, sqlite3_file *pFile) {
  if (TH3_PORT_IS_OVER(t)) return;
  th3portReturns(t, SQLITE_OK, TH3_IO(pFile, xSync)(pFile, SQLITE_SYNC_NORMAL), "xSync", "succeed");
}

void th3portTruncate(th3port *t, sqlite3_file *pFile, sqlite3_int64 nByte) {
  if (TH3_PORT_IS_OVER(t)) return;
  th3portReturns(t, SQLITE_OK, TH3_IO(pFile, xTruncate)(pFile, nByte), "xTruncate", "succeed");
}

unsigned char th3portByte(int pattern, sqlite3_int64 offset) {
  unsigned long folded = (unsigned long)((offset ^ offset >> 31) & 0x7fffffff);
  return (unsigned char)(pattern ? 1 + (folded + folded / 251 + (unsigned)pattern * 37) % 127 : 0);
}

/* Room for n bytes between margins. SQLite's own buffers are not always aligned, so nor is this. */
static unsigned char *th3portRoom(sqlite3_int64 offset, int n) {
  int skew = (int)(offset & 3), nAll = skew + n + 2 * TH3_PORT_MARGIN;
  th3bufferClear(&th3portBuffer);
  if (!th3bufferGrow(&th3portBuffer, nAll)) return 0;
  memset(th3portBuffer.z, TH3_PORT_FILL, (size_t)nAll);
  return (unsigned char *)th3portBuffer.z + skew + TH3_PORT_MARGIN;
}

void th3portWriteBytes(th3port *t, sqlite3_file *pFile, sqlite3_int64 offset, int n,
                       const void *a) {
  int rc;
  if (TH3_PORT_IS_OVER(t)) return;
  rc = TH3_IO(pFile, xWrite)(pFile, a, n, offset);
  th3portRule(t, rc == SQLITE_OK, "xWrite",
              "take any size at any offset, even past the end, but returned %r (%d) for %d bytes "
              "at %lld",
              rc, rc, n, offset);
}

void th3portWrite(th3port *t, sqlite3_file *pFile, sqlite3_int64 offset, int n, int pattern) {
  unsigned char *a = TH3_PORT_IS_OVER(t) ? 0 : th3portRoom(offset, n);
  int i;
  if (!a) return;
  for (i = 0; i < n; i++) a[i] = th3portByte(pattern, offset + i);
  th3portWriteBytes(t, pFile, offset, n, a);
  for (i = 0; i < n && a[i] == th3portByte(pattern, offset + i);) i++;
  th3portRule(t, i == n, "xWrite", "not change the buffer that it is given");
}

const unsigned char *th3portRead(th3port *t, sqlite3_file *pFile, sqlite3_int64 offset, int n,
                                 int nInside) {
  unsigned char *a = TH3_PORT_IS_OVER(t) ? 0 : th3portRoom(offset, n);
  int i = nInside, rc;
  if (!a) return 0;
  rc = TH3_IO(pFile, xRead)(pFile, a, n, offset);
  th3portRule(t, th3portIsUntouched(a + n) && th3portIsUntouched(a - TH3_PORT_MARGIN), "xRead",
              "stay inside its buffer of %d bytes", n);
  if (nInside == n) {
    th3portRule(t, rc == SQLITE_OK, rc == SQLITE_IOERR_SHORT_READ ? "xRead or xWrite" : "xRead",
                "give back any part of what was written, but reading %d bytes at %lld returned %r "
                "(%d)",
                n, offset, rc, rc);
  } else {
    th3portReturns(t, SQLITE_IOERR_SHORT_READ, rc, "xRead",
                   "return SQLITE_IOERR_SHORT_READ (522) for a read past the end");
    while (i < n && a[i] == 0) i++;
    th3portRule(t, i == n, "xRead",
                "fill the rest of the buffer with zeros after a short read, but with %d of %d "
                "bytes in the file, byte %d is not zero",
                nInside, n, i);
  }
  return t->hasFailed ? 0 : a;
}

void th3portExpect(th3port *t, sqlite3_file *pFile, sqlite3_int64 offset, int n, int pattern,
                   const char *zMethod, const char *zRule) {
  const unsigned char *a = th3portRead(t, pFile, offset, n, n);
  int i = 0;
  if (!a) return;
  while (i < n - 1 && a[i] == th3portByte(pattern, offset + i)) i++;
  th3portRule(t, a[i] == th3portByte(pattern, offset + i), zMethod,
              "%s, but byte %lld is %d, not %d", zRule, offset + i, a[i],
              th3portByte(pattern, offset + i));
}

void th3portExpectSize(th3port *t, sqlite3_file *pFile, sqlite3_int64 nByte, const char *zMethod,
                       const char *zRule) {
  sqlite3_int64 size = -1;
  if (TH3_PORT_IS_OVER(t)) return;
  th3portReturns(t, SQLITE_OK, TH3_IO(pFile, xFileSize)(pFile, &size), "xFileSize", "succeed");
  th3portRule(t, size == nByte, zMethod, "%s, but xFileSize gives %lld, not %lld", zRule, size,
              nByte);
}

int th3portExists(th3port *t, const char *zPath, int flags) {
  const int unset = -12345;
  int answer = unset;
  if (TH3_PORT_IS_OVER(t)) return 0;
  th3portReturns(t, SQLITE_OK, TH3_VFS(t, xAccess)(t->pVfs, zPath, flags, &answer), "xAccess",
                 "succeed whether or not the file exists");
  return th3portRule(t, answer != unset, "xAccess", "always set its answer") && answer;
}

/*
** A VFS may reach from the name of a journal or WAL to its database, so such a name must come from
** a connection. Returns null after an error.
*/
static const char *th3portCompanion(th3port *t, const char *zFile, sqlite3 **pDb,
                                    th3buffer *pPath) {
  const char *zPath = 0;
  int rc, isWal = t->kind == SQLITE_OPEN_WAL;
  th3portCalling("xOpen or xRead");
  rc =
      sqlite3_open_v2(zFile, pDb, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, th3namesVfs()->zName);
  if (!th3portReturns(t, SQLITE_OK, rc, "xOpen or xRead", "let SQLite open a new database")) {
    return 0;
  }
#if SQLITE_VERSION_NUMBER >= 3031000
  (void)pPath;
  zPath = sqlite3_db_filename(*pDb, "main");
  zPath = isWal ? sqlite3_filename_wal(zPath) : sqlite3_filename_journal(zPath);
#else
  th3bufferSet(&th3portBuffer, zFile);
  th3bufferAppendText(&th3portBuffer, isWal ? "-wal" : "-journal");
  th3namesPath(th3bufferText(&th3portBuffer), pPath, &zPath);
#endif
  return zPath;
}

/* Each check gets new names, so that a faulty xDelete cannot spoil the next. */
static const char *th3portNewPath(th3port *t, th3buffer *pFile, th3buffer *pPath) {
  static int nName;
  const char *zPath;
  int rc;
  th3bufferSetFormat(pFile, "port%03d.db", nName = (nName + 1) % 1000);
  th3portCalling("xFullPathname or xAccess");
  rc = th3namesPath(th3bufferText(pFile), pPath, &zPath);
  th3portReturns(t, SQLITE_OK, rc, "xFullPathname or xAccess",
                 "accept a new name and say that no file has it");
  return zPath;
}

static void th3portOnce(th3port *t, void (*xCheck)(th3port *t)) {
  th3buffer file = {0, 0, 0}, path = {0, 0, 0}, otherPath = {0, 0, 0};
  sqlite3 *db = 0;
  int i, hasNames;
  /* The checks that start a configuration are not tests. */
  if (t->p->pModule) th3checkBegins(t->p);
  t->zOtherPath = th3portNewPath(t, &file, &otherPath);
  t->zPath = th3portNewPath(t, &file, &path);
  th3portRule(t, strcmp(t->zPath, t->zOtherPath) != 0, "xFullPathname",
              "write a path into its buffer, and a different one for each file");
  if (t->kind != SQLITE_OPEN_MAIN_DB && !TH3_PORT_IS_OVER(t)) {
    t->zPath = th3portCompanion(t, file.z, &db, &path);
  }
  hasNames = !TH3_PORT_IS_OVER(t);
  if (hasNames) xCheck(t);
  th3storageWatch(t->p, 0, 0);
  for (i = 0; i < TH3_PORT_HANDLES; i++) th3portClose(t, t->apOpen[i]);
  if (hasNames && t->pVfs->xDelete) {
    TH3_VFS(t, xDelete)(t->pVfs, t->zPath, 0);
    t->pVfs->xDelete(t->pVfs, t->zOtherPath, 0);
  }
  th3portCalling("xClose");
  sqlite3_close(db);
  th3portCalling(0);
  th3bufferFree(&file);
  th3bufferFree(&path);
  th3bufferFree(&otherPath);
  th3bufferFree(&th3portBuffer);
}

int th3portEach(th3state *p, int flags, void (*xCheck)(th3port *t)) {
  static const int aKind[] = {SQLITE_OPEN_MAIN_DB, SQLITE_OPEN_MAIN_JOURNAL, SQLITE_OPEN_WAL};
  sqlite3_vfs *pTop = p->pConfig->zVfs ? sqlite3_vfs_find(p->pConfig->zVfs) : th3bottomVfs;
  th3port t;
  int i;
#ifdef TH3_OMIT_PORT
  th3abandon(p, TH3_PORT_IS_OMITTED);
#endif
  if (th3mustStop(p) || p->caseSelection != TH3_SELECT_ALL) return 0;
  /* A small file system may have few handles. */
  th3dbCloseAll(p);
  if (th3property(p, "OMIT_WAL")) flags &= ~TH3_ON_WAL;
  memset(&t, 0, sizeof(t));
  t.p = p;
  for (t.isShim = (flags & TH3_ON_SHIM) != 0; t.isShim < (pTop != th3bottomVfs ? 2 : 1);
       t.isShim++) {
    t.pVfs = t.isShim ? pTop : th3bottomVfs;
    if (t.pVfs == pTop && (flags & TH3_ANY_BYTES) && th3property(p, "OPAQUE_FILES")) {
      th3testNotDone(p, "OPAQUE_FILES says that the VFS takes only what SQLite writes");
      break;
    }
    for (i = 0; i < TH3_COUNT(aKind) && !TH3_PORT_IS_OVER(&t); i++) {
      t.kind = aKind[i];
      if (flags & (1 << i)) th3portOnce(&t, xCheck);
    }
  }
  return !TH3_PORT_IS_OVER(&t);
}

sqlite3_vfs *th3portStorage(void) { return th3bottomVfs; }

sqlite3_vfs *th3portNative(void) { return th3nativeVfs; }

unsigned long th3portMilliseconds(void) {
#if defined(TH3_POSIX) || defined(TH3_CLOCK)
  return th3platformMilliseconds();
#else
  return 0;
#endif
}
