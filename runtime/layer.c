/*
** The fault layer: a pass-through VFS that shows each call to its watchers, who may fail it.
*/
#include "harness.h"

typedef struct th3layerFile {
  sqlite3_file base;
  sqlite3_io_methods methods; /* Has no method that the storage's file lacks */
  sqlite3_file *pReal;        /* Apart, so that szOsFile is known before the storage is */
  const char *zPath;
  int openFlags;
  int nSync;
  struct th3layerFile *pNext;
  th3i64 aSmall[12]; /* Holds pReal for RAM storage, which saves an allocation */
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

static void th3callInit(th3call *pCall, th3method method, const char *zPath, int flags) {
  memset(pCall, 0, sizeof(*pCall));
  pCall->method = method;
  pCall->zPath = zPath;
  pCall->flags = flags;
  /* Worker threads use only temporary files, so this count needs no lock. */
  if (zPath) th3layer.nCall++;
  if (th3layer.xCalling) th3layer.xCalling(th3methodName(method));
  th3platformTick();
}

/* Describe a call on a file. Returns the storage's file. */
static sqlite3_file *th3callOnFile(th3call *pCall, sqlite3_file *pFile, th3method method,
                                   th3i64 offset, int amount, int flags) {
  const th3layerFile *f = (th3layerFile *)pFile;
  th3callInit(pCall, method, f->zPath, flags);
  pCall->openFlags = f->openFlags;
  pCall->nSync = f->nSync;
  pCall->offset = offset;
  pCall->amount = amount;
  return f->pReal;
}

static int th3callDone(th3call *pCall, int rc) {
  pCall->isDone = 1;
  pCall->rc = rc;
  (void)th3layerShow(pCall);
  return rc;
}

/* Make the storage's call unless a watcher fails it. */
#define TH3_PASS(pCall, storageCall)                                                               \
  th3callDone(pCall, ((pCall)->rc = th3layerShow(pCall)) != SQLITE_OK ? (pCall)->rc : (storageCall))

/* Most calls have nobody to see them, and need not be described. That speed costs code. */
#if defined(__OPTIMIZE_SIZE__) || defined(TH3_TICK)
#define TH3_RETURN_IF_UNSEEN(storageCall) ((void)0)
#else
#define TH3_RETURN_IF_UNSEEN(storageCall)                                                          \
  do {                                                                                             \
    pReal = ((th3layerFile *)pFile)->pReal;                                                        \
    if (!th3watchedSlots && !th3layer.xCalling && ((th3layerFile *)pFile)->zPath) {                \
      th3layer.nCall++;                                                                            \
      return storageCall;                                                                          \
    }                                                                                              \
  } while (0)
#endif

/* For a call that must reach the storage even when a watcher fails it. */
static int th3callReleased(th3call *pCall, int rcWatcher, int rcStorage) {
  return th3callDone(pCall, rcWatcher != SQLITE_OK ? rcWatcher : rcStorage);
}

static void th3layerFreeReal(th3layerFile *f) {
  if ((void *)f->pReal != f->aSmall) th3free(f->pReal);
}

static int th3layerClose(sqlite3_file *pFile) {
  th3layerFile *f = (th3layerFile *)pFile, **ppFile = &th3layerFiles;
  th3call call;
  sqlite3_file *pReal = th3callOnFile(&call, pFile, TH3_CLOSE, 0, 0, 0);
  int rcWatcher = th3layerShow(&call), rc = pReal->pMethods->xClose(pReal);
  th3layerFreeReal(f);
  th3lock();
  while (*ppFile != f) ppFile = &(*ppFile)->pNext;
  *ppFile = f->pNext;
  th3layer.nOpenFile--;
  th3unlock();
  return th3callReleased(&call, rcWatcher, rc);
}

static int th3layerRead(sqlite3_file *pFile, void *pOut, int n, sqlite3_int64 offset) {
  th3call call;
  sqlite3_file *pReal;
  TH3_RETURN_IF_UNSEEN(pReal->pMethods->xRead(pReal, pOut, n, offset));
  pReal = th3callOnFile(&call, pFile, TH3_READ, offset, n, 0);
  return TH3_PASS(&call, pReal->pMethods->xRead(pReal, pOut, n, offset));
}

static int th3layerWrite(sqlite3_file *pFile, const void *pIn, int n, sqlite3_int64 offset) {
  th3call call;
  sqlite3_file *pReal;
  int rc;
  TH3_RETURN_IF_UNSEEN(pReal->pMethods->xWrite(pReal, pIn, n, offset));
  pReal = th3callOnFile(&call, pFile, TH3_WRITE, offset, n, 0);
  call.pData = pIn;
  rc = th3layerShow(&call);
  if (rc == SQLITE_OK) {
    rc = pReal->pMethods->xWrite(pReal, pIn, n, offset);
  } else if (call.nWritten > 0) {
    pReal->pMethods->xWrite(pReal, pIn, TH3_MIN(n, call.nWritten), offset);
  }
  return th3callDone(&call, rc);
}

static int th3layerTruncate(sqlite3_file *pFile, sqlite3_int64 nByte) {
  th3call call;
  sqlite3_file *pReal = th3callOnFile(&call, pFile, TH3_TRUNCATE, nByte, 0, 0);
  return TH3_PASS(&call, pReal->pMethods->xTruncate(pReal, nByte));
}

static int th3layerSync(sqlite3_file *pFile, int flags) {
  th3call call;
  sqlite3_file *pReal;
  int nSync = ((th3layerFile *)pFile)->nSync++;
  /* Replay repeats each sync thousands of times, and in the unix VFS one changes nothing we can see. */
  if (th3self.mode == TH3_MODE_REPLAY && !th3watchedSlots &&
      strcmp(th3layer.pStorage->zName, "unix") == 0) {
    return SQLITE_OK;
  }
  TH3_RETURN_IF_UNSEEN(pReal->pMethods->xSync(pReal, flags));
  pReal = th3callOnFile(&call, pFile, TH3_SYNC, 0, 0, flags);
  call.nSync = nSync;
  return TH3_PASS(&call, pReal->pMethods->xSync(pReal, flags));
}

static int th3layerFileSize(sqlite3_file *pFile, sqlite3_int64 *pnByte) {
  th3call call;
  sqlite3_file *pReal;
  TH3_RETURN_IF_UNSEEN(pReal->pMethods->xFileSize(pReal, pnByte));
  pReal = th3callOnFile(&call, pFile, TH3_FILE_SIZE, 0, 0, 0);
  return TH3_PASS(&call, pReal->pMethods->xFileSize(pReal, pnByte));
}

static int th3layerLock(sqlite3_file *pFile, int lock) {
  th3call call;
  sqlite3_file *pReal;
  TH3_RETURN_IF_UNSEEN(pReal->pMethods->xLock(pReal, lock));
  pReal = th3callOnFile(&call, pFile, TH3_LOCK, 0, 0, lock);
  return TH3_PASS(&call, pReal->pMethods->xLock(pReal, lock));
}

static int th3layerUnlock(sqlite3_file *pFile, int lock) {
  th3call call;
  sqlite3_file *pReal;
  int rc;
  TH3_RETURN_IF_UNSEEN(pReal->pMethods->xUnlock(pReal, lock));
  pReal = th3callOnFile(&call, pFile, TH3_UNLOCK, 0, 0, lock);
  rc = th3layerShow(&call);
  return th3callReleased(&call, rc, pReal->pMethods->xUnlock(pReal, lock));
}

static int th3layerCheckReservedLock(sqlite3_file *pFile, int *pIsHeld) {
  th3call call;
  sqlite3_file *pReal = th3callOnFile(&call, pFile, TH3_CHECK_RESERVED_LOCK, 0, 0, 0);
  return TH3_PASS(&call, pReal->pMethods->xCheckReservedLock(pReal, pIsHeld));
}

static int th3layerFileControl(sqlite3_file *pFile, int op, void *pArg) {
  th3call call;
  sqlite3_file *pReal;
  TH3_RETURN_IF_UNSEEN(pReal->pMethods->xFileControl(pReal, op, pArg));
  pReal = th3callOnFile(&call, pFile, TH3_FILE_CONTROL, 0, 0, op);
  return TH3_PASS(&call, pReal->pMethods->xFileControl(pReal, op, pArg));
}

static int th3layerSectorSize(sqlite3_file *pFile) {
  sqlite3_file *pReal = ((th3layerFile *)pFile)->pReal;
  return pReal->pMethods->xSectorSize(pReal);
}

static int th3layerDeviceCharacteristics(sqlite3_file *pFile) {
  sqlite3_file *pReal = ((th3layerFile *)pFile)->pReal;
  return pReal->pMethods->xDeviceCharacteristics(pReal);
}

static int th3layerShmMap(sqlite3_file *pFile, int iRegion, int size, int extend,
                          void volatile **ppOut) {
  th3call call;
  sqlite3_file *pReal = th3callOnFile(&call, pFile, TH3_SHM_MAP, iRegion, size, extend);
  *ppOut = 0;
  return TH3_PASS(&call, pReal->pMethods->xShmMap(pReal, iRegion, size, extend, ppOut));
}

static int th3layerShmLock(sqlite3_file *pFile, int first, int count, int flags) {
  th3call call;
  sqlite3_file *pReal = th3callOnFile(&call, pFile, TH3_SHM_LOCK, first, count, flags);
  int rc = th3layerShow(&call);
  if (rc != SQLITE_OK && !(flags & SQLITE_SHM_UNLOCK)) return th3callDone(&call, rc);
  return th3callReleased(&call, rc, pReal->pMethods->xShmLock(pReal, first, count, flags));
}

static void th3layerShmBarrier(sqlite3_file *pFile) {
  sqlite3_file *pReal = ((th3layerFile *)pFile)->pReal;
  pReal->pMethods->xShmBarrier(pReal);
}

static int th3layerShmUnmap(sqlite3_file *pFile, int deleteFlag) {
  th3call call;
  sqlite3_file *pReal = th3callOnFile(&call, pFile, TH3_SHM_UNMAP, 0, 0, deleteFlag);
  int rc = th3layerShow(&call);
  return th3callReleased(&call, rc, pReal->pMethods->xShmUnmap(pReal, deleteFlag));
}

static int th3layerFetch(sqlite3_file *pFile, sqlite3_int64 offset, int n, void **ppOut) {
  th3call call;
  sqlite3_file *pReal = th3callOnFile(&call, pFile, TH3_FETCH, offset, n, 0);
  *ppOut = 0;
  return TH3_PASS(&call, pReal->pMethods->xFetch(pReal, offset, n, ppOut));
}

static int th3layerUnfetch(sqlite3_file *pFile, sqlite3_int64 offset, void *pPage) {
  sqlite3_file *pReal = ((th3layerFile *)pFile)->pReal;
  return pReal->pMethods->xUnfetch(pReal, offset, pPage);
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
  th3callOnFile(&call, pFile, TH3_OPEN, 0, 0, 0);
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
  th3callInit(&call, TH3_DELETE, zPath, syncDirectory);
  return TH3_PASS(&call, pVfs->xDelete ? pVfs->xDelete(pVfs, zPath, syncDirectory) : SQLITE_OK);
}

static int th3layerAccess(sqlite3_vfs *pVfs, const char *zPath, int flags, int *pAnswer) {
  th3call call;
  pVfs = th3layer.pStorage;
  th3callInit(&call, TH3_ACCESS, zPath, flags);
  return TH3_PASS(&call, pVfs->xAccess(pVfs, zPath, flags, pAnswer));
}

static int th3layerFullPathname(sqlite3_vfs *pVfs, const char *zFile, int nOut, char *zOut) {
  th3call call;
  pVfs = th3layer.pStorage;
  th3callInit(&call, TH3_FULL_PATHNAME, zFile, 0);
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
