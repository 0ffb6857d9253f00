/*
** An allocator over one block of memory, for TH3_HEAP_SIZE and for a configuration's fixed heap.
** Cells lie end to end and know their neighbours' sizes, so free ones merge at once.
*/
#include "base.h"

typedef struct th3cell {
  size_t sizeBefore; /* Of the cell below, or 0 */
  size_t size;       /* Header included. The low bit is set while the cell is in use */
  struct th3cell *pNext;
  struct th3cell **ppPrevious; /* This and pNext lie in the payload of a free cell */
} th3cell;

#define TH3_CELL_HEADER (2 * sizeof(size_t))
#define TH3_CELL_GRAIN (TH3_CELL_HEADER < 8 ? 8 : TH3_CELL_HEADER)

static th3cell *th3cellAt(void *pBase, size_t offset) {
  return (th3cell *)(void *)((char *)pBase + offset);
}

static th3cell *th3cellBelow(void *pBase, size_t distance) {
  return (th3cell *)(void *)((char *)pBase - distance);
}

static int th3cellBin(size_t size) {
  int bin = 0;
  while ((size >>= 1) != 0 && bin < TH3_ARENA_BINS - 1) bin++;
  return bin;
}

static void th3cellUnlink(th3cell *pCell) {
  *pCell->ppPrevious = pCell->pNext;
  if (pCell->pNext) pCell->pNext->ppPrevious = pCell->ppPrevious;
}

static void th3cellRelease(th3arena *pArena, th3cell *pCell, size_t size) {
  th3cell **ppHead = &pArena->apFree[th3cellBin(size)];
  pCell->size = size;
  th3cellAt(pCell, size)->sizeBefore = size;
  pCell->pNext = *ppHead;
  pCell->ppPrevious = ppHead;
  if (*ppHead) (*ppHead)->ppPrevious = &pCell->pNext;
  *ppHead = pCell;
}

/* The size of a cell that holds nByte, or 0 if there can be none. */
static size_t th3cellSizeFor(size_t nByte) {
  size_t size = (nByte + TH3_CELL_HEADER + TH3_CELL_GRAIN - 1) / TH3_CELL_GRAIN * TH3_CELL_GRAIN;
  return size < nByte ? 0 : TH3_MAX(size, sizeof(th3cell));
}

/* Use `size` of the `available` bytes at pCell, whose upper neighbour is in use. */
static void *th3cellUse(th3arena *pArena, th3cell *pCell, size_t available, size_t size) {
  if (available - size < sizeof(th3cell)) {
    size = available;
  } else {
    th3cellRelease(pArena, th3cellAt(pCell, size), available - size);
  }
  pCell->size = size | 1;
  th3cellAt(pCell, size)->sizeBefore = size;
  return (char *)pCell + TH3_CELL_HEADER;
}

void th3arenaInit(th3arena *pArena, void *pSpace, size_t nByte) {
  th3cell *pFirst = (th3cell *)pSpace;
  size_t size = nByte / TH3_CELL_GRAIN * TH3_CELL_GRAIN;
  memset(pArena, 0, sizeof(*pArena));
  if (size < 2 * sizeof(th3cell)) return;
  /* A last cell that is always in use stops merges. */
  size -= sizeof(th3cell);
  th3cellAt(pFirst, size)->size = 1;
  pFirst->sizeBefore = 0;
  th3cellRelease(pArena, pFirst, size);
}

void *th3arenaAlloc(th3arena *pArena, size_t nByte) {
  size_t size = th3cellSizeFor(nByte);
  int bin;
  if (size == 0) return 0;
  for (bin = th3cellBin(size); bin < TH3_ARENA_BINS; bin++) {
    th3cell *pCell = pArena->apFree[bin];
    while (pCell && pCell->size < size) pCell = pCell->pNext;
    if (pCell) {
      th3cellUnlink(pCell);
      return th3cellUse(pArena, pCell, pCell->size, size);
    }
  }
  return 0;
}

size_t th3arenaSize(void *pOld) {
  return th3cellBelow(pOld, TH3_CELL_HEADER)->size - 1 - TH3_CELL_HEADER;
}

void th3arenaFree(th3arena *pArena, void *pOld) {
  th3cell *pCell = th3cellBelow(pOld, TH3_CELL_HEADER);
  size_t size = pCell->size - 1;
  th3cell *pAbove = th3cellAt(pCell, size);
  if (!(pAbove->size & 1)) {
    th3cellUnlink(pAbove);
    size += pAbove->size;
  }
  if (pCell->sizeBefore && !(th3cellBelow(pCell, pCell->sizeBefore)->size & 1)) {
    pCell = th3cellBelow(pCell, pCell->sizeBefore);
    th3cellUnlink(pCell);
    size += pCell->size;
  }
  th3cellRelease(pArena, pCell, size);
}

void *th3arenaRealloc(th3arena *pArena, void *pOld, size_t nByte) {
  size_t size = th3cellSizeFor(nByte);
  th3cell *pCell, *pAbove;
  size_t available;
  void *pNew;
  if (!pOld) return th3arenaAlloc(pArena, nByte);
  if (size == 0) return 0;
  pCell = th3cellBelow(pOld, TH3_CELL_HEADER);
  pAbove = th3cellAt(pCell, pCell->size - 1);
  available = pCell->size - 1 + (pAbove->size & 1 ? 0 : pAbove->size);
  if (available >= size) {
    if (!(pAbove->size & 1)) th3cellUnlink(pAbove);
    return th3cellUse(pArena, pCell, available, size);
  }
  pNew = th3arenaAlloc(pArena, nByte);
  if (pNew) {
    memcpy(pNew, pOld, th3arenaSize(pOld));
    th3arenaFree(pArena, pOld);
  }
  return pNew;
}
