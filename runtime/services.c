/*
** The parts of the harness's VFSes that are not about files: a clock and randomness that repeat
** from run to run, and the platform's own loading of extensions.
*/
#include "storage.h"

/* 2024-01-01 12:00:00 UTC, as a Julian day in milliseconds. */
#define TH3_START_TIME ((th3i64)2460311 * 86400000)

sqlite3_vfs *th3nativeVfs;

static th3u64 th3sqliteSeed;
static th3i64 th3microsecondsSlept; /* Time passes only when SQLite sleeps */

void th3reseed(th3u64 seed) {
  th3sqliteSeed = seed;
  /* SQLite then asks the default VFS for a seed when it next needs a random number. */
  sqlite3_randomness(0, 0);
}

void th3resetClock(void) { th3microsecondsSlept = 0; }

static int th3vfsRandomness(sqlite3_vfs *pVfs, int n, char *zOut) {
  (void)pVfs;
  th3fillRandom(&th3sqliteSeed, zOut, n);
  return n;
}

static int th3vfsSleep(sqlite3_vfs *pVfs, int microseconds) {
  (void)pVfs;
  th3lock();
  th3microsecondsSlept += microseconds;
  th3unlock();
  return microseconds;
}

static int th3vfsCurrentTimeInt64(sqlite3_vfs *pVfs, sqlite3_int64 *pNow) {
  (void)pVfs;
  th3lock();
  *pNow = TH3_START_TIME + th3microsecondsSlept / 1000;
  th3unlock();
  return SQLITE_OK;
}

static int th3vfsCurrentTime(sqlite3_vfs *pVfs, double *pNow) {
  th3i64 now;
  th3vfsCurrentTimeInt64(pVfs, &now);
  *pNow = (double)now / 86400000;
  return SQLITE_OK;
}

static int th3vfsGetLastError(sqlite3_vfs *pVfs, int n, char *zOut) {
  pVfs = th3layer.pStorage;
  if (pVfs == th3ramVfs() || !pVfs->xGetLastError) return 0;
  return pVfs->xGetLastError(pVfs, n, zOut);
}

static void *th3vfsDlOpen(sqlite3_vfs *pVfs, const char *zFile) {
  pVfs = th3nativeVfs;
  return pVfs && pVfs->xDlOpen ? pVfs->xDlOpen(pVfs, zFile) : 0;
}

static void th3vfsDlError(sqlite3_vfs *pVfs, int n, char *zOut) {
  pVfs = th3nativeVfs;
  if (pVfs && pVfs->xDlError) pVfs->xDlError(pVfs, n, zOut);
}

static void (*th3vfsDlSym(sqlite3_vfs *pVfs, void *pLibrary, const char *zSymbol))(void) {
  pVfs = th3nativeVfs;
  /* cppcheck-suppress CastIntegerToAddressAtReturn ; it misreads the declaration of xDlSym */
  return pVfs->xDlSym(pVfs, pLibrary, zSymbol);
}

static void th3vfsDlClose(sqlite3_vfs *pVfs, void *pLibrary) {
  pVfs = th3nativeVfs;
  pVfs->xDlClose(pVfs, pLibrary);
}

void th3vfsInit(sqlite3_vfs *pVfs, const char *zName, int szOsFile) {
  pVfs->iVersion = 2;
  pVfs->szOsFile = szOsFile;
  pVfs->mxPathname = TH3_MAX_PATH;
  pVfs->zName = zName;
  pVfs->xDlOpen = th3vfsDlOpen;
  pVfs->xDlError = th3vfsDlError;
  pVfs->xDlSym = th3vfsDlSym;
  pVfs->xDlClose = th3vfsDlClose;
  pVfs->xRandomness = th3vfsRandomness;
  pVfs->xSleep = th3vfsSleep;
  pVfs->xCurrentTime = th3vfsCurrentTime;
  pVfs->xGetLastError = th3vfsGetLastError;
  pVfs->xCurrentTimeInt64 = th3vfsCurrentTimeInt64;
}
