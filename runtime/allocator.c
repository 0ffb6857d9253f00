/*
** A wrapper on SQLite's allocator that counts what is held and lets faults fail a request. It adds
** no header of its own, so SQLite gets the very pointers that the real allocator gives, unless the
** configuration asks for guard bytes.
*/
#include "harness.h"

th3allocatorState th3allocator;

/* The allocator under the counting, and the one under the guard bytes. */
static sqlite3_mem_methods th3counted, th3guarded;

static void th3allocatorNote(long nAllocation, ptrdiff_t nByte) {
  th3lock();
  th3allocator.nCall++;
  th3allocator.nAllocation += nAllocation;
  th3allocator.nByte += nByte;
  th3allocator.nPeakByte = TH3_MAX(th3allocator.nPeakByte, th3allocator.nByte);
  th3unlock();
}

static int th3allocatorMustFail(void) {
  return th3allocator.xMustFail && !th3hidden && th3allocator.xMustFail();
}

static void *th3countedMalloc(int nByte) {
  void *pNew = th3allocatorMustFail() ? 0 : th3counted.xMalloc(nByte);
  if (pNew) th3allocatorNote(1, th3counted.xSize(pNew));
  return pNew;
}

static void th3countedFree(void *pOld) {
  if (pOld) th3allocatorNote(-1, -th3counted.xSize(pOld));
  th3counted.xFree(pOld);
}

static void *th3countedRealloc(void *pOld, int nByte) {
  int nOld = th3counted.xSize(pOld);
  void *pNew = th3allocatorMustFail() ? 0 : th3counted.xRealloc(pOld, nByte);
  if (pNew) th3allocatorNote(0, th3counted.xSize(pNew) - nOld);
  return pNew;
}

static int th3roundUp(int nByte) { return (nByte + 7) & ~7; }

#ifndef TH3_OMIT_MEMDEBUG
/* Before the payload: its size, then guard bytes. After it: guard bytes. */
#define TH3_GUARD 16
#define TH3_GUARD_BYTE 0xfd
#define TH3_FRESH_BYTE 0xa5
#define TH3_FREED_BYTE 0xdb

static int th3guardedSize(void *pOld) {
  int nByte = 0;
  if (pOld) memcpy(&nByte, (char *)pOld - TH3_GUARD, sizeof(nByte));
  return nByte;
}

static void *th3guardedMalloc(int nByte) {
  char *a;
  nByte = th3roundUp(nByte);
  a = (char *)th3guarded.xMalloc(th3guarded.xRoundup(nByte + 2 * TH3_GUARD));
  if (!a) return 0;
  memset(a, TH3_GUARD_BYTE, TH3_GUARD);
  memcpy(a, &nByte, sizeof(nByte));
  memset(a + TH3_GUARD, TH3_FRESH_BYTE, (size_t)nByte);
  memset(a + TH3_GUARD + nByte, TH3_GUARD_BYTE, TH3_GUARD);
  return a + TH3_GUARD;
}

static TH3_SHARED int th3isGuardIntact(const char *a, size_t n) {
  while (n && (unsigned char)a[n - 1] == TH3_GUARD_BYTE) n--;
  return n == 0;
}

static void th3guardedFree(void *pOld) {
  char *a = (char *)pOld - TH3_GUARD;
  int nByte = th3guardedSize(pOld);
  if (!th3isGuardIntact(a + sizeof(nByte), TH3_GUARD - sizeof(nByte))) {
    th3error(&th3self, "memory was freed twice, or written before the start of an allocation");
    return;
  }
  if (!th3isGuardIntact(a + TH3_GUARD + nByte, TH3_GUARD)) {
    th3error(&th3self, "memory was written past the end of an allocation of %d bytes", nByte);
  }
  memset(a, TH3_FREED_BYTE, (size_t)nByte + 2 * TH3_GUARD);
  th3guarded.xFree(a);
}

/* Always moves, so that a stale pointer reads poison. */
static void *th3guardedRealloc(void *pOld, int nByte) {
  void *pNew = th3guardedMalloc(nByte);
  if (!pNew) return 0;
  memcpy(pNew, pOld, (size_t)TH3_MIN(nByte, th3guardedSize(pOld)));
  th3guardedFree(pOld);
  return pNew;
}
#endif

void th3allocatorWrap(int memdebug) {
  sqlite3_mem_methods methods;
  sqlite3_config(SQLITE_CONFIG_GETMALLOC, &th3counted);
  th3guarded = th3counted;
#ifndef TH3_OMIT_MEMDEBUG
  if (memdebug) {
    th3counted.xMalloc = th3guardedMalloc;
    th3counted.xFree = th3guardedFree;
    th3counted.xRealloc = th3guardedRealloc;
    th3counted.xSize = th3guardedSize;
    th3counted.xRoundup = th3roundUp;
  }
#else
  if (memdebug) th3abandon(&th3self, "memdebug needs what TH3_OMIT_MEMDEBUG leaves out");
#endif
  methods = th3counted;
  methods.xMalloc = th3countedMalloc;
  methods.xFree = th3countedFree;
  methods.xRealloc = th3countedRealloc;
  sqlite3_config(SQLITE_CONFIG_MALLOC, &methods);
}

/* A fixed heap for builds that have none of their own. A size of 0 frees. */
static th3arena th3heap;

static TH3_SHARED void *th3heapResize(void *pOld, int nByte) {
  void *pNew = 0;
  th3lock();
  if (nByte) pNew = th3arenaRealloc(&th3heap, pOld, (size_t)nByte);
  if (!nByte && pOld) th3arenaFree(&th3heap, pOld);
  th3unlock();
  return pNew;
}

static void *th3heapMalloc(int nByte) { return th3heapResize(0, nByte); }
static void th3heapFree(void *pOld) { th3heapResize(pOld, 0); }
static int th3heapSize(void *pOld) { return pOld ? (int)th3arenaSize(pOld) : 0; }
static void th3heapShutdown(void *pArg) { (void)pArg; }
static int th3heapInit(void *pArg) {
  (void)pArg;
  return SQLITE_OK;
}

void th3allocatorUseHeap(void *pHeap, unsigned long nByte) {
  static const sqlite3_mem_methods methods = {
      th3heapMalloc, th3heapFree, th3heapResize,   th3heapSize,
      th3roundUp,    th3heapInit, th3heapShutdown, 0};
  /* SQLite's own, where it is built in, is the one that would ship. */
  if (sqlite3_config(SQLITE_CONFIG_HEAP, pHeap, (int)nByte, 32) == SQLITE_OK) return;
  th3arenaInit(&th3heap, pHeap, nByte);
  sqlite3_config(SQLITE_CONFIG_MALLOC, &methods);
}

/* What has leaked, so that it is reported once. */
static th3holdings th3leaked;

void th3holdingsGet(th3holdings *pHoldings) {
  pHoldings->nAllocation = th3allocator.nAllocation - th3leaked.nAllocation;
  pHoldings->nByte = th3allocator.nByte - th3leaked.nByte;
  pHoldings->nFile = th3layer.nOpenFile - th3leaked.nFile;
}

int th3holdingsCheck(th3state *p, const th3holdings *pBefore) {
  int nMutex = th3mutexReleaseAll(), nAllocation, nFile, isReported = p->hasLeaked;
  th3holdings now;
  th3holdingsGet(&now);
  nAllocation = (int)(now.nAllocation - pBefore->nAllocation);
  nFile = now.nFile - pBefore->nFile;
  p->hasLeaked = 0;
  if (nFile > 0) {
    th3leaked.nFile += nFile;
    if (!isReported) th3error(p, "leaked %d open file%s", nFile, nFile == 1 ? "" : "s");
  }
  if (nAllocation > 0) {
    th3leaked.nAllocation += nAllocation;
    th3leaked.nByte += now.nByte - pBefore->nByte;
    if (!isReported) {
      th3error(p, "leaked %ld bytes of memory in %d allocation%s",
               (long)(now.nByte - pBefore->nByte), nAllocation, nAllocation == 1 ? "" : "s");
    }
  }
  if (nMutex > 0) th3error(p, "left %d mutex%s held", nMutex, nMutex == 1 ? "" : "es");
  return nFile <= 0 && nAllocation <= 0 && nMutex == 0;
}
