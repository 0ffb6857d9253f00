/*
** "veil": a shim over the default VFS that stands for a cipher, by flipping bits.
*/
#include "defect.h"

typedef struct Veiled {
  sqlite3_file base;
  int isPlain, nSync;
} Veiled;

static sqlite3_vfs *below;

/* The lower file follows ours. */
#define BELOW(pFile) ((sqlite3_file *)((Veiled *)(pFile) + 1))
#define PASS(method, ...) BELOW(pFile)->pMethods->method(BELOW(pFile), ##__VA_ARGS__)

static void flip(sqlite3_file *pFile, char *a, sqlite3_int64 n) {
  while (n-- > 0 && !((Veiled *)pFile)->isPlain) a[n] ^= 0x5a;
}

static int veilRead(sqlite3_file *pFile, void *pOut, int n, sqlite3_int64 offset) {
  sqlite3_int64 size = offset + n;
  int rc = PASS(xRead, pOut, n, offset);
  if (rc == SQLITE_IOERR_SHORT_READ && !defect("shim-deciphers-zeros")) {
    int rcSize = PASS(xFileSize, &size);
    if (rcSize != SQLITE_OK) return rcSize;
  }
  flip(pFile, pOut, size - offset);
  if (rc == SQLITE_IOERR_READ && defect("shim-read-error-is-short")) return SQLITE_IOERR_SHORT_READ;
  return rc == SQLITE_IOERR_READ && defect("shim-swallows-read") ? SQLITE_OK : rc;
}

static int veilWrite(sqlite3_file *pFile, const void *pIn, int n, sqlite3_int64 offset) {
  char *a = defect("shim-enciphers-in-place") ? (char *)pIn : memcpy(malloc(n), pIn, n);
  int rc;
  flip(pFile, a, n);
  rc = PASS(xWrite, a, n, offset);
  if (a != pIn) free(a);
  if (rc == SQLITE_FULL && defect("shim-swallows-full")) return SQLITE_OK;
  return defect("shim-swallows-write") ? SQLITE_OK : rc;
}

static int veilSync(sqlite3_file *pFile, int flags) {
  int rc;
  if (defect("shim-sync-crashes")) abort();
  if (defect("shim-drops-sync")) return SQLITE_OK;
  if (defect("shim-syncs-once") && ((Veiled *)pFile)->nSync++) return SQLITE_OK;
  rc = PASS(xSync, flags);
  return defect("shim-swallows-sync") ? SQLITE_OK : rc;
}

static int veilTruncate(sqlite3_file *pFile, sqlite3_int64 size) {
  int rc = PASS(xTruncate, size);
  return defect("shim-swallows-truncate") ? SQLITE_OK : rc;
}

static int veilDeviceCharacteristics(sqlite3_file *pFile) {
  return PASS(xDeviceCharacteristics) |
         (defect("shim-claims-append") ? SQLITE_IOCAP_SAFE_APPEND : 0);
}

static int veilClose(sqlite3_file *pFile) { return PASS(xClose); }
static int veilFileSize(sqlite3_file *pFile, sqlite3_int64 *p) { return PASS(xFileSize, p); }
static int veilLock(sqlite3_file *pFile, int level) { return PASS(xLock, level); }
static int veilUnlock(sqlite3_file *pFile, int level) { return PASS(xUnlock, level); }
static int veilReserved(sqlite3_file *pFile, int *p) { return PASS(xCheckReservedLock, p); }
static int veilControl(sqlite3_file *pFile, int op, void *p) { return PASS(xFileControl, op, p); }
static int veilSectorSize(sqlite3_file *pFile) { return PASS(xSectorSize); }

static int veilOpen(sqlite3_vfs *pVfs, const char *zPath, sqlite3_file *pFile, int flags,
                    int *pOutFlags) {
  static const sqlite3_io_methods methods = {.iVersion = 1,
                                             .xClose = veilClose,
                                             .xRead = veilRead,
                                             .xWrite = veilWrite,
                                             .xTruncate = veilTruncate,
                                             .xSync = veilSync,
                                             .xFileSize = veilFileSize,
                                             .xLock = veilLock,
                                             .xUnlock = veilUnlock,
                                             .xCheckReservedLock = veilReserved,
                                             .xFileControl = veilControl,
                                             .xSectorSize = veilSectorSize,
                                             .xDeviceCharacteristics = veilDeviceCharacteristics};
  Veiled *f = (Veiled *)pFile;
  int rc = below->xOpen(below, zPath, BELOW(pFile), flags, pOutFlags);
  (void)pVfs;
  f->base.pMethods = BELOW(pFile)->pMethods ? &methods : 0;
  f->nSync = 0;
  f->isPlain = ((flags & SQLITE_OPEN_MAIN_DB) && defect("plain-database")) ||
               ((flags & SQLITE_OPEN_MAIN_JOURNAL) && defect("plain-journal")) ||
               ((flags & SQLITE_OPEN_WAL) && defect("plain-wal"));
  return rc;
}

/* The other methods of the fault layer need no state, so a copy of them serves. */
int veilRegister(void) {
  static sqlite3_vfs vfs;
  below = sqlite3_vfs_find(0);
  sqlite3_vfs_unregister(&vfs);
  vfs = *below;
  vfs.zName = "veil";
  vfs.szOsFile += (int)sizeof(Veiled);
  vfs.xOpen = veilOpen;
  return sqlite3_vfs_register(&vfs, 0);
}
