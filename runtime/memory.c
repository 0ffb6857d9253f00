/*
** The harness's own memory, from malloc() or from the one static array of TH3_HEAP_SIZE.
*/
#include "base.h"

#ifdef TH3_HEAP_SIZE
static void *th3systemRealloc(void *pOld, size_t nOld, size_t nByte) {
  static union {
    th3i64 alignment;
    char a[TH3_HEAP_SIZE];
  } space;
  static th3arena arena;
  static int isReady;
  (void)nOld;
  if (!isReady) th3arenaInit(&arena, space.a, sizeof(space.a));
  isReady = 1;
  if (nByte) return th3arenaRealloc(&arena, pOld, nByte);
  th3arenaFree(&arena, pOld);
  return 0;
}
#else
#include <stdlib.h>

/*
** Each transaction frees the blocks of a journal and takes them again, which malloc() is slow at.
** With its headers, a block has a size between these two.
*/
#define TH3_SPARE_MIN TH3_BLOCK_SIZE
#define TH3_SPARE_MAX (TH3_BLOCK_SIZE + 64)

static void *th3systemRealloc(void *pOld, size_t nOld, size_t nByte) {
  static void *apSpare[16];
  static int nSpare;
  if (nByte >= TH3_SPARE_MIN && nByte <= TH3_SPARE_MAX) {
    if (!pOld && nSpare) return apSpare[--nSpare];
    nByte = TH3_SPARE_MAX;
  }
  if (nByte) return pOld ? realloc(pOld, nByte) : malloc(nByte);
  if (nOld >= TH3_SPARE_MIN && nOld <= TH3_SPARE_MAX && nSpare < TH3_COUNT(apSpare)) {
    apSpare[nSpare++] = pOld;
  } else {
    free(pOld);
  }
  return 0;
}
#endif

/* Stands before each allocation, and keeps the alignment of malloc(). */
typedef union th3header {
  size_t nByte;
  th3i64 integer;
  void *aPointer[2];
} th3header;

int th3outOfMemory;

static struct {
  size_t nUsed, nPeak, nBase;
} th3memory;

/* A size of 0 frees. */
static void *th3resize(void *pOld, size_t nByte) {
  th3header *pHeader = pOld ? (th3header *)pOld - 1 : 0;
  size_t nOld = pHeader ? pHeader->nByte : 0;
  th3lock();
  if (nByte + sizeof(th3header) < nByte) {
    pHeader = 0;
  } else {
    pHeader = (th3header *)th3systemRealloc(pHeader, nOld + sizeof(th3header),
                                            nByte ? nByte + sizeof(th3header) : 0);
  }
  if (pHeader || !nByte) {
    th3memory.nUsed += nByte - nOld;
    th3memory.nPeak = TH3_MAX(th3memory.nPeak, th3memory.nUsed);
  } else {
    th3outOfMemory = 1;
  }
  th3unlock();
  if (!pHeader) return 0;
  pHeader->nByte = nByte;
  return pHeader + 1;
}

void *th3realloc(void *pOld, size_t nByte) { return th3resize(pOld, nByte ? nByte : 1); }

void *th3alloc(size_t nByte) {
  void *pNew = th3realloc(0, nByte);
  return pNew ? memset(pNew, 0, nByte) : 0;
}

char *th3strdup(const char *z) {
  size_t nByte = strlen(z) + 1;
  void *pNew = th3realloc(0, nByte);
  return pNew ? (char *)memcpy(pNew, z, nByte) : 0;
}

void th3free(void *pOld) {
  if (pOld) th3resize(pOld, 0);
}

size_t th3memoryPeak(void) {
  size_t nPeak = th3memory.nPeak - th3memory.nBase;
  th3memory.nBase = th3memory.nPeak = th3memory.nUsed;
  return nPeak;
}
