/*
** The rules that SQLite cannot start without, checked before it relies on them. A port that breaks
** one would otherwise crash or hang far from the cause, before any module could name it.
*/
#include "preflight.h"

#ifdef TH3_OMIT_PORT
const sqlite3_mem_methods *th3portAllocator(void) {
  th3abandon(&th3self, TH3_PORT_IS_OMITTED);
  return 0;
}
#else

/* The port's own, from before the harness wrapped them. */
static sqlite3_mem_methods th3portMemory;
static sqlite3_mutex_methods th3portMutexes;

static th3buffer *th3preflightWhy; /* Null once the checks have passed */

const sqlite3_mem_methods *th3portAllocator(void) { return &th3portMemory; }

#define TH3_MEMORY(method) (th3portCalling(#method), th3portMemory.method)
#define TH3_MUTEXES(method) (th3portCalling(#method), th3portMutexes.method)

/* Returns true if no rule is broken so far. */
static int th3preflightRule(int holds, const char *zMessage, ...) {
  va_list ap;
  va_start(ap, zMessage);
  if (!holds && !th3preflightWhy->n) th3bufferFormatList(th3preflightWhy, zMessage, ap);
  va_end(ap);
  return !th3preflightWhy->n;
}

static int th3preflightIsAligned(const void *pBlock) {
#ifdef SQLITE_4_BYTE_ALIGNED_MALLOC
  return ((size_t)pBlock & 3) == 0;
#else
  return ((size_t)pBlock & (th3property(&th3self, "4_BYTE_ALIGNED_MALLOC") ? 3 : 7)) == 0;
#endif
}

static int th3preflightIsFilled(const char *a, int n, int value) {
  while (n > 0 && a[n - 1] == value) n--;
  return n == 0;
}

/* Allocate a block or, if there is one, resize it. *pnByte becomes what xSize says. */
static int th3preflightResize(char **pa, int *pnByte, int nWanted) {
  const char *zMethod = *pa ? "xRealloc" : "xMalloc";
  int n = TH3_MEMORY(xRoundup)(nWanted);
  if (!th3preflightRule(n >= nWanted, "xRoundup must not round down, but made %d of %d", n,
                        nWanted)) {
    return 0;
  }
  *pa = (char *)(*pa ? TH3_MEMORY(xRealloc)(*pa, n) : TH3_MEMORY(xMalloc)(n));
  th3preflightRule(*pa != 0, "%s must find %d bytes, but returned NULL", zMethod, n);
  if (!th3preflightRule(th3preflightIsAligned(*pa),
                        "%s must return memory that is aligned to 8 bytes", zMethod)) {
    return 0;
  }
  *pnByte = TH3_MEMORY(xSize)(*pa);
  return th3preflightRule(*pnByte >= n,
                          "xSize must give at least the %d bytes asked of %s, but gave %d", n,
                          zMethod, *pnByte);
}

/* After a flaw nothing is freed, as the heap cannot be trusted. */
static void th3preflightAllocator(void) {
  static const short aWanted[] = {1, 8, 12, 24, 24, 24, 36, 100, 100, 1000};
  char *aBlock[TH3_COUNT(aWanted)] = {0};
  int aSize[TH3_COUNT(aWanted)], i, j;
  for (i = 0; i < TH3_COUNT(aWanted); i++) {
    if (!th3preflightResize(&aBlock[i], &aSize[i], aWanted[i])) return;
    for (j = 0; j < i; j++) {
      size_t distance = (size_t)aBlock[i] - (size_t)aBlock[j];
      th3preflightRule(
          distance >= (size_t)aSize[j] && 0 - distance >= (size_t)aSize[i],
          "xMalloc must return blocks that do not overlap, at the size that xSize gives");
    }
  }
  /* SQLite uses every byte that xSize says it has. */
  for (i = 0; i < TH3_COUNT(aWanted) && !th3preflightWhy->n; i++) {
    th3portCalling("the use of all the bytes that xSize gives");
    memset(aBlock[i], 'a' + i, (size_t)aSize[i]);
    for (j = 0; j < TH3_COUNT(aWanted); j++) {
      th3preflightRule(th3portMemory.xSize(aBlock[j]) == aSize[j],
                       "xSize must not count bytes that the allocator itself uses");
    }
  }
  for (i = 0; i < TH3_COUNT(aWanted) && !th3preflightWhy->n; i++) {
    int nOld = aSize[i], nNew = i % 3 == 0 ? (nOld + 1) / 2 : 2 * nOld + 100;
    if (th3preflightResize(&aBlock[i], &aSize[i], nNew)) {
      th3preflightRule(th3preflightIsFilled(aBlock[i], TH3_MIN(nOld, nNew), 'a' + i),
                       "xRealloc must keep the content, but lost it going from %d bytes to %d",
                       nOld, nNew);
    }
  }
  for (i = 0; i < TH3_COUNT(aWanted) && !th3preflightWhy->n; i++) TH3_MEMORY(xFree)(aBlock[i]);
}

/* sqlite3_initialize() enters a recursive mutex twice. */
static void th3preflightMutexes(void) {
  sqlite3_mutex *pMutex = TH3_MUTEXES(xMutexAlloc)(SQLITE_MUTEX_RECURSIVE);
  if (!th3preflightRule(pMutex != 0, "xMutexAlloc must return a recursive mutex, not NULL")) {
    return;
  }
  th3preflightRule(th3portMutexes.xMutexAlloc(SQLITE_MUTEX_STATIC_APP1) ==
                       th3portMutexes.xMutexAlloc(SQLITE_MUTEX_STATIC_APP1),
                   "xMutexAlloc must give the same static mutex each time");
  /* A port may always fail xMutexTry. Where it does not, this finds the flaw without a hang. */
  if (TH3_MUTEXES(xMutexTry)(pMutex) == SQLITE_OK) {
    if (th3preflightRule(th3portMutexes.xMutexTry(pMutex) == SQLITE_OK,
                         "xMutexAlloc(SQLITE_MUTEX_RECURSIVE) must give a mutex that xMutexEnter "
                         "and xMutexTry can take again")) {
      TH3_MUTEXES(xMutexLeave)(pMutex);
    }
    TH3_MUTEXES(xMutexLeave)(pMutex);
    if (th3preflightWhy->n) return;
  }
  TH3_MUTEXES(xMutexEnter)(pMutex);
  th3portCalling("xMutexEnter, which must let the holder of a recursive mutex in again");
  th3portMutexes.xMutexEnter(pMutex);
  TH3_MUTEXES(xMutexLeave)(pMutex);
  if (!th3preflightRule(!th3portMutexes.xMutexHeld || th3portMutexes.xMutexHeld(pMutex),
                        "xMutexLeave must undo only one xMutexEnter of a recursive mutex, but "
                        "xMutexHeld is false")) {
    return;
  }
  th3portMutexes.xMutexLeave(pMutex);
  TH3_MUTEXES(xMutexFree)(pMutex);
}

/* Stands for the allocator's xInit: by then the mutexes are ready, and nothing is allocated yet. */
static int th3preflightInit(void *pAppData) {
  int rc;
  if (!th3preflightWhy) return th3portMemory.xInit(pAppData);
  if (th3preflightWhy->n) return SQLITE_ERROR;
  rc = TH3_MEMORY(xInit)(pAppData);
  if (th3preflightRule(rc == SQLITE_OK, "the allocator's xInit returned %d", rc)) {
    th3preflightAllocator();
  }
  if (!th3preflightWhy->n && th3portMutexes.xMutexAlloc) th3preflightMutexes();
  th3portCalling(0);
  if (th3preflightWhy->n) return SQLITE_ERROR;
  th3preflightWhy = 0;
  return SQLITE_OK;
}

static int th3preflightRequire(th3buffer *pWhy, const char *zMissing, const char *zOwner) {
  if (!zMissing) return SQLITE_OK;
  return th3refuse(pWhy, SQLITE_ERROR, "%s of %s must not be NULL: SQLite calls it without looking",
                   zMissing, zOwner);
}

int th3preflightMemory(th3buffer *pWhy) {
  const sqlite3_mutex_methods *x = &th3portMutexes;
  sqlite3_mem_methods m;
  const char *zMissing = 0;
  memset(&th3portMutexes, 0, sizeof(th3portMutexes));
  sqlite3_config(SQLITE_CONFIG_GETMUTEX, &th3portMutexes);
  sqlite3_config(SQLITE_CONFIG_GETMALLOC, &th3portMemory);
  m = th3portMemory;
  if (!m.xFree) zMissing = "xFree";
  if (!m.xRealloc) zMissing = "xRealloc";
  if (!m.xSize) zMissing = "xSize";
  if (!m.xRoundup) zMissing = "xRoundup";
  if (!m.xInit) zMissing = "xInit";
  if (zMissing) return th3preflightRequire(pWhy, zMissing, "the allocator");
  if (!x->xMutexInit) zMissing = "xMutexInit";
  if (!x->xMutexFree) zMissing = "xMutexFree";
  if (!x->xMutexEnter) zMissing = "xMutexEnter";
  if (!x->xMutexTry) zMissing = "xMutexTry";
  if (!x->xMutexLeave) zMissing = "xMutexLeave";
  /* With no xMutexAlloc, SQLite uses its own. */
  if (zMissing && x->xMutexAlloc) return th3preflightRequire(pWhy, zMissing, "the mutexes");
  th3preflightWhy = pWhy;
  m.xInit = th3preflightInit;
  return sqlite3_config(SQLITE_CONFIG_MALLOC, &m);
}

int th3preflightVfs(sqlite3_vfs *pVfs, th3buffer *pWhy) {
  const char *zMissing = 0;
  if (!pVfs->xOpen) zMissing = "xOpen";
  if (!pVfs->xAccess) zMissing = "xAccess";
  if (!pVfs->xFullPathname) zMissing = "xFullPathname";
  if (zMissing) return th3preflightRequire(pWhy, zMissing, pVfs->zName);
  if (pVfs->szOsFile < (int)sizeof(sqlite3_file)) {
    th3bufferFormat(pWhy, "szOsFile of %s must cover the object that xOpen fills", pVfs->zName);
  } else if (pVfs->mxPathname < 20) {
    th3bufferFormat(pWhy, "mxPathname of %s must leave xFullPathname room for a journal's name",
                    pVfs->zName);
  }
  return pWhy->n ? SQLITE_ERROR : SQLITE_OK;
}

/* The modules judge the answers. Here a method need only come back. */
static void th3preflightFile(th3port *t) {
  char a[512];
  sqlite3_int64 nByte = 0;
  sqlite3_file *pFile;
  int isHeld = 0;
  /* Only this answer keeps the scratch names off the user's own files. */
  th3portExists(t, t->zPath, SQLITE_ACCESS_EXISTS);
  pFile = th3portOpen(t);
  if (!pFile || !t->isShim) return;
  /* The fault layer names the storage's methods as they are called, but cannot name a shim's. */
  TH3_IO(pFile, xDeviceCharacteristics)(pFile);
  TH3_IO(pFile, xLock)(pFile, SQLITE_LOCK_SHARED);
  TH3_IO(pFile, xCheckReservedLock)(pFile, &isHeld);
  TH3_IO(pFile, xFileSize)(pFile, &nByte);
  TH3_IO(pFile, xRead)(pFile, a, 100, 0);
  memset(a, 0, sizeof(a));
  TH3_IO(pFile, xWrite)(pFile, a, (int)sizeof(a), 0);
  TH3_IO(pFile, xSync)(pFile, SQLITE_SYNC_NORMAL);
  TH3_IO(pFile, xUnlock)(pFile, SQLITE_LOCK_NONE);
}

static void th3preflightCalling(const char *zMethod) {
  static char zCall[40] = "or just after ";
  memcpy(zCall + 14, zMethod, strlen(zMethod) + 1);
  th3self.zCall = 0;
  th3portCalling(zCall);
}

int th3preflightStorage(th3state *p) {
  int isSound;
  if (th3bottomVfs == th3ramVfs() && !p->pConfig->zVfs) return 1;
  isSound = th3portEach(p, TH3_ON_DATABASE, th3preflightFile);
  th3namesDeleteAll(1);
  th3layer.xCalling = th3preflightCalling;
  return isSound;
}

void th3preflightEnds(void) {
  th3preflightWhy = 0;
  th3layer.xCalling = 0;
  th3portCalling(0);
}

#endif
