/*
** The fault layer: a pass-through VFS that shows each call to its watchers, who may fail it.
*/
#include "harness.h"

typedef struct th3layerFile {
  sqlite3_file base;
  sqlite3_file *pReal; /* Apart, so that szOsFile is known before the storage is */
  const char *zPath;
  int openFlags;
  int nSync;
  struct th3layerFile *pNext;
  sqlite3_io_methods methods; /* Has no method that the storage's file lacks */
  th3i64 aSmall[12];          /* Holds pReal for RAM storage, which saves an allocation */
} th3layerFile;

th3layerState th3layer;
int th3hidden;

static struct {
  th3watcher xWatch;
  void *pArg;
  int isRunning;
} th3watchers[TH3_WATCH_SLOTS];

static int th3watchedSlots; /* A bit for each that has a watcher */
static th3layerFile *th3layerFiles;

TH3_SHARED void th3hide(void) { th3hidden++; }
TH3_SHARED void th3unhide(void) { th3hidden--; }

const char *th3methodName(th3method method) {
  static const char *const azName[] = {"xOpen",
                                       "xDelete",
                                       "xAccess",
                                       "xFullPathname",
                                       "xClose",
                                       "xRead",
                                       "xWrite",
                                       "xTruncate",
                                       "xSync",
                                       "xFileSize",
                                       "xLock",
                                       "xUnlock",
                                       "xCheckReservedLock",
                                       "xFileControl",
                                       "xShmMap",
                                       "xShmLock",
                                       "xShmUnmap",
                                       "xFetch"};
  return azName[method];
}

void th3layerWatch(th3watchSlot slot, th3watcher xWatch, void *pArg) {
  th3watchers[slot].xWatch = xWatch;
  th3watchers[slot].pArg = pArg;
  th3watchedSlots = xWatch ? th3watchedSlots | 1 << slot : th3watchedSlots & ~(1 << slot);
}

th3watcher th3layerWatcher(th3watchSlot slot, void **ppArg) {
  *ppArg = th3watchers[slot].pArg;
  return th3watchers[slot].xWatch;
}

void th3storageWatch(th3state *p, th3watcher xWatch, void *pArg) {
  if (!TH3_HAS_LAYER && xWatch) th3abandon(p, "this test needs what TH3_OMIT_LAYER leaves out");
  th3layerWatch(TH3_WATCH_MODULE, xWatch, pArg);
}

/* The one hook. Returns the first failure that a watcher asks for. */
static int th3layerShowAll(th3call *pCall) {
  int i, rc = SQLITE_OK;
  for (i = 0; th3watchedSlots >> i; i++) {
    if (th3watchers[i].xWatch && !th3watchers[i].isRunning && !th3hidden) {
      int answer;
      th3watchers[i].isRunning = 1;
      answer = th3watchers[i].xWatch(th3watchers[i].pArg, pCall);
      th3watchers[i].isRunning = 0;
      if (rc == SQLITE_OK) rc = answer;
    }
  }
  return rc;
}

#define th3layerShow(pCall) (th3watchedSlots ? th3layerShowAll(pCall) : SQLITE_OK)

#define TH3_REAL(pFile) (((th3layerFile *)(pFile))->pReal)

static TH3_SHARED void th3callInit(th3call *pCall, const char *zPath, th3method method, int flags) {
  memset(pCall, 0, sizeof(*pCall));
  pCall->method = method;
  pCall->zPath = zPath;
  pCall->flags = flags;
  /* Worker threads use only temporary files, so this count needs no lock. */
  if (zPath) th3layer.nCall++;
  if (th3layer.xCalling) th3layer.xCalling(th3methodName(method));
  th3platformTick();
}

static TH3_SHARED void th3callOnFile(th3call *pCall, const sqlite3_file *pFile, th3method method,
                                     int flags) {
  const th3layerFile *f = (const th3layerFile *)pFile;
  th3callInit(pCall, f->zPath, method, flags);
  pCall->openFlags = f->openFlags;
  pCall->nSync = f->nSync;
}

/* Show a call that is about to be made. Returns false, with its code set, if a watcher fails it. */
static TH3_SHARED int th3callMayPass(th3call *pCall) {
  pCall->rc = th3layerShow(pCall);
  return pCall->rc == SQLITE_OK;
}

/* Show the call as done. It ends with the watcher's code if it has one, and else the storage's. */
static TH3_SHARED int th3callDone(th3call *pCall, int rcStorage) {
  int rc = pCall->rc != SQLITE_OK ? pCall->rc : rcStorage;
  pCall->isDone = 1;
  pCall->rc = rc;
  (void)th3layerShow(pCall);
  return rc;
}

/* Make the storage's call unless a watcher fails it. */
#define TH3_PASS(pCall, storageCall) th3callDone(pCall, th3callMayPass(pCall) ? (storageCall) : 0)

/* For a call that must reach the storage even when a watcher fails it. */
#define TH3_RELEASE(pCall, storageCall) (th3callMayPass(pCall), th3callDone(pCall, storageCall))

/* Most calls have nobody to see them, and need not be described. That speed costs code. */
#if defined(__OPTIMIZE_SIZE__) || defined(TH3_TICK)
#define TH3_RETURN_IF_UNSEEN(storageCall) ((void)0)
#else
#define TH3_RETURN_IF_UNSEEN(storageCall)                                                          \
  do {                                                                                             \
    if (!th3watchedSlots && !th3layer.xCalling && ((th3layerFile *)pFile)->zPath) {                \
      th3layer.nCall++;                                                                            \
      return storageCall;                                                                          \
    }                                                                                              \
  } while (0)
#endif

static void th3layerFreeReal(th3layerFile *f) {
  if ((void *)f->pReal != f->aSmall) th3free(f->pReal);
}

static int th3layerClose(sqlite3_file *pFile) {
  th3layerFile *f = (th3layerFile *)pFile, **ppFile = &th3layerFiles;
  th3call call;
  int rc;
  th3callOnFile(&call, pFile, TH3_CLOSE, 0);
  th3callMayPass(&call);
  rc = f->pReal->pMethods->xClose(f->pReal);
  th3layerFreeReal(f);
  th3lock();
  while (*ppFile != f) ppFile = &(*ppFile)->pNext;
  *ppFile = f->pNext;
  th3layer.nOpenFile--;
  th3unlock();
  return th3callDone(&call, rc);
}

static int th3layerRead(sqlite3_file *pFile, void *pOut, int n, sqlite3_int64 offset) {
  sqlite3_file *pReal = TH3_REAL(pFile);
  th3call call;
  TH3_RETURN_IF_UNSEEN(pReal->pMethods->xRead(pReal, pOut, n, offset));
  th3callOnFile(&call, pFile, TH3_READ, 0);
  call.offset = offset;
  call.amount = n;
  return TH3_PASS(&call, pReal->pMethods->xRead(pReal, pOut, n, offset));
}

static int th3layerWrite(sqlite3_file *pFile, const void *pIn, int n, sqlite3_int64 offset) {
  sqlite3_file *pReal = TH3_REAL(pFile);
  th3call call;
  TH3_RETURN_IF_UNSEEN(pReal->pMethods->xWrite(pReal, pIn, n, offset));
  th3callOnFile(&call, pFile, TH3_WRITE, 0);
  call.offset = offset;
  call.amount = n;
  call.pData = pIn;
  if (!th3callMayPass(&call) && (n = TH3_MIN(n, call.nWritten)) <= 0) return th3callDone(&call, 0);
  return th3callDone(&call, pReal->pMethods->xWrite(pReal, pIn, n, offset));
}

static int th3layerTruncate(sqlite3_file *pFile, sqlite3_int64 nByte) {
  sqlite3_file *pReal = TH3_REAL(pFile);
  th3call call;
  th3callOnFile(&call, pFile, TH3_TRUNCATE, 0);
  call.offset = nByte;
  return TH3_PASS(&call, pReal->pMethods->xTruncate(pReal, nByte));
}

static int th3layerSync(sqlite3_file *pFile, int flags) {
  sqlite3_file *pReal = TH3_REAL(pFile);
  th3call call;
  int nSync = ((th3layerFile *)pFile)->nSync++;
  /* Replay repeats each sync thousands of times, and in the unix VFS one changes nothing we can see. */
  if (th3self.mode == TH3_MODE_REPLAY && !th3watchedSlots &&
      strcmp(th3layer.pStorage->zName, "unix") == 0) {
    return SQLITE_OK;
  }
  TH3_RETURN_IF_UNSEEN(pReal->pMethods->xSync(pReal, flags));
  th3callOnFile(&call, pFile, TH3_SYNC, flags);
  call.nSync = nSync;
  return TH3_PASS(&call, pReal->pMethods->xSync(pReal, flags));
}

static int th3layerFileSize(sqlite3_file *pFile, sqlite3_int64 *pnByte) {
  sqlite3_file *pReal = TH3_REAL(pFile);
  th3call call;
  TH3_RETURN_IF_UNSEEN(pReal->pMethods->xFileSize(pReal, pnByte));
  th3callOnFile(&call, pFile, TH3_FILE_SIZE, 0);
  return TH3_PASS(&call, pReal->pMethods->xFileSize(pReal, pnByte));
}

static int th3layerLock(sqlite3_file *pFile, int lock) {
  sqlite3_file *pReal = TH3_REAL(pFile);
  th3call call;
  TH3_RETURN_IF_UNSEEN(pReal->pMethods->xLock(pReal, lock));
  th3callOnFile(&call, pFile, TH3_LOCK, lock);
  return TH3_PASS(&call, pReal->pMethods->xLock(pReal, lock));
}

static int th3layerUnlock(sqlite3_file *pFile, int lock) {
  sqlite3_file *pReal = TH3_REAL(pFile);
  th3call call;
  TH3_RETURN_IF_UNSEEN(pReal->pMethods->xUnlock(pReal, lock));
  th3callOnFile(&call, pFile, TH3_UNLOCK, lock);
  return TH3_RELEASE(&call, pReal->pMethods->xUnlock(pReal, lock));
}

static int th3layerCheckReservedLock(sqlite3_file *pFile, int *pIsHeld) {
  sqlite3_file *pReal = TH3_REAL(pFile);
  th3call call;
  th3callOnFile(&call, pFile, TH3_CHECK_RESERVED_LOCK, 0);
  return TH3_PASS(&call, pReal->pMethods->xCheckReservedLock(pReal, pIsHeld));
}

static int th3layerFileControl(sqlite3_file *pFile, int op, void *pArg) {
  sqlite3_file *pReal = TH3_REAL(pFile);
  th3call call;
  TH3_RETURN_IF_UNSEEN(pReal->pMethods->xFileControl(pReal, op, pArg));
  th3callOnFile(&call, pFile, TH3_FILE_CONTROL, op);
  return TH3_PASS(&call, pReal->pMethods->xFileControl(pReal, op, pArg));
}

static int th3layerSectorSize(sqlite3_file *pFile) {
  return TH3_REAL(pFile)->pMethods->xSectorSize(TH3_REAL(pFile));
}

static int th3layerDeviceCharacteristics(sqlite3_file *pFile) {
  return TH3_REAL(pFile)->pMethods->xDeviceCharacteristics(TH3_REAL(pFile));
}

static int th3layerShmMap(sqlite3_file *pFile, int iRegion, int size, int extend,
                          void volatile **ppOut) {
  sqlite3_file *pReal = TH3_REAL(pFile);
  th3call call;
  th3callOnFile(&call, pFile, TH3_SHM_MAP, extend);
  call.offset = iRegion;
  call.amount = size;
  *ppOut = 0;
  return TH3_PASS(&call, pReal->pMethods->xShmMap(pReal, iRegion, size, extend, ppOut));
}

static int th3layerShmLock(sqlite3_file *pFile, int first, int count, int flags) {
  sqlite3_file *pReal = TH3_REAL(pFile);
  th3call call;
  th3callOnFile(&call, pFile, TH3_SHM_LOCK, flags);
  call.offset = first;
  call.amount = count;
  if (!th3callMayPass(&call) && !(flags & SQLITE_SHM_UNLOCK)) return th3callDone(&call, 0);
  return th3callDone(&call, pReal->pMethods->xShmLock(pReal, first, count, flags));
}

static void th3layerShmBarrier(sqlite3_file *pFile) {
  TH3_REAL(pFile)->pMethods->xShmBarrier(TH3_REAL(pFile));
}

static int th3layerShmUnmap(sqlite3_file *pFile, int deleteFlag) {
  sqlite3_file *pReal = TH3_REAL(pFile);
  th3call call;
  th3callOnFile(&call, pFile, TH3_SHM_UNMAP, deleteFlag);
  return TH3_RELEASE(&call, pReal->pMethods->xShmUnmap(pReal, deleteFlag));
}

static int th3layerFetch(sqlite3_file *pFile, sqlite3_int64 offset, int n, void **ppOut) {
  sqlite3_file *pReal = TH3_REAL(pFile);
  th3call call;
  th3callOnFile(&call, pFile, TH3_FETCH, 0);
  call.offset = offset;
  call.amount = n;
  *ppOut = 0;
  return TH3_PASS(&call, pReal->pMethods->xFetch(pReal, offset, n, ppOut));
}

static int th3layerUnfetch(sqlite3_file *pFile, sqlite3_int64 offset, void *pPage) {
  return TH3_REAL(pFile)->pMethods->xUnfetch(TH3_REAL(pFile), offset, pPage);
}

static void th3layerAdopt(th3layerFile *f) {
  static const sqlite3_io_methods methods = {3,
                                             th3layerClose,
                                             th3layerRead,
                                             th3layerWrite,
                                             th3layerTruncate,
                                             th3layerSync,
                                             th3layerFileSize,
                                             th3layerLock,
                                             th3layerUnlock,
                                             th3layerCheckReservedLock,
                                             th3layerFileControl,
                                             th3layerSectorSize,
                                             th3layerDeviceCharacteristics,
                                             th3layerShmMap,
                                             th3layerShmLock,
                                             th3layerShmBarrier,
                                             th3layerShmUnmap,
                                             th3layerFetch,
                                             th3layerUnfetch};
  const sqlite3_io_methods *pReal = f->pReal->pMethods;
  f->methods = methods;
  f->methods.iVersion = TH3_MIN(pReal->iVersion, 3);
  if (!pReal->xSectorSize) f->methods.xSectorSize = 0;
  if (pReal->iVersion < 2 || !pReal->xShmMap) f->methods.xShmMap = 0;
  f->base.pMethods = &f->methods;
  th3lock();
  f->pNext = th3layerFiles;
  th3layerFiles = f;
  th3layer.nOpenFile++;
  th3unlock();
}

static int th3layerOpen(sqlite3_vfs *pVfs, const char *zPath, sqlite3_file *pFile, int flags,
                        int *pOutFlags) {
  sqlite3_vfs *pStorage = th3layer.pStorage;
  th3layerFile *f = (th3layerFile *)pFile;
  th3call call;
  int rc;
  (void)pVfs;
  memset(f, 0, sizeof(*f));
  f->zPath = zPath;
  f->openFlags = flags;
  f->pReal =
      (sqlite3_file *)(pStorage == th3ramVfs() && pStorage->szOsFile <= (int)sizeof(f->aSmall)
                           ? (void *)f->aSmall
                           : th3alloc((size_t)pStorage->szOsFile));
  if (!f->pReal) return SQLITE_CANTOPEN;
  th3callOnFile(&call, pFile, TH3_OPEN, 0);
  rc = TH3_PASS(&call, pStorage->xOpen(pStorage, zPath, f->pReal, flags, pOutFlags));
  if (f->pReal->pMethods) {
    th3layerAdopt(f);
  } else {
    th3layerFreeReal(f);
  }
  return rc;
}

static int th3layerDelete(sqlite3_vfs *pVfs, const char *zPath, int syncDirectory) {
  th3call call;
  pVfs = th3layer.pStorage;
  th3callInit(&call, zPath, TH3_DELETE, syncDirectory);
  return TH3_PASS(&call, pVfs->xDelete ? pVfs->xDelete(pVfs, zPath, syncDirectory) : SQLITE_OK);
}

static int th3layerAccess(sqlite3_vfs *pVfs, const char *zPath, int flags, int *pAnswer) {
  th3call call;
  pVfs = th3layer.pStorage;
  th3callInit(&call, zPath, TH3_ACCESS, flags);
  return TH3_PASS(&call, pVfs->xAccess(pVfs, zPath, flags, pAnswer));
}

static int th3layerFullPathname(sqlite3_vfs *pVfs, const char *zFile, int nOut, char *zOut) {
  th3call call;
  pVfs = th3layer.pStorage;
  th3callInit(&call, zFile, TH3_FULL_PATHNAME, 0);
  return TH3_PASS(&call, pVfs->xFullPathname(pVfs, zFile, nOut, zOut));
}

sqlite3_vfs *th3layerVfs(void) {
  static sqlite3_vfs vfs;
  if (!vfs.zName) {
    th3vfsInit(&vfs, "th3-faults", (int)sizeof(th3layerFile));
    vfs.xOpen = th3layerOpen;
    vfs.xDelete = th3layerDelete;
    vfs.xAccess = th3layerAccess;
    vfs.xFullPathname = th3layerFullPathname;
  }
  return &vfs;
}

sqlite3_file *th3layerFindOpen(const char *zPath) {
  const th3layerFile *f = th3layerFiles;
  while (f && !(f->zPath && strcmp(f->zPath, zPath) == 0)) f = f->pNext;
  return f ? f->pReal : 0;
}
