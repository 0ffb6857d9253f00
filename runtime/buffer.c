/*
** Growing text and arrays in harness memory.
*/
#include "base.h"

#define TH3_BUFFER_LIMIT 0x7ffffff0UL

void *th3bufferGrow(th3buffer *pBuffer, int n) {
  char *zAdded;
  if (n >= pBuffer->nAlloc - pBuffer->n) {
    unsigned long nNeeded = (unsigned long)pBuffer->n + (unsigned long)n + 1;
    unsigned long nAlloc = TH3_MIN(nNeeded + (unsigned long)pBuffer->n / 2 + 31, TH3_BUFFER_LIMIT);
    char *zNew = nNeeded > TH3_BUFFER_LIMIT ? 0 : (char *)th3realloc(pBuffer->z, (size_t)nAlloc);
    if (!zNew) {
      th3outOfMemory = 1;
      return 0;
    }
    pBuffer->z = zNew;
    pBuffer->nAlloc = (int)nAlloc;
  }
  zAdded = pBuffer->z + pBuffer->n;
  pBuffer->n += n;
  zAdded[n] = 0;
  return zAdded;
}

TH3_SHARED void *th3bufferGrowZeroed(th3buffer *pBuffer, int n) {
  void *pAdded = th3bufferGrow(pBuffer, n);
  return pAdded ? memset(pAdded, 0, (size_t)n) : 0;
}

TH3_SHARED void th3bufferAppend(th3buffer *pBuffer, const void *pData, int n) {
  void *pAdded = n ? th3bufferGrow(pBuffer, n) : 0;
  if (pAdded) memcpy(pAdded, pData, (size_t)n);
}

TH3_SHARED void th3bufferAppendByte(th3buffer *pBuffer, int byte) {
  char *zAdded = (char *)th3bufferGrow(pBuffer, 1);
  if (zAdded) *zAdded = (char)byte;
}

TH3_SHARED void th3bufferAppendPointer(th3buffer *pBuffer, const void *pItem) {
  th3bufferAppend(pBuffer, &pItem, (int)sizeof(pItem));
}

void th3bufferAppendText(th3buffer *pBuffer, const char *z) {
  th3bufferAppend(pBuffer, z, (int)strlen(z));
}

void th3bufferAppendString(th3buffer *pBuffer, const char *z) {
  th3bufferAppend(pBuffer, z, (int)strlen(z) + 1);
}

static void th3bufferSink(void *pArg, const char *z, int n) {
  th3bufferAppend((th3buffer *)pArg, z, n);
}

TH3_SHARED void th3bufferFormatList(th3buffer *pBuffer, const char *zFormat, va_list ap) {
  th3formatTo(th3bufferSink, pBuffer, zFormat, ap);
}

void th3bufferFormat(th3buffer *pBuffer, const char *zFormat, ...) {
  va_list ap;
  va_start(ap, zFormat);
  th3bufferFormatList(pBuffer, zFormat, ap);
  va_end(ap);
}

TH3_SHARED void th3bufferTruncate(th3buffer *pBuffer, int n) {
  if (n < pBuffer->n) {
    pBuffer->n = n;
    pBuffer->z[n] = 0;
  }
}

TH3_SHARED void th3bufferClear(th3buffer *pBuffer) { th3bufferTruncate(pBuffer, 0); }

void th3bufferSet(th3buffer *pBuffer, const char *z) {
  if (z == pBuffer->z) return;
  th3bufferClear(pBuffer);
  th3bufferAppendText(pBuffer, z);
}

const char *th3bufferSetFormat(th3buffer *pBuffer, const char *zFormat, ...) {
  va_list ap;
  th3bufferClear(pBuffer);
  va_start(ap, zFormat);
  th3bufferFormatList(pBuffer, zFormat, ap);
  va_end(ap);
  return th3bufferText(pBuffer);
}

void th3bufferCopy(th3buffer *pTo, const th3buffer *pFrom) {
  th3bufferClear(pTo);
  th3bufferAppend(pTo, pFrom->z, pFrom->n);
}

void th3bufferFree(th3buffer *pBuffer) {
  th3free(pBuffer->z);
  memset(pBuffer, 0, sizeof(*pBuffer));
}

void th3bufferFreeWithItems(th3buffer *pBuffer) {
  int i;
  for (i = 0; i < TH3_LENGTH(pBuffer, void *); i++) th3free(TH3_ITEMS(pBuffer, void *)[i]);
  th3bufferFree(pBuffer);
}

TH3_SHARED const char *th3bufferText(const th3buffer *pBuffer) {
  return pBuffer->z ? pBuffer->z : "";
}
