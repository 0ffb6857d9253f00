/*
** "flash": the least that a VFS for one connection needs. An array stands for the medium.
*/
#include <string.h>

#include "sqlite3.h"

#define FLASH_FILES 8
#define FLASH_FILE_BYTES 131072
#define FLASH_NAME_BYTES 32

typedef struct Slot {
  char zName[FLASH_NAME_BYTES]; /* Empty if the slot is free */
  int nByte;
  char a[FLASH_FILE_BYTES]; /* Zero from nByte on, so that holes and short reads are too */
} Slot;

typedef struct FlashFile {
  sqlite3_file base;
  Slot *pSlot;
} FlashFile;

static Slot aSlot[FLASH_FILES];

static Slot *slotOf(sqlite3_file *pFile) { return ((FlashFile *)pFile)->pSlot; }

static Slot *slotNamed(const char *zName) {
  for (int i = 0; i < FLASH_FILES; i++) {
    if (strcmp(aSlot[i].zName, zName) == 0) return &aSlot[i];
  }
  return 0;
}

static int flashRead(sqlite3_file *pFile, void *pOut, int n, sqlite3_int64 offset) {
  const Slot *p = slotOf(pFile);
  int nThere = offset >= p->nByte ? 0 : offset + n > p->nByte ? (int)(p->nByte - offset) : n;
  if (nThere) memcpy(pOut, p->a + offset, (size_t)nThere);
  memset((char *)pOut + nThere, 0, (size_t)(n - nThere));
  return nThere < n ? SQLITE_IOERR_SHORT_READ : SQLITE_OK;
}

static int flashWrite(sqlite3_file *pFile, const void *pIn, int n, sqlite3_int64 offset) {
  Slot *p = slotOf(pFile);
  if (offset + n > FLASH_FILE_BYTES) return SQLITE_FULL;
  memcpy(p->a + offset, pIn, (size_t)n);
  if (offset + n > p->nByte) p->nByte = (int)(offset + n);
  return SQLITE_OK;
}

static void slotCut(Slot *p, sqlite3_int64 nByte) {
  while (p->nByte > nByte) p->a[--p->nByte] = 0;
}

static int flashTruncate(sqlite3_file *pFile, sqlite3_int64 nByte) {
  slotCut(slotOf(pFile), nByte);
  return SQLITE_OK;
}

static int flashFileSize(sqlite3_file *pFile, sqlite3_int64 *pnByte) {
  *pnByte = slotOf(pFile)->nByte;
  return SQLITE_OK;
}

static int flashCheckReservedLock(sqlite3_file *pFile, int *pIsHeld) {
  *pIsHeld = 0;
  return SQLITE_OK;
}

static int flashClose(sqlite3_file *pFile) { return SQLITE_OK; }
static int flashSync(sqlite3_file *pFile, int flags) { return SQLITE_OK; }
static int flashNoLock(sqlite3_file *pFile, int level) { return SQLITE_OK; }
static int flashFileControl(sqlite3_file *pFile, int op, void *pArg) { return SQLITE_NOTFOUND; }
static int flashDeviceCharacteristics(sqlite3_file *pFile) { return 0; }

static int flashOpen(sqlite3_vfs *pVfs, const char *zName, sqlite3_file *pFile, int flags,
                     int *pOutFlags) {
  static const sqlite3_io_methods methods = {.iVersion = 1,
                                             .xClose = flashClose,
                                             .xRead = flashRead,
                                             .xWrite = flashWrite,
                                             .xTruncate = flashTruncate,
                                             .xSync = flashSync,
                                             .xFileSize = flashFileSize,
                                             .xLock = flashNoLock,
                                             .xUnlock = flashNoLock,
                                             .xCheckReservedLock = flashCheckReservedLock,
                                             .xFileControl = flashFileControl,
                                             .xDeviceCharacteristics = flashDeviceCharacteristics};
  Slot *p;
  pFile->pMethods = 0;
  if (!zName || strlen(zName) >= FLASH_NAME_BYTES) return SQLITE_CANTOPEN;
  p = slotNamed(zName);
  if (!p && (flags & SQLITE_OPEN_CREATE) && (p = slotNamed("")) != 0) strcpy(p->zName, zName);
  if (!p) return SQLITE_CANTOPEN;
  ((FlashFile *)pFile)->pSlot = p;
  pFile->pMethods = &methods;
  if (pOutFlags) *pOutFlags = flags;
  return SQLITE_OK;
}

static int flashDelete(sqlite3_vfs *pVfs, const char *zName, int syncDirectory) {
  Slot *p = slotNamed(zName);
  if (!p) return SQLITE_IOERR_DELETE_NOENT;
  slotCut(p, 0);
  p->zName[0] = 0;
  return SQLITE_OK;
}

static int flashAccess(sqlite3_vfs *pVfs, const char *zName, int flags, int *pAnswer) {
  *pAnswer = slotNamed(zName) != 0;
  return SQLITE_OK;
}

static int flashFullPathname(sqlite3_vfs *pVfs, const char *zName, int nOut, char *zOut) {
  if (strlen(zName) >= (size_t)nOut) return SQLITE_CANTOPEN;
  strcpy(zOut, zName);
  return SQLITE_OK;
}

static int flashRandomness(sqlite3_vfs *pVfs, int n, char *zOut) { return 0; }
static int flashSleep(sqlite3_vfs *pVfs, int microseconds) { return 0; }
static int flashCurrentTime(sqlite3_vfs *pVfs, double *pDays) { return SQLITE_ERROR; }

int flashRegister(void) {
  static sqlite3_vfs vfs = {.iVersion = 1,
                            .szOsFile = sizeof(FlashFile),
                            .mxPathname = FLASH_NAME_BYTES - 1,
                            .zName = "flash",
                            .xOpen = flashOpen,
                            .xDelete = flashDelete,
                            .xAccess = flashAccess,
                            .xFullPathname = flashFullPathname,
                            .xRandomness = flashRandomness,
                            .xSleep = flashSleep,
                            .xCurrentTime = flashCurrentTime};
  return sqlite3_vfs_register(&vfs, 0);
}
