/*
** A file's bytes in memory: sparse, in copy-on-write blocks, so that snapshots are cheap.
** Bytes of a block that lie past the end of the file are always zero.
*/
#include "storage.h"

#ifdef TH3_HEAP_SIZE
#define TH3_BLOCK_SIZE 512
#else
#define TH3_BLOCK_SIZE 4096
#endif

typedef struct th3block {
  int nRef;
  th3u64 hash; /* 0 until someone asks, and after each change */
  unsigned char a[TH3_BLOCK_SIZE];
} th3block;

typedef struct th3extent {
  th3i64 iBlock;
  th3block *pBlock;
} th3extent;

#define TH3_EXTENTS(pImage) TH3_ITEMS(&(pImage)->extents, th3extent)
#define TH3_EXTENT_COUNT(pImage) TH3_LENGTH(&(pImage)->extents, th3extent)

/* The index of the first extent at or after a block. */
static int th3imageSeek(const th3image *pImage, th3i64 iBlock) {
  const th3extent *a = TH3_EXTENTS(pImage);
  int low = 0, high = TH3_EXTENT_COUNT(pImage);
  if (iBlock < high && a[iBlock].iBlock == iBlock) return (int)iBlock;
  while (low < high) {
    int middle = low + (high - low) / 2;
    if (a[middle].iBlock < iBlock) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

/* The block, or null for a hole. */
static th3block *th3imageBlock(const th3image *pImage, th3i64 iBlock) {
  int i = th3imageSeek(pImage, iBlock);
  if (i == TH3_EXTENT_COUNT(pImage) || TH3_EXTENTS(pImage)[i].iBlock != iBlock) return 0;
  return TH3_EXTENTS(pImage)[i].pBlock;
}

/* The bytes of a block that no other image shares. */
static unsigned char *th3imageOwn(th3image *pImage, th3i64 iBlock) {
  th3block *pOld = th3imageBlock(pImage, iBlock), *pNew = pOld;
  if (!pOld || pOld->nRef > 1) {
    int i = th3imageSeek(pImage, iBlock), nAfter = TH3_EXTENT_COUNT(pImage) - i;
    th3extent *pExtent;
    pNew = (th3block *)th3realloc(0, sizeof(th3block));
    if (!pNew || (!pOld && !th3bufferGrow(&pImage->extents, (int)sizeof(th3extent)))) {
      th3free(pNew);
      return 0;
    }
    pExtent = TH3_EXTENTS(pImage) + i;
    if (pOld) {
      memcpy(pNew->a, pOld->a, TH3_BLOCK_SIZE);
      pOld->nRef--;
    } else {
      memset(pNew->a, 0, TH3_BLOCK_SIZE);
      memmove(pExtent + 1, pExtent, (size_t)nAfter * sizeof(th3extent));
    }
    pNew->nRef = 1;
    pExtent->iBlock = iBlock;
    pExtent->pBlock = pNew;
  }
  pNew->hash = 0;
  return pNew->a;
}

void th3imageRead(const th3image *pImage, th3i64 offset, void *pOut, int n) {
  unsigned char *aOut = (unsigned char *)pOut;
  while (n > 0) {
    const th3block *pBlock = th3imageBlock(pImage, offset / TH3_BLOCK_SIZE);
    int start = (int)(offset % TH3_BLOCK_SIZE), nPart = TH3_MIN(n, TH3_BLOCK_SIZE - start);
    if (pBlock) {
      memcpy(aOut, pBlock->a + start, (size_t)nPart);
    } else {
      memset(aOut, 0, (size_t)nPart);
    }
    aOut += nPart;
    offset += nPart;
    n -= nPart;
  }
}

int th3imageWrite(th3image *pImage, th3i64 offset, const void *pIn, int n) {
  const unsigned char *aIn = (const unsigned char *)pIn;
  while (n > 0) {
    unsigned char *a = th3imageOwn(pImage, offset / TH3_BLOCK_SIZE);
    int start = (int)(offset % TH3_BLOCK_SIZE), nPart = TH3_MIN(n, TH3_BLOCK_SIZE - start);
    if (!a) return 0;
    memcpy(a + start, aIn, (size_t)nPart);
    aIn += nPart;
    offset += nPart;
    n -= nPart;
    pImage->nByte = TH3_MAX(pImage->nByte, offset);
  }
  return 1;
}

int th3imageResize(th3image *pImage, th3i64 nByte) {
  if (nByte < pImage->nByte) {
    int nKept = th3imageSeek(pImage, (nByte + TH3_BLOCK_SIZE - 1) / TH3_BLOCK_SIZE), i;
    int nTail = (int)(nByte % TH3_BLOCK_SIZE);
    if (nTail && th3imageBlock(pImage, nByte / TH3_BLOCK_SIZE)) {
      unsigned char *a = th3imageOwn(pImage, nByte / TH3_BLOCK_SIZE);
      if (!a) return 0;
      memset(a + nTail, 0, (size_t)(TH3_BLOCK_SIZE - nTail));
    }
    for (i = nKept; i < TH3_EXTENT_COUNT(pImage); i++) {
      th3block *pBlock = TH3_EXTENTS(pImage)[i].pBlock;
      if (--pBlock->nRef == 0) th3free(pBlock);
    }
    th3bufferTruncate(&pImage->extents, nKept * (int)sizeof(th3extent));
  }
  pImage->nByte = nByte;
  return 1;
}

void th3imageCopy(th3image *pTo, const th3image *pFrom) {
  int i;
  th3imageResize(pTo, 0);
  th3bufferCopy(&pTo->extents, &pFrom->extents);
  for (i = 0; i < TH3_EXTENT_COUNT(pTo); i++) TH3_EXTENTS(pTo)[i].pBlock->nRef++;
  pTo->nByte = pFrom->nByte;
}

void th3imageFree(th3image *pImage) {
  th3imageResize(pImage, 0);
  th3bufferFree(&pImage->extents);
}

th3u64 th3imageHash(const th3image *pImage) {
  th3u64 hash = th3mix(0, (th3u64)pImage->nByte);
  int i;
  for (i = 0; i < TH3_EXTENT_COUNT(pImage); i++) {
    const th3extent *pExtent = TH3_EXTENTS(pImage) + i;
    th3block *pBlock = pExtent->pBlock;
    if (!pBlock->hash) pBlock->hash = th3hash(0, pBlock->a, TH3_BLOCK_SIZE);
    hash = th3mix(th3mix(hash, (th3u64)pExtent->iBlock), pBlock->hash);
  }
  return hash;
}
