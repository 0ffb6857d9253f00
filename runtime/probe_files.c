/*
** The probes that read and change a module's files.
*/
#include "probe.h"

#ifndef TH3_OMIT_DAMAGE

static int th3probeSize(const th3probeCall *c) {
  th3i64 nByte = th3fileSize(c->p, th3argText(c, 0));
  return nByte < 0 ? SQLITE_OK : th3answerInt(c, nByte);
}

/* A negative offset counts from the end. */
static th3i64 th3argOffset(const th3probeCall *c) {
  th3i64 offset = c->nArg > 1 ? sqlite3_value_int64(c->apArg[1]) : 0;
  return offset < 0 ? th3fileSize(c->p, th3argText(c, 0)) + offset : offset;
}

static int th3probeRead(const th3probeCall *c) {
  th3buffer bytes = {0, 0, 0};
  th3i64 offset = th3argOffset(c);
  int n = th3argInt(c, 2, (int)(th3fileSize(c->p, th3argText(c, 0)) - offset));
  int rc = n < 0 ? SQLITE_CANTOPEN : SQLITE_OK;
  if (n > 0 && th3bufferGrow(&bytes, n))
    rc = th3fileRead(c->p, th3argText(c, 0), offset, bytes.z, n);
  th3answerBlob(c, &bytes);
  return rc;
}

static int th3probeWord(const th3probeCall *c) {
  unsigned char a[4];
  int rc = th3fileRead(c->p, th3argText(c, 0), th3argOffset(c), a, 4);
  th3answerInt(c, (th3i64)a[0] << 24 | a[1] << 16 | a[2] << 8 | a[3]);
  return rc;
}

static int th3probeWrite(const th3probeCall *c) {
  th3i64 offset = th3argOffset(c);
  int i, j, rc = SQLITE_OK;
  for (i = 2; i < c->nArg && rc == SQLITE_OK; i++) {
    unsigned char aWord[4];
    const void *pData = aWord;
    int n = 4;
    if (sqlite3_value_type(c->apArg[i]) == SQLITE_INTEGER) {
      th3u64 word = (th3u64)sqlite3_value_int64(c->apArg[i]);
      for (j = 0; j < 4; j++) aWord[j] = (unsigned char)(word >> (24 - 8 * j));
    } else {
      pData = sqlite3_value_blob(c->apArg[i]);
      n = sqlite3_value_bytes(c->apArg[i]);
    }
    rc = th3fileWrite(c->p, th3argText(c, 0), offset, pData, n);
    offset += n;
  }
  return rc;
}

static int th3probeTruncate(const th3probeCall *c) {
  return th3fileTruncate(c->p, th3argText(c, 0), th3argOffset(c));
}

static int th3probeDelete(const th3probeCall *c) { return th3fileDelete(c->p, th3argText(c, 0)); }

/* Without its locks and shared memory, the copy is what the death of the process would leave. */
static int th3probeCopy(const th3probeCall *c) {
  static const char *const azSuffix[] = {"", "-journal", "-wal"};
  th3buffer from = {0, 0, 0}, to = {0, 0, 0};
  int i, rc = th3fileDeleteDatabase(c->p, th3argText(c, 1));
  for (i = 0; i < TH3_COUNT(azSuffix) && rc == SQLITE_OK; i++) {
    th3bufferSet(&from, th3argText(c, 0));
    th3bufferSet(&to, th3argText(c, 1));
    th3bufferAppendText(&from, azSuffix[i]);
    th3bufferAppendText(&to, azSuffix[i]);
    if (i > 0 && th3fileSize(c->p, th3bufferText(&from)) < 0) continue;
    rc = th3fileCopy(c->p, th3bufferText(&from), th3bufferText(&to));
  }
  th3bufferFree(&from);
  th3bufferFree(&to);
  return rc;
}

static int th3probePeek(const th3probeCall *c) {
  return th3answerInt(c, th3damagePeek(c->p, th3argText(c, 0), th3argText(c, 1)));
}

static int th3probePatch(const th3probeCall *c) {
  th3damagePatch(c->p, th3argText(c, 0), th3argText(c, 1));
  return SQLITE_OK;
}

static int th3probeSealWal(const th3probeCall *c) {
  th3damageSealWal(c->p, th3argText(c, 0));
  return SQLITE_OK;
}

const th3probeEntry th3fileProbes[] = {{"th3_size", 1, 1, th3probeSize},
                                       {"th3_read", 1, 3, th3probeRead},
                                       {"th3_word", 2, 2, th3probeWord},
                                       {"th3_write", 3, 99, th3probeWrite},
                                       {"th3_truncate", 2, 2, th3probeTruncate},
                                       {"th3_delete", 1, 1, th3probeDelete},
                                       {"th3_copy", 2, 2, th3probeCopy},
                                       {"th3_peek", 2, 2, th3probePeek},
                                       {"th3_patch", 2, 2, th3probePatch},
                                       {"th3_seal_wal", 1, 1, th3probeSealWal},
                                       {"", 0, 0, 0}};

#endif
