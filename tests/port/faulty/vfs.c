/*
** "disk": a VFS on POSIX files for one process, with locks and shared memory in its heap.
*/
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#include "defect.h"

/* A write that waits in RAM for a sync, as in a flash file system. */
typedef struct Pending {
  struct Pending *pNext;
  sqlite3_int64 offset;
  int n;
  char a[1];
} Pending;

typedef struct File {
  sqlite3_file base;
  struct File *pNext;
  int fd, lock, usesShm;
  ino_t inode;
  unsigned shared, exclusive;
  char *aRegion[8];
  Pending *pPending;
  sqlite3_int64 staleSize;
} File;

static File *diskFiles;

#define EACH_OTHER(g, f)                                                                           \
  for (g = diskFiles; g; g = g->pNext)                                                             \
    if (g != f && (g->inode == f->inode || defect("lock-is-global")))

static int isBuffered(void) { return defect("buffers-until-sync") || defect("sync-does-nothing"); }

static void flush(File *f) {
  while (f->pPending) {
    Pending *p = f->pPending;
    if (pwrite(f->fd, p->a, (size_t)p->n, p->offset) != p->n) abort();
    f->pPending = p->pNext;
    free(p);
  }
}

static sqlite3_int64 sizeOf(File *f) {
  struct stat status;
  sqlite3_int64 size = fstat(f->fd, &status) == 0 ? status.st_size : 0;
  Pending *p;
  for (p = f->pPending; p; p = p->pNext) {
    if (p->offset + p->n > size) size = p->offset + p->n;
  }
  return size;
}

static sqlite3_int64 cut(sqlite3_int64 offset) {
  if (defect("offset-31-bits")) return offset & 0x7fffffff;
  return defect("offset-32-bits") ? offset & 0xffffffff : offset;
}

static int diskRead(sqlite3_file *pFile, void *pOut, int n, sqlite3_int64 offset) {
  File *f = (File *)pFile;
  sqlite3_int64 nLeft = sizeOf(f) - cut(offset), i;
  int nGot = nLeft < 0 ? 0 : nLeft < n ? (int)nLeft : n;
  char *a = pOut;
  Pending *p;
  if (defect("read-crashes")) abort();
  while (defect("read-hangs")) pause();
  if (defect("read-needs-alignment") && offset % 4) return SQLITE_IOERR_READ;
  if (defect("read-grows") && nGot < n && ftruncate(f->fd, offset + n)) return SQLITE_IOERR_READ;
  memset(a, 0, (size_t)nGot);
  if (pread(f->fd, a, (size_t)nGot, cut(offset)) < 0) return SQLITE_IOERR_READ;
  for (p = f->pPending; p; p = p->pNext) {
    for (i = p->offset > offset ? p->offset : offset; i < p->offset + p->n && i < offset + n; i++) {
      a[i - offset] = p->a[i - p->offset];
    }
  }
  if (nGot == n) return SQLITE_OK;
  if (defect("short-read-zeroes-all")) memset(a, 0, (size_t)n);
  if (defect("short-read-zeroes-front")) {
    memset(a, 0, (size_t)(n - nGot));
  } else if (!defect("short-read-not-zeroed")) {
    memset(a + nGot, 0, (size_t)(n - nGot));
  }
  if (defect("short-read-is-ok")) return SQLITE_OK;
  return defect("short-read-is-error") ? SQLITE_IOERR_READ : SQLITE_IOERR_SHORT_READ;
}

static int diskWrite(sqlite3_file *pFile, const void *pIn, int n, sqlite3_int64 offset) {
  File *f = (File *)pFile;
  sqlite3_int64 size = sizeOf(f);
  if (isBuffered()) {
    Pending **pp = &f->pPending;
    while (*pp) pp = &(*pp)->pNext;
    *pp = calloc(1, sizeof(Pending) + (size_t)n);
    (*pp)->offset = offset;
    (*pp)->n = n;
    memcpy((*pp)->a, pIn, (size_t)n);
    return SQLITE_OK;
  }
  if (defect("write-needs-even-size") && n % 2) return SQLITE_IOERR_WRITE;
  if (defect("write-16-bit-length")) n &= 0xffff;
  if (offset > size && defect("write-past-end-fails")) return SQLITE_IOERR_WRITE;
  if (offset > size && defect("write-past-end-appends")) offset = size;
  if (offset > size && defect("junk-in-hole") && pwrite(f->fd, "\377", 1, size) != 1) abort();
  if (!defect("size-is-stale") || offset + n > f->staleSize) f->staleSize = offset + n;
  return pwrite(f->fd, pIn, (size_t)n, cut(offset)) == n ? SQLITE_OK : SQLITE_IOERR_WRITE;
}

static int diskTruncate(sqlite3_file *pFile, sqlite3_int64 size) {
  flush((File *)pFile);
  if (defect("truncate-does-nothing")) return SQLITE_OK;
  if (defect("truncate-rounds-up")) size = (size + 511) / 512 * 512;
  return ftruncate(((File *)pFile)->fd, size) ? SQLITE_IOERR_TRUNCATE : SQLITE_OK;
}

/* The tests cut the power by killing the process, so the kernel's cache counts as the medium. */
static int diskSync(sqlite3_file *pFile, int flags) {
  File *f = (File *)pFile;
  (void)flags;
  if (!defect("sync-does-nothing")) flush(f);
  if (defect("sync-pads") && ftruncate(f->fd, (sizeOf(f) + 511) / 512 * 512)) abort();
  return SQLITE_OK;
}

static int diskFileSize(sqlite3_file *pFile, sqlite3_int64 *pSize) {
  File *f = (File *)pFile;
  *pSize = defect("size-is-stale") || defect("size-is-position") ? f->staleSize : sizeOf(f);
  if (defect("size-32-bits")) *pSize &= 0xffffffff;
  return SQLITE_OK;
}

static int diskLock(sqlite3_file *pFile, int level) {
  File *f = (File *)pFile, *g;
  if (f->lock >= level || defect("no-locks")) return SQLITE_OK;
  EACH_OTHER(g, f) {
    if (g->lock == SQLITE_LOCK_EXCLUSIVE || (g->lock && defect("readers-exclude"))) {
      return SQLITE_BUSY;
    }
    if (level > SQLITE_LOCK_SHARED && g->lock > SQLITE_LOCK_SHARED && !defect("two-writers")) {
      return SQLITE_BUSY;
    }
    if (level == SQLITE_LOCK_EXCLUSIVE && g->lock && !defect("writer-ignores-readers")) {
      return SQLITE_BUSY;
    }
  }
  f->lock = level;
  return SQLITE_OK;
}

static int diskUnlock(sqlite3_file *pFile, int level) {
  File *f = (File *)pFile;
  if (defect("unlock-drops-all")) level = SQLITE_LOCK_NONE;
  if (f->lock > level && !defect("unlock-does-nothing")) f->lock = level;
  return SQLITE_OK;
}

static int diskCheckReservedLock(sqlite3_file *pFile, int *pIsHeld) {
  File *f = (File *)pFile, *g;
  if (defect("reserved-unset")) return SQLITE_OK;
  *pIsHeld = f->lock > SQLITE_LOCK_SHARED || defect("reserved-always");
  EACH_OTHER(g, f) *pIsHeld |= g->lock > SQLITE_LOCK_SHARED && !defect("reserved-never");
  return SQLITE_OK;
}

static int diskFileControl(sqlite3_file *pFile, int op, void *pArg) {
  (void)pFile, (void)op, (void)pArg;
  return defect("control-is-ok") ? SQLITE_OK : SQLITE_NOTFOUND;
}

static int diskSectorSize(sqlite3_file *pFile) {
  (void)pFile;
  return defect("sector-528") ? 528 : 512;
}

static int diskDeviceCharacteristics(sqlite3_file *pFile) {
  (void)pFile;
  if (defect("claims-immutable")) return SQLITE_IOCAP_IMMUTABLE;
  if (defect("claims-batch")) return SQLITE_IOCAP_BATCH_ATOMIC;
  return defect("claims-undeletable") ? SQLITE_IOCAP_UNDELETABLE_WHEN_OPEN : 0;
}

static int diskShmMap(sqlite3_file *pFile, int i, int size, int extend, void volatile **pp) {
  File *f = (File *)pFile, *g;
  f->usesShm = 1;
  *pp = 0;
  if (defect("shm-is-null")) return SQLITE_OK;
  if (defect("shm-one-region")) i = 0;
  if (!defect("shm-is-private")) {
    EACH_OTHER(g, f) if (g->aRegion[i]) f->aRegion[i] = g->aRegion[i];
  }
  if (!f->aRegion[i] && (extend || defect("shm-is-private"))) f->aRegion[i] = calloc(1, size);
  *pp = f->aRegion[i];
  return SQLITE_OK;
}

static int diskShmLock(sqlite3_file *pFile, int first, int count, int flags) {
  File *f = (File *)pFile, *g;
  unsigned mask = ((1u << count) - 1) << first;
  if (flags & SQLITE_SHM_UNLOCK) {
    f->shared &= ~mask;
    f->exclusive &= ~mask;
    return SQLITE_OK;
  }
  EACH_OTHER(g, f) {
    unsigned taken = g->exclusive | (flags & SQLITE_SHM_EXCLUSIVE ? g->shared : 0);
    if ((taken & mask) && !defect("shm-has-no-locks")) return SQLITE_BUSY;
  }
  *(flags & SQLITE_SHM_EXCLUSIVE ? &f->exclusive : &f->shared) |= mask;
  return SQLITE_OK;
}

static void diskShmBarrier(sqlite3_file *pFile) { (void)pFile; }

static int diskShmUnmap(sqlite3_file *pFile, int deleteFlag) {
  File *f = (File *)pFile, *g;
  int i;
  (void)deleteFlag;
  for (i = 0; i < 8; i++) {
    EACH_OTHER(g, f) {
      if (f->aRegion[i] && g->usesShm && !defect("shm-is-private")) g->aRegion[i] = f->aRegion[i];
    }
    EACH_OTHER(g, f) if (g->aRegion[i] == f->aRegion[i]) f->aRegion[i] = 0;
    free(f->aRegion[i]);
    f->aRegion[i] = 0;
  }
  f->usesShm = 0;
  f->shared = f->exclusive = 0;
  return SQLITE_OK;
}

static int diskClose(sqlite3_file *pFile) {
  File *f = (File *)pFile, **pp = &diskFiles;
  flush(f);
  while (*pp != f) pp = &(*pp)->pNext;
  *pp = f->pNext;
  if (defect("close-leaks")) return SQLITE_OK;
  return close(f->fd) ? SQLITE_IOERR_CLOSE : SQLITE_OK;
}

static sqlite3_io_methods diskMethods = {2,
                                         diskClose,
                                         diskRead,
                                         diskWrite,
                                         diskTruncate,
                                         diskSync,
                                         diskFileSize,
                                         diskLock,
                                         diskUnlock,
                                         diskCheckReservedLock,
                                         diskFileControl,
                                         diskSectorSize,
                                         diskDeviceCharacteristics,
                                         diskShmMap,
                                         diskShmLock,
                                         diskShmBarrier,
                                         diskShmUnmap,
                                         0,
                                         0};

/* Another name stands for a table in RAM that is looked up by name. */
static const char *hidden(const char *zPath) {
  static char zHidden[300];
  if (!zPath || !strstr(zPath, "-journal") || !defect("journal-in-ram-by-name")) return zPath;
  snprintf(zHidden, sizeof(zHidden), "%s.ram", zPath);
  return zHidden;
}

static int diskOpen(sqlite3_vfs *pVfs, const char *zPath, sqlite3_file *pFile, int flags,
                    int *pOutFlags) {
  File *f = (File *)pFile;
  char zTemporary[] = "diskXXXXXX";
  int fd, mode = flags & SQLITE_OPEN_READWRITE ? O_RDWR : O_RDONLY;
  struct stat status;
  (void)pVfs;
  if (!defect("methods-unset-on-failure")) pFile->pMethods = 0;
  if (!zPath && defect("null-name-fails")) return SQLITE_CANTOPEN;
  if (!zPath && defect("null-name-crashes")) abort();
  if ((flags & SQLITE_OPEN_MAIN_JOURNAL) && defect("journal-in-ram")) zPath = 0;
  if ((flags & SQLITE_OPEN_CREATE) || defect("open-always-creates")) mode |= O_CREAT;
  if ((flags & SQLITE_OPEN_CREATE) && defect("open-truncates")) mode |= O_TRUNC;
  if (defect("open-appends")) mode |= O_APPEND;
  fd = zPath ? open(hidden(zPath), mode, 0600) : mkstemp(zTemporary);
  if (fd < 0 || fstat(fd, &status)) return SQLITE_CANTOPEN;
  if (!zPath) unlink(zTemporary);
  memset(f, 0, sizeof(*f));
  f->base.pMethods = &diskMethods;
  f->fd = fd;
  f->inode = status.st_ino;
  f->staleSize = status.st_size;
  f->pNext = diskFiles;
  diskFiles = f;
  if (pOutFlags && !defect("out-flags-unset")) *pOutFlags = flags;
  return SQLITE_OK;
}

static int diskDelete(sqlite3_vfs *pVfs, const char *zPath, int syncDirectory) {
  (void)pVfs, (void)syncDirectory;
  if (defect("delete-does-nothing") || unlink(hidden(zPath)) == 0) return SQLITE_OK;
  return errno == ENOENT ? SQLITE_IOERR_DELETE_NOENT : SQLITE_IOERR_DELETE;
}

static int diskAccess(sqlite3_vfs *pVfs, const char *zPath, int flags, int *pAnswer) {
  (void)pVfs, (void)flags;
  if (defect("access-unset")) return SQLITE_OK;
  *pAnswer =
      defect("access-always") || (!defect("access-never") && access(hidden(zPath), F_OK) == 0);
  return SQLITE_OK;
}

static int diskFullPathname(sqlite3_vfs *pVfs, const char *zName, int nOut, char *zOut) {
  (void)pVfs;
  if (defect("path-unterminated")) {
    memcpy(zOut, zName, strlen(zName));
  } else if (!defect("path-unset")) {
    snprintf(zOut, (size_t)nOut, "%s", zName);
  }
  return SQLITE_OK;
}

static int diskRandomness(sqlite3_vfs *pVfs, int n, char *zOut) {
  int i;
  (void)pVfs;
  for (i = 0; i < n && !defect("no-randomness"); i++) zOut[i] = (char)rand();
  return n;
}

static int diskSleep(sqlite3_vfs *pVfs, int microseconds) {
  (void)pVfs;
  usleep(defect("no-sleep") ? 0 : (useconds_t)microseconds);
  return microseconds;
}

static int diskCurrentTime(sqlite3_vfs *pVfs, double *pDays) {
  struct timeval now;
  double seconds = gettimeofday(&now, 0) ? 0 : (double)now.tv_sec + (double)now.tv_usec / 1e6;
  (void)pVfs;
  *pDays = defect("clock-in-seconds") ? seconds : 2440587.5 + seconds / 86400;
  if (defect("clock-is-zero")) *pDays = 0;
  if (defect("clock-stands") || defect("no-sleep")) *pDays = 2460000.5;
  return SQLITE_OK;
}

int diskRegister(void) {
  static sqlite3_vfs vfs;
  vfs.iVersion = 1;
  vfs.szOsFile = (int)sizeof(File) - (defect("file-object-too-small") ? 8 : 0);
  vfs.mxPathname = 255;
  vfs.zName = "disk";
  vfs.xOpen = diskOpen;
  vfs.xDelete = defect("null-delete") ? 0 : diskDelete;
  vfs.xAccess = defect("null-access") ? 0 : diskAccess;
  vfs.xFullPathname = diskFullPathname;
  vfs.xRandomness = diskRandomness;
  vfs.xSleep = defect("null-sleep") ? 0 : diskSleep;
  vfs.xCurrentTime = defect("null-clock") ? 0 : diskCurrentTime;
  if (defect("null-truncate")) diskMethods.xTruncate = 0;
  if (defect("null-control")) diskMethods.xFileControl = 0;
  if (defect("null-shm-barrier")) diskMethods.xShmBarrier = 0;
  if (defect("null-fetch")) diskMethods.iVersion = 3;
  return sqlite3_vfs_register(&vfs, 0);
}
