/*
** --save: keeping the files that a failed fault left, for a person to look at.
*/
#include "fault.h"

#ifndef TH3_OMIT_FAULTS

#ifdef TH3_OUTPUT
/* With no files to write, the log gets an image that a module can hold. */
static void th3saveFile(th3state *p, const char *zName, const th3image *pImage) {
  th3buffer line = {0, 0, 0};
  unsigned char a[16];
  th3i64 offset;
  int i, isBlank;
  (void)p;
  th3say(1, "| size %lld pagesize %lld filename %s", pImage->nByte, pImage->nByte, zName);
  th3say(1, "| page 1 offset 0");
  for (offset = 0; offset < pImage->nByte; offset += (int)sizeof(a)) {
    th3imageRead(pImage, offset, a, (int)sizeof(a));
    th3bufferClear(&line);
    for (i = 0, isBlank = 1; i < (int)sizeof(a); i++) {
      th3bufferFormat(&line, " %c%c", "0123456789abcdef"[a[i] >> 4], "0123456789abcdef"[a[i] & 15]);
      isBlank &= a[i] == 0;
    }
    if (!isBlank) th3say(1, "| %lld:%s", offset, line.z);
  }
  th3say(1, "| end %s", zName);
  th3bufferFree(&line);
}
#else
#include <stdio.h>
#ifdef TH3_POSIX
#include <sys/stat.h>
#endif

static int th3writeNewFile(const char *zPath, const th3image *pImage) {
  FILE *pFile = fopen(zPath, "rb");
  char a[512];
  th3i64 offset;
  int isWritten = !pFile;
  if (!pFile) pFile = fopen(zPath, "wb");
  for (offset = 0; pFile && isWritten && offset < pImage->nByte; offset += (int)sizeof(a)) {
    size_t n = (size_t)TH3_MIN((int)sizeof(a), pImage->nByte - offset);
    th3imageRead(pImage, offset, a, (int)n);
    isWritten = fwrite(a, 1, n, pFile) == n;
  }
  return pFile && fclose(pFile) == 0 && isWritten;
}

/* The name ends as the test's does, so that SQLite finds a database's journal beside it. */
static void th3saveFile(th3state *p, const char *zName, const th3image *pImage) {
  th3buffer path = {0, 0, 0};
  int i;
#ifdef TH3_POSIX
  mkdir(th3options.zSave, 0777);
#endif
  th3bufferFormat(&path, "%s/", th3options.zSave);
  i = path.n;
  th3bufferFormat(&path, "%s%s.%s", p->now.id.z, p->faultId.z, zName);
  for (; i < path.n; i++) {
    if (strchr("/\\:<>|\"", path.z[i])) path.z[i] = '_';
  }
  th3say(1,
         th3writeNewFile(th3bufferText(&path), pImage)
             ? "Saved %s"
             : "Not saved, as it exists or cannot be written: %s",
         path.z);
  th3bufferFree(&path);
}
#endif

void th3saveFiles(th3state *p, const th3buffer *pFiles) {
  const th3savedFile *aFile = TH3_ITEMS(pFiles, th3savedFile);
  int i;
  for (i = 0; i < TH3_LENGTH(pFiles, th3savedFile); i++) {
    th3saveFile(p, th3namesShow(aFile[i].zPath), &aFile[i].image);
  }
}

#endif
