/*
** The RAM file system: a VFS with locks, shared memory, memory mapping and temporary files.
**
** Names are kept apart from files, so a deleted file lives on for the handles that have it open.
** SQLite's worker threads touch only temporary files, each from one thread at a time, so nothing
** here takes a lock. A module whose own threads share a file needs other storage.
*/
#include "storage.h"

typedef struct th3ramFile th3ramFile;

typedef struct th3node {
  char *zPath; /* Null once deleted, and for a temporary file */
  th3image image;
  th3buffer regions; /* Pointers to the shared memory */
  th3ramFile *pHandles;
  struct th3node *pNext;
} th3node;

struct th3ramFile {
  sqlite3_file base;
  th3node *pNode;
  th3ramFile *pNext; /* Another handle on the same node */
  int openFlags;
  int lock;
  int holdsReserved; /* Rolling back a hot journal goes to EXCLUSIVE without it */
  int usesShm;
  unsigned shmShared, shmExclusive; /* A bit for each shared-memory lock held */
  int persistWal;
  th3i64 mmapLimit;
};

static struct {
  th3node *pNodes; /* The files that have names */
  th3node *pSpare; /* The last one deleted, emptied: a journal comes back with each transaction */
  int sectorSize;
  int device;
} th3ram = {0, 0, 512, 0};

/* SQLite may read this far past a mapped page of a corrupt database. */
#define TH3_FETCH_SLACK 256

static th3node *th3nodeFind(const char *zPath) {
  th3node *pNode = th3ram.pNodes;
  while (pNode && strcmp(pNode->zPath, zPath) != 0) pNode = pNode->pNext;
  return pNode;
}

static void th3nodeFree(th3node *pNode) {
  if (!pNode) return;
  th3free(pNode->zPath);
  th3imageFree(&pNode->image);
  th3free(pNode);
}

static th3node *th3nodeCreate(const char *zPath) {
  th3node *pNode = zPath ? th3ram.pSpare : 0;
  if (pNode && strcmp(pNode->zPath, zPath) == 0) {
    th3ram.pSpare = 0;
  } else {
    pNode = (th3node *)th3alloc(sizeof(th3node));
    if (!pNode || !zPath) return pNode;
    pNode->zPath = th3strdup(zPath);
    if (!pNode->zPath) {
      th3nodeFree(pNode);
      return 0;
    }
  }
  pNode->pNext = th3ram.pNodes;
  return th3ram.pNodes = pNode;
}

static void th3nodeUnlink(th3node *pNode) {
  th3node **ppNode = &th3ram.pNodes;
  while (*ppNode != pNode) ppNode = &(*ppNode)->pNext;
  *ppNode = pNode->pNext;
  if (pNode->pHandles) {
    th3free(pNode->zPath);
    pNode->zPath = 0;
  } else {
    th3imageResize(&pNode->image, 0);
    th3nodeFree(th3ram.pSpare);
    th3ram.pSpare = pNode;
  }
}

static int th3ramRead(sqlite3_file *pFile, void *pOut, int n, sqlite3_int64 offset) {
  const th3image *pImage = &((th3ramFile *)pFile)->pNode->image;
  if (offset < 0) return SQLITE_IOERR_READ;
  th3imageRead(pImage, offset, pOut, n);
  return offset + n > pImage->nByte ? SQLITE_IOERR_SHORT_READ : SQLITE_OK;
}

static int th3ramWrite(sqlite3_file *pFile, const void *pIn, int n, sqlite3_int64 offset) {
  th3ramFile *f = (th3ramFile *)pFile;
  if (offset < 0 || (f->openFlags & SQLITE_OPEN_READONLY)) return SQLITE_IOERR_WRITE;
  return th3imageWrite(&f->pNode->image, offset, pIn, n) ? SQLITE_OK : SQLITE_FULL;
}

static int th3ramTruncate(sqlite3_file *pFile, sqlite3_int64 nByte) {
  th3ramFile *f = (th3ramFile *)pFile;
  if (nByte < 0 || (f->openFlags & SQLITE_OPEN_READONLY)) return SQLITE_IOERR_TRUNCATE;
  return th3imageResize(&f->pNode->image, nByte) ? SQLITE_OK : SQLITE_FULL;
}

static int th3ramSync(sqlite3_file *pFile, int flags) {
  (void)pFile;
  (void)flags;
  return SQLITE_OK;
}

static int th3ramFileSize(sqlite3_file *pFile, sqlite3_int64 *pnByte) {
  *pnByte = ((th3ramFile *)pFile)->pNode->image.nByte;
  return SQLITE_OK;
}

static int th3ramLock(sqlite3_file *pFile, int lock) {
  th3ramFile *f = (th3ramFile *)pFile;
  const th3ramFile *pOther;
  int highest = SQLITE_LOCK_NONE;
  if (f->lock >= lock) return SQLITE_OK;
  for (pOther = f->pNode->pHandles; pOther; pOther = pOther->pNext) {
    if (pOther != f) highest = TH3_MAX(highest, pOther->lock);
  }
  if (highest >= (lock == SQLITE_LOCK_SHARED ? SQLITE_LOCK_PENDING : SQLITE_LOCK_RESERVED)) {
    return SQLITE_BUSY;
  }
  if (lock == SQLITE_LOCK_EXCLUSIVE && highest == SQLITE_LOCK_SHARED) {
    /* A writer that waits for readers keeps new ones out. */
    if (f->holdsReserved) f->lock = SQLITE_LOCK_PENDING;
    return SQLITE_BUSY;
  }
  if (lock == SQLITE_LOCK_RESERVED) f->holdsReserved = 1;
  f->lock = lock;
  return SQLITE_OK;
}

static int th3ramUnlock(sqlite3_file *pFile, int lock) {
  th3ramFile *f = (th3ramFile *)pFile;
  f->lock = TH3_MIN(f->lock, lock);
  f->holdsReserved = 0;
  return SQLITE_OK;
}

static int th3ramCheckReservedLock(sqlite3_file *pFile, int *pIsHeld) {
  const th3ramFile *f = ((th3ramFile *)pFile)->pNode->pHandles;
  while (f && f->lock < SQLITE_LOCK_RESERVED) f = f->pNext;
  *pIsHeld = f != 0;
  return SQLITE_OK;
}

static int th3ramFileControl(sqlite3_file *pFile, int op, void *pArg) {
  th3ramFile *f = (th3ramFile *)pFile;
  switch (op) {
  case SQLITE_FCNTL_LOCKSTATE: *(int *)pArg = f->lock; break;
  case SQLITE_FCNTL_HAS_MOVED: *(int *)pArg = f->pNode->zPath == 0; break;
  case SQLITE_FCNTL_VFSNAME: *(char **)pArg = sqlite3_mprintf("%s", th3ramVfs()->zName); break;
  case SQLITE_FCNTL_PERSIST_WAL:
    if (*(int *)pArg >= 0) f->persistWal = *(int *)pArg != 0;
    *(int *)pArg = f->persistWal;
    break;
  case SQLITE_FCNTL_MMAP_SIZE: {
    th3i64 limit = *(th3i64 *)pArg;
    *(th3i64 *)pArg = f->mmapLimit;
    if (limit >= 0) f->mmapLimit = limit;
    break;
  }
  default: return SQLITE_NOTFOUND;
  }
  return SQLITE_OK;
}

static int th3ramSectorSize(sqlite3_file *pFile) {
  (void)pFile;
  return th3ram.sectorSize;
}

static int th3ramDeviceCharacteristics(sqlite3_file *pFile) {
  (void)pFile;
  return th3ram.device;
}

static int th3ramShmMap(sqlite3_file *pFile, int iRegion, int size, int extend,
                        void volatile **ppOut) {
  th3ramFile *f = (th3ramFile *)pFile;
  th3buffer *pRegions = &f->pNode->regions;
  f->usesShm = 1;
  *ppOut = 0;
  while (TH3_LENGTH(pRegions, void *) <= iRegion) {
    void *pRegion;
    if (!extend) return SQLITE_OK;
    pRegion = th3alloc((size_t)size);
    if (!pRegion || !th3bufferGrow(pRegions, (int)sizeof(void *))) {
      th3free(pRegion);
      return SQLITE_IOERR_SHMSIZE;
    }
    TH3_ITEMS(pRegions, void *)[TH3_LENGTH(pRegions, void *) - 1] = pRegion;
  }
  *ppOut = TH3_ITEMS(pRegions, void *)[iRegion];
  return SQLITE_OK;
}

static int th3ramShmLock(sqlite3_file *pFile, int first, int count, int flags) {
  th3ramFile *f = (th3ramFile *)pFile;
  const th3ramFile *pOther;
  unsigned mask = ((1u << count) - 1) << first;
  int isShared = (flags & SQLITE_SHM_SHARED) != 0;
  if (flags & SQLITE_SHM_UNLOCK) {
    f->shmShared &= ~mask;
    f->shmExclusive &= ~mask;
    return SQLITE_OK;
  }
  for (pOther = f->pNode->pHandles; pOther; pOther = pOther->pNext) {
    unsigned conflicts = pOther->shmExclusive | (isShared ? 0 : pOther->shmShared);
    if (pOther != f && (conflicts & mask)) return SQLITE_BUSY;
  }
  *(isShared ? &f->shmShared : &f->shmExclusive) |= mask;
  return SQLITE_OK;
}

static void th3ramShmBarrier(sqlite3_file *pFile) {
  (void)pFile;
  th3lock();
  th3unlock();
}

/* Shared memory goes with its last user: the next one rebuilds it, as on any real system. */
static int th3ramShmUnmap(sqlite3_file *pFile, int deleteFlag) {
  th3ramFile *f = (th3ramFile *)pFile;
  const th3ramFile *pUser = f->pNode->pHandles;
  (void)deleteFlag;
  f->usesShm = 0;
  f->shmShared = f->shmExclusive = 0;
  while (pUser && !pUser->usesShm) pUser = pUser->pNext;
  if (pUser) return SQLITE_OK;
  th3bufferFreeWithItems(&f->pNode->regions);
  return SQLITE_OK;
}

/* A mapped page is a copy, as pages need not lie in one block. SQLite never writes through it. */
static int th3ramFetch(sqlite3_file *pFile, sqlite3_int64 offset, int n, void **ppOut) {
  const th3ramFile *f = (th3ramFile *)pFile;
  *ppOut = 0;
  if (offset + n > TH3_MIN(f->mmapLimit, f->pNode->image.nByte)) return SQLITE_OK;
  *ppOut = th3realloc(0, (size_t)n + TH3_FETCH_SLACK);
  if (*ppOut) th3imageRead(&f->pNode->image, offset, *ppOut, n + TH3_FETCH_SLACK);
  return SQLITE_OK;
}

static int th3ramUnfetch(sqlite3_file *pFile, sqlite3_int64 offset, void *pPage) {
  (void)pFile;
  (void)offset;
  th3free(pPage);
  return SQLITE_OK;
}

static int th3ramClose(sqlite3_file *pFile) {
  th3ramFile *f = (th3ramFile *)pFile;
  th3ramFile **ppHandle = &f->pNode->pHandles;
  if (f->usesShm) th3ramShmUnmap(pFile, 0);
  while (*ppHandle != f) ppHandle = &(*ppHandle)->pNext;
  *ppHandle = f->pNext;
  if ((f->openFlags & SQLITE_OPEN_DELETEONCLOSE) && f->pNode->zPath) {
    th3nodeUnlink(f->pNode);
  } else if (!f->pNode->zPath && !f->pNode->pHandles) {
    th3nodeFree(f->pNode);
  }
  return SQLITE_OK;
}

static int th3ramOpen(sqlite3_vfs *pVfs, const char *zPath, sqlite3_file *pFile, int flags,
                      int *pOutFlags) {
  static const sqlite3_io_methods methods = {3,
                                             th3ramClose,
                                             th3ramRead,
                                             th3ramWrite,
                                             th3ramTruncate,
                                             th3ramSync,
                                             th3ramFileSize,
                                             th3ramLock,
                                             th3ramUnlock,
                                             th3ramCheckReservedLock,
                                             th3ramFileControl,
                                             th3ramSectorSize,
                                             th3ramDeviceCharacteristics,
                                             th3ramShmMap,
                                             th3ramShmLock,
                                             th3ramShmBarrier,
                                             th3ramShmUnmap,
                                             th3ramFetch,
                                             th3ramUnfetch};
  th3ramFile *f = (th3ramFile *)pFile;
  th3node *pNode = zPath ? th3nodeFind(zPath) : 0;
  (void)pVfs;
  memset(f, 0, sizeof(*f));
  if (pNode && (flags & SQLITE_OPEN_EXCLUSIVE)) return SQLITE_CANTOPEN;
  if (!pNode && (flags & SQLITE_OPEN_CREATE)) pNode = th3nodeCreate(zPath);
  if (!pNode) return SQLITE_CANTOPEN;
  f->base.pMethods = &methods;
  f->openFlags = flags;
  f->pNode = pNode;
  f->pNext = pNode->pHandles;
  pNode->pHandles = f;
  if (pOutFlags) *pOutFlags = flags;
  return SQLITE_OK;
}

static int th3ramDelete(sqlite3_vfs *pVfs, const char *zPath, int syncDirectory) {
  th3node *pNode = th3nodeFind(zPath);
  (void)pVfs;
  (void)syncDirectory;
  if (!pNode) return SQLITE_IOERR_DELETE_NOENT;
  th3nodeUnlink(pNode);
  return SQLITE_OK;
}

/* As for the unix VFS, an empty file does not "exist". */
static int th3ramAccess(sqlite3_vfs *pVfs, const char *zPath, int flags, int *pAnswer) {
  const th3node *pNode = th3nodeFind(zPath);
  (void)pVfs;
  *pAnswer = pNode && (flags != SQLITE_ACCESS_EXISTS || pNode->image.nByte > 0);
  return SQLITE_OK;
}

static int th3ramFullPathname(sqlite3_vfs *pVfs, const char *zFile, int nOut, char *zOut) {
  size_t n = strlen(zFile);
  (void)pVfs;
  if (n >= (size_t)nOut) return SQLITE_CANTOPEN;
  memcpy(zOut, zFile, n + 1);
  return SQLITE_OK;
}

sqlite3_vfs *th3ramVfs(void) {
  static sqlite3_vfs vfs;
  if (!vfs.zName) {
    th3vfsInit(&vfs, "th3-ram", (int)sizeof(th3ramFile));
    vfs.xOpen = th3ramOpen;
    vfs.xDelete = th3ramDelete;
    vfs.xAccess = th3ramAccess;
    vfs.xFullPathname = th3ramFullPathname;
  }
  return &vfs;
}

void th3ramSetDevice(int sectorSize, int device) {
  th3ram.sectorSize = sectorSize;
  th3ram.device = device;
}

th3image *th3ramImage(const char *zPath) {
  th3node *pNode = th3nodeFind(zPath);
  if (!pNode) pNode = th3nodeCreate(zPath);
  return pNode ? &pNode->image : 0;
}

void th3ramEach(void (*xVisit)(void *pArg, const char *zPath, const th3image *pImage), void *pArg) {
  const th3node *pNode;
  for (pNode = th3ram.pNodes; pNode; pNode = pNode->pNext) {
    xVisit(pArg, pNode->zPath, &pNode->image);
  }
}

void th3ramDeleteAll(void) {
  while (th3ram.pNodes) th3nodeUnlink(th3ram.pNodes);
  th3nodeFree(th3ram.pSpare);
  th3ram.pSpare = 0;
}

#if defined(SQLITE_OS_OTHER) && SQLITE_OS_OTHER && defined(__GNUC__)
/* SQLite cannot start without a VFS. A port's own definitions take the place of these. */
__attribute__((weak)) int sqlite3_os_init(void) { return sqlite3_vfs_register(th3ramVfs(), 1); }
__attribute__((weak)) int sqlite3_os_end(void) { return SQLITE_OK; }
#endif
