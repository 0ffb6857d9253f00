/*
** The harness's own access to a module's files: the th3file functions, and snapshots.
*/
#include "storage.h"

/* Whole files move in pieces of this size, which any storage handles. */
#define TH3_PIECE 512

/* SQLite never moves more at once, and the unix VFS relies on that. */
#define TH3_LARGEST_PAGE 65536

sqlite3_vfs *th3bottomVfs;
void (*th3onFilesChanged)(void);

static int th3filesChanged(int rc) {
  if (th3onFilesChanged) th3onFilesChanged();
  return rc;
}

typedef struct th3handle {
  sqlite3_file *pFile;
  th3buffer path;
} th3handle;

/*
** Whatever this returns, th3handleClose() must follow. A write on a journal or WAL says that it is
** a database, lest a VFS look for the database that it belongs to.
*/
static int th3handleOpen(th3handle *h, sqlite3_vfs *pVfs, const char *zFile, int isWriter) {
  int flags = isWriter ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY;
  const char *zPath;
  int rc, outFlags;
  memset(h, 0, sizeof(*h));
  th3hide();
  if (pVfs == th3namesVfs()) {
    rc = th3namesPath(zFile, &h->path, &zPath);
    if (rc != SQLITE_OK) return rc;
  } else {
    zPath = zFile;
  }
  h->pFile = (sqlite3_file *)th3alloc((size_t)pVfs->szOsFile);
  if (!h->pFile) return SQLITE_NOMEM;
  return pVfs->xOpen(pVfs, zPath, h->pFile, flags | SQLITE_OPEN_MAIN_DB, &outFlags);
}

static int th3handleClose(th3handle *h, int rc) {
  if (h->pFile && h->pFile->pMethods) {
    int rcClose = h->pFile->pMethods->xClose(h->pFile);
    if (rc == SQLITE_OK) rc = rcClose;
  }
  th3free(h->pFile);
  th3bufferFree(&h->path);
  th3unhide();
  return rc;
}

static int th3fileToImage(sqlite3_file *pFile, th3image *pImage) {
  char a[TH3_PIECE];
  th3i64 offset, nByte = 0;
  int rc = pFile->pMethods->xFileSize(pFile, &nByte);
  for (offset = 0; rc == SQLITE_OK && offset < nByte; offset += TH3_PIECE) {
    int n = (int)TH3_MIN(TH3_PIECE, nByte - offset);
    rc = pFile->pMethods->xRead(pFile, a, n, offset);
    if (rc == SQLITE_OK && !th3imageWrite(pImage, offset, a, n)) rc = SQLITE_NOMEM;
  }
  return rc;
}

static int th3imageToFile(sqlite3_vfs *pVfs, const char *zFile, const th3image *pImage) {
  char a[TH3_PIECE];
  th3handle h;
  th3i64 offset, nOld = 0;
  int rc = th3handleOpen(&h, pVfs, zFile, 1);
  if (rc == SQLITE_OK) rc = h.pFile->pMethods->xFileSize(h.pFile, &nOld);
  if (rc == SQLITE_OK && nOld > 0) rc = h.pFile->pMethods->xTruncate(h.pFile, 0);
  for (offset = 0; rc == SQLITE_OK && offset < pImage->nByte; offset += TH3_PIECE) {
    int n = (int)TH3_MIN(TH3_PIECE, pImage->nByte - offset);
    th3imageRead(pImage, offset, a, n);
    rc = h.pFile->pMethods->xWrite(h.pFile, a, n, offset);
  }
  return th3handleClose(&h, rc);
}

int th3fileStore(const char *zFile, const th3image *pImage) {
  return th3filesChanged(th3imageToFile(th3namesVfs(), zFile, pImage));
}

sqlite3_int64 th3fileSize(th3state *p, const char *zFile) {
  th3handle h;
  th3i64 nByte = -1;
  int rc = th3handleOpen(&h, th3namesVfs(), zFile, 0);
  (void)p;
  if (rc == SQLITE_OK) rc = h.pFile->pMethods->xFileSize(h.pFile, &nByte);
  return th3handleClose(&h, rc) == SQLITE_OK ? nByte : -1;
}

int th3fileRead(th3state *p, const char *zFile, sqlite3_int64 offset, void *pOut, int nByte) {
  th3handle h;
  int rc = th3handleOpen(&h, th3namesVfs(), zFile, 0), nDone;
  (void)p;
  memset(pOut, 0, (size_t)nByte);
  for (nDone = 0; rc == SQLITE_OK && nDone < nByte; nDone += TH3_LARGEST_PAGE) {
    rc = h.pFile->pMethods->xRead(h.pFile, (char *)pOut + nDone,
                                  TH3_MIN(TH3_LARGEST_PAGE, nByte - nDone), offset + nDone);
  }
  return th3handleClose(&h, rc);
}

int th3fileWrite(th3state *p, const char *zFile, sqlite3_int64 offset, const void *pIn, int nByte) {
  th3handle h;
  int rc = th3handleOpen(&h, th3namesVfs(), zFile, 1), nDone;
  (void)p;
  for (nDone = 0; rc == SQLITE_OK && nDone < nByte; nDone += TH3_LARGEST_PAGE) {
    rc = h.pFile->pMethods->xWrite(h.pFile, (const char *)pIn + nDone,
                                   TH3_MIN(TH3_LARGEST_PAGE, nByte - nDone), offset + nDone);
  }
  return th3filesChanged(th3handleClose(&h, rc));
}

int th3fileTruncate(th3state *p, const char *zFile, sqlite3_int64 nByte) {
  th3handle h;
  int rc = th3handleOpen(&h, th3namesVfs(), zFile, 1);
  (void)p;
  if (rc == SQLITE_OK) rc = h.pFile->pMethods->xTruncate(h.pFile, nByte);
  return th3filesChanged(th3handleClose(&h, rc));
}

int th3fileCopy(th3state *p, const char *zFrom, const char *zTo) {
  th3image image = {0, {0, 0, 0}};
  th3handle h;
  int rc = th3handleOpen(&h, th3namesVfs(), zFrom, 0);
  (void)p;
  if (rc == SQLITE_OK) rc = th3fileToImage(h.pFile, &image);
  rc = th3handleClose(&h, rc);
  if (rc == SQLITE_OK) rc = th3fileStore(zTo, &image);
  th3imageFree(&image);
  return rc;
}

int th3fileDelete(th3state *p, const char *zFile) {
  sqlite3_vfs *pVfs = th3namesVfs();
  th3buffer path = {0, 0, 0};
  const char *zPath;
  int rc, exists = 0;
  (void)p;
  th3hide();
  rc = th3namesPath(zFile, &path, &zPath);
  if (rc == SQLITE_OK && pVfs->xDelete(pVfs, zPath, 0) != SQLITE_OK) {
    /* VFSes differ in what they answer for a file that is not there. */
    rc = pVfs->xAccess(pVfs, zPath, SQLITE_ACCESS_EXISTS, &exists);
    if (exists) rc = SQLITE_IOERR_DELETE;
  }
  th3unhide();
  th3bufferFree(&path);
  return th3filesChanged(rc);
}

int th3fileDeleteDatabase(th3state *p, const char *zFile) {
  static const char *const azSuffix[] = {"-journal", "-wal", "-shm", ""};
  th3buffer name = {0, 0, 0};
  int i, rc = SQLITE_OK;
  for (i = 0; i < TH3_COUNT(azSuffix) && rc == SQLITE_OK; i++) {
    rc = th3fileDelete(p, th3bufferSetFormat(&name, "%s%s", zFile, azSuffix[i]));
  }
  th3bufferFree(&name);
  return rc;
}

#ifndef TH3_OMIT_FAULTS

th3image *th3snapshotAdd(th3buffer *pSnapshot, const char *zPath) {
  char *zCopy = th3strdup(zPath);
  th3savedFile *pFile =
      zCopy ? (th3savedFile *)th3bufferGrowZeroed(pSnapshot, (int)sizeof(th3savedFile)) : 0;
  if (!pFile) {
    th3free(zCopy);
    return 0;
  }

  pFile->zPath = zCopy;
  return &pFile->image;
}

th3image *th3snapshotFind(const th3buffer *pSnapshot, const char *zPath) {
  th3savedFile *aFile = TH3_ITEMS(pSnapshot, th3savedFile);
  int i;
  for (i = 0; i < TH3_LENGTH(pSnapshot, th3savedFile); i++) {
    if (strcmp(aFile[i].zPath, zPath) == 0) return &aFile[i].image;
  }
  return 0;
}

static void th3snapshotShare(void *pSnapshot, const char *zPath, const th3image *pImage) {
  th3image *pCopy = th3snapshotAdd((th3buffer *)pSnapshot, zPath);
  if (pCopy) th3imageCopy(pCopy, pImage);
}

/* Some storage cannot open a file twice, so a handle that SQLite has is borrowed. */
static int th3snapshotRead(th3buffer *pSnapshot, const char *zPath) {
  th3image image = {0, {0, 0, 0}};
  sqlite3_file *pOpen = th3layerFindOpen(zPath);
  th3handle h;
  int rc, exists = 0;
  rc = th3bottomVfs->xAccess(th3bottomVfs, zPath, SQLITE_ACCESS_EXISTS, &exists);
  if (rc != SQLITE_OK || !exists) return rc;
  if (pOpen) {
    rc = th3fileToImage(pOpen, &image);
  } else {
    rc = th3handleOpen(&h, th3bottomVfs, zPath, 0);
    rc = th3handleClose(&h, rc == SQLITE_OK ? th3fileToImage(h.pFile, &image) : rc);
  }
  th3snapshotShare(pSnapshot, zPath, &image);
  th3imageFree(&image);
  return rc;
}

int th3snapshotTake(th3buffer *pSnapshot) {
  const char *zPath;
  int i, rc = SQLITE_OK;
  th3snapshotFree(pSnapshot);
  if (th3bottomVfs == th3ramVfs()) {
    th3ramEach(th3snapshotShare, pSnapshot);
    return SQLITE_OK;
  }
  th3hide();
  for (i = 0; rc == SQLITE_OK && (zPath = th3namesCreated(i)) != 0; i++) {
    rc = th3snapshotRead(pSnapshot, zPath);
  }
  th3unhide();
  return rc;
}

int th3snapshotRestore(const th3buffer *pSnapshot) {
  const th3savedFile *aFile = TH3_ITEMS(pSnapshot, th3savedFile);
  int i, rc = SQLITE_OK;
  th3namesDeleteAll(0);
  for (i = 0; rc == SQLITE_OK && i < TH3_LENGTH(pSnapshot, th3savedFile); i++) {
    if (th3bottomVfs == th3ramVfs()) {
      th3image *pImage = th3ramImage(aFile[i].zPath);
      if (pImage) th3imageCopy(pImage, &aFile[i].image);
    } else {
      const char *zPadded = th3namesNoteCreated(aFile[i].zPath);
      rc = zPadded ? th3imageToFile(th3bottomVfs, zPadded, &aFile[i].image) : SQLITE_NOMEM;
    }
  }
  return rc;
}

void th3snapshotFree(th3buffer *pSnapshot) {
  th3savedFile *aFile = TH3_ITEMS(pSnapshot, th3savedFile);
  int i;
  for (i = 0; i < TH3_LENGTH(pSnapshot, th3savedFile); i++) {
    th3free(aFile[i].zPath);
    th3imageFree(&aFile[i].image);
  }
  th3bufferFree(pSnapshot);
}

#endif
