/*
** A file's bytes in memory: sparse, in copy-on-write blocks, so that snapshots are cheap.
** Bytes of a block that lie past the end of the file always read as zero.
*/
#include "storage.h"

typedef struct th3block {
  int nRef;
  int nUsed;   /* The bytes from here on stand for zeros, whatever they hold */
  th3u64 hash; /* 0 until someone asks, and after each change */
  unsigned char a[TH3_BLOCK_SIZE];
} th3block;

typedef struct th3extent {
  th3i64 iBlock;
  th3block *pBlock;
} th3extent;

#define TH3_BLOCK_OF(offset) ((th3i64)((th3u64)(offset) / TH3_BLOCK_SIZE))
#define TH3_PLACE_IN_BLOCK(offset) ((int)((th3u64)(offset) % TH3_BLOCK_SIZE))
#define TH3_EXTENTS(pImage) TH3_ITEMS(&(pImage)->extents, th3extent)
#define TH3_EXTENT_COUNT(pImage) TH3_LENGTH(&(pImage)->extents, th3extent)

/* The index of the first extent at or after a block. */
static int th3imageSeek(const th3image *pImage, th3i64 iBlock) {
  const th3extent *a = TH3_EXTENTS(pImage);
  int low = 0, high = TH3_EXTENT_COUNT(pImage);
  if (high == 0 || a[high - 1].iBlock < iBlock) return high;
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

static th3block *th3imageSparseBlock(const th3image *pImage, th3i64 iBlock) {
  int i = th3imageSeek(pImage, iBlock);
  if (i == TH3_EXTENT_COUNT(pImage) || TH3_EXTENTS(pImage)[i].iBlock != iBlock) return 0;
  return TH3_EXTENTS(pImage)[i].pBlock;
}

/* The block, or null for a hole. Without holes its number is its place, a short cut that costs code. */
#ifdef __OPTIMIZE_SIZE__
#define th3imageBlock th3imageSparseBlock
#else
#define th3imageBlock(pImage, i)                                                                   \
  ((i) < TH3_EXTENT_COUNT(pImage) && TH3_EXTENTS(pImage)[i].iBlock == (i)                          \
       ? TH3_EXTENTS(pImage)[i].pBlock                                                             \
       : th3imageSparseBlock(pImage, i))
#endif

/* Make the bytes up to n hold what they stand for. */
static TH3_SHARED void th3blockFill(th3block *pBlock, int n) {
  if (n <= pBlock->nUsed) return;
  memset(pBlock->a + pBlock->nUsed, 0, (size_t)(n - pBlock->nUsed));
  pBlock->nUsed = n;
}

/* A block that no other image shares. */
static th3block *th3imageOwn(th3image *pImage, th3i64 iBlock) {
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
      memcpy(pNew->a, pOld->a, (size_t)pOld->nUsed);
      pOld->nRef--;
    } else {
      if (nAfter) memmove(pExtent + 1, pExtent, (size_t)nAfter * sizeof(th3extent));
    }
    pNew->nRef = 1;
    pNew->nUsed = pOld ? pOld->nUsed : 0;
    pExtent->iBlock = iBlock;
    pExtent->pBlock = pNew;
  }
  pNew->hash = 0;
  return pNew;
}

void th3imageRead(const th3image *pImage, th3i64 offset, void *pOut, int n) {
  unsigned char *aOut = (unsigned char *)pOut;
  while (n > 0) {
    const th3block *pBlock = th3imageBlock(pImage, TH3_BLOCK_OF(offset));
    int start = TH3_PLACE_IN_BLOCK(offset), nPart = TH3_MIN(n, TH3_BLOCK_SIZE - start);
    int nHeld = pBlock ? TH3_MIN(nPart, TH3_MAX(pBlock->nUsed - start, 0)) : 0;
    if (nHeld) memmove(aOut, pBlock->a + start, (size_t)nHeld);
    if (nHeld < nPart) memset(aOut + nHeld, 0, (size_t)(nPart - nHeld));
    aOut += nPart;
    offset += nPart;
    n -= nPart;
  }
}

int th3imageWrite(th3image *pImage, th3i64 offset, const void *pIn, int n) {
  const unsigned char *aIn = (const unsigned char *)pIn;
  while (n > 0) {
    th3block *pBlock = th3imageBlock(pImage, TH3_BLOCK_OF(offset));
    int start = TH3_PLACE_IN_BLOCK(offset), nPart = TH3_MIN(n, TH3_BLOCK_SIZE - start);
    if (!pBlock || pBlock->nRef > 1) pBlock = th3imageOwn(pImage, TH3_BLOCK_OF(offset));
    if (!pBlock) return 0;
    pBlock->hash = 0;
    th3blockFill(pBlock, start);
    /* Not memcpy(), which GCC turns into a slow instruction when it knows a bound on the size. */
    memmove(pBlock->a + start, aIn, (size_t)nPart);
    pBlock->nUsed = TH3_MAX(pBlock->nUsed, start + nPart);
    aIn += nPart;
    offset += nPart;
    n -= nPart;
    pImage->nByte = TH3_MAX(pImage->nByte, offset);
  }
  return 1;
}

int th3imageResize(th3image *pImage, th3i64 nByte) {
  if (nByte < pImage->nByte) {
    int nKept = th3imageSeek(pImage, TH3_BLOCK_OF(nByte + TH3_BLOCK_SIZE - 1)), i;
    int nTail = TH3_PLACE_IN_BLOCK(nByte);
    if (nTail && th3imageBlock(pImage, TH3_BLOCK_OF(nByte))) {
      th3block *pLast = th3imageOwn(pImage, TH3_BLOCK_OF(nByte));
      if (!pLast) return 0;
      pLast->nUsed = TH3_MIN(pLast->nUsed, nTail);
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
    th3blockFill(pBlock, TH3_BLOCK_SIZE);
    if (!pBlock->hash) pBlock->hash = th3hash(0, pBlock->a, TH3_BLOCK_SIZE);
    hash = th3mix(th3mix(hash, (th3u64)pExtent->iBlock), pBlock->hash);
  }
  return hash;
}
