/*
** Growing text and arrays in harness memory.
*/
#include "base.h"

#define TH3_BUFFER_LIMIT 0x7ffffff0

void *th3bufferGrow(th3buffer *pBuffer, int n) {
  char *zAdded;
  if (n >= pBuffer->nAlloc - pBuffer->n) {
    th3i64 nNeeded = (th3i64)pBuffer->n + n + 1;
    th3i64 nAlloc = TH3_MIN(nNeeded + pBuffer->n / 2 + 31, TH3_BUFFER_LIMIT);
    char *zNew = nAlloc < nNeeded ? 0 : (char *)th3realloc(pBuffer->z, (size_t)nAlloc);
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

void th3bufferAppend(th3buffer *pBuffer, const void *pData, int n) {
  void *pAdded = n ? th3bufferGrow(pBuffer, n) : 0;
  if (pAdded) memcpy(pAdded, pData, (size_t)n);
}

void th3bufferAppendText(th3buffer *pBuffer, const char *z) {
  th3bufferAppend(pBuffer, z, (int)strlen(z));
}

static void th3bufferSink(void *pArg, const char *z, int n) {
  th3bufferAppend((th3buffer *)pArg, z, n);
}

void th3bufferFormat(th3buffer *pBuffer, const char *zFormat, ...) {
  va_list ap;
  va_start(ap, zFormat);
  th3formatTo(th3bufferSink, pBuffer, zFormat, ap);
  va_end(ap);
}

void th3bufferTruncate(th3buffer *pBuffer, int n) {
  if (n < pBuffer->n) {
    pBuffer->n = n;
    pBuffer->z[n] = 0;
  }
}

void th3bufferSet(th3buffer *pBuffer, const char *z) {
  if (z == pBuffer->z) return;
  th3bufferTruncate(pBuffer, 0);
  th3bufferAppendText(pBuffer, z);
}

void th3bufferCopy(th3buffer *pTo, const th3buffer *pFrom) {
  th3bufferTruncate(pTo, 0);
  th3bufferAppend(pTo, pFrom->z, pFrom->n);
}

void th3bufferFree(th3buffer *pBuffer) {
  th3free(pBuffer->z);
  memset(pBuffer, 0, sizeof(*pBuffer));
}

const char *th3bufferText(const th3buffer *pBuffer) { return pBuffer->z ? pBuffer->z : ""; }
