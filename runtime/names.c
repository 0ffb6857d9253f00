/*
** The VFS that connections open. It remembers the files that a module creates, and on real storage
** turns each name that a test uses into a scratch name that nothing else has, so that no test can
** reach a file that it did not create. It sits above any shim, which might not pass names down.
*/
#include "storage.h"

typedef struct th3alias {
  char *zFile; /* What the test says */
  char *zPath; /* The full scratch name */
} th3alias;

static struct {
  sqlite3_vfs *pBelow;
  const char *zDirectory; /* Null if tests keep their own names */
  th3buffer aliases;
  th3buffer created;      /* Padded paths, each in a th3buffer */
  unsigned long iScratch; /* Numbers the next scratch name */
  int nLeakedFile;        /* Open when the module began */
  th3buffer shown;
} th3names;

static const char *const th3companions[] = {"-journal", "-wal", "-shm"};

/* How many names may be taken by what earlier runs left behind. */
#define TH3_SCRATCH_TRIES 1000

int th3namesStemLength(const char *zFile) {
  int i, n = (int)strlen(zFile);
  for (i = 0; i < TH3_COUNT(th3companions); i++) {
    if (th3endsWith(zFile, th3companions[i])) return n - (int)strlen(th3companions[i]);
  }
  return n;
}

/* Some VFSes look before and after a name for what SQLite keeps there, so surround it by zeros. */
static const char *th3namesPad(th3buffer *pOut, const char *zPath, const char *zSuffix) {
  th3bufferClear(pOut);
  th3bufferGrowZeroed(pOut, 4);
  th3bufferFormat(pOut, "%s%s", zPath, zSuffix);
  th3bufferGrowZeroed(pOut, 4);
  return pOut->n >= 8 ? pOut->z + 4 : "";
}

static int th3namesIsTaken(const char *zPath) {
  th3buffer padded = {0, 0, 0};
  int i, isTaken = 0;
  for (i = -1; i < TH3_COUNT(th3companions) && !isTaken; i++) {
    const char *zName = th3namesPad(&padded, zPath, i < 0 ? "" : th3companions[i]);
    th3names.pBelow->xAccess(th3names.pBelow, zName, SQLITE_ACCESS_EXISTS, &isTaken);
  }
  th3bufferFree(&padded);
  return isTaken;
}

static void th3namesSetDirectory(th3buffer *pName, const char *zDirectory) {
  th3bufferSet(pName, zDirectory);
  if (pName->n && !strchr("/\\:", pName->z[pName->n - 1])) th3bufferAppendByte(pName, '/');
}

/* Eight letters and digits, then ".db": a FAT volume takes it. */
static void th3namesNextScratch(th3buffer *pName) {
  const char *zDirectory = th3names.zDirectory ? th3names.zDirectory : "";
  int isShared = th3layer.pStorage != th3ramVfs() || th3bottomVfs != th3ramVfs();
  th3u64 number = (th3u64)(isShared ? th3platformProcess() : 0) * 18000 + th3names.iScratch++;
  int i;
  th3namesSetDirectory(pName, zDirectory);
  th3bufferAppendByte(pName, 't');
  for (i = 0; i < 7; i++, number /= 36) {
    int digit = (int)(number % 36);
    th3bufferAppendByte(pName, digit < 10 ? '0' + digit : 'a' + digit - 10);
  }
  th3bufferAppendText(pName, ".db");
}

static int th3namesAlias(const char *zFile, int n, const char *zPath) {
  th3alias alias;
  alias.zFile = th3strdup(zFile);
  alias.zPath = th3strdup(zPath);
  if (alias.zFile) alias.zFile[n] = 0;
  if (alias.zFile && alias.zPath) th3bufferAppend(&th3names.aliases, &alias, (int)sizeof(alias));
  return th3outOfMemory ? SQLITE_CANTOPEN : SQLITE_OK;
}

int th3namesFix(const char *zFile, const char *zDirectory, const char *zFixed) {
  sqlite3_vfs *pVfs = th3names.pBelow;
  th3buffer name = {0, 0, 0};
  char *zPath = (char *)th3alloc((size_t)pVfs->mxPathname + 1);
  int rc = SQLITE_CANTOPEN;
  th3namesSetDirectory(&name, zDirectory);
  th3bufferAppendText(&name, zFixed);
  if (!th3outOfMemory) rc = pVfs->xFullPathname(pVfs, name.z, pVfs->mxPathname + 1, zPath) & 0xff;
  if (rc == SQLITE_OK) rc = th3namesAlias(zFile, (int)strlen(zFile), zPath);
  th3bufferFree(&name);
  th3free(zPath);
  return rc;
}

/* Give the first n bytes of zFile a scratch name, using zOut as working space. */
static int th3namesInvent(const char *zFile, int n, int nOut, char *zOut) {
  th3buffer name = {0, 0, 0};
  int nTry = 0, rc;
  th3hide();
  do {
    th3namesNextScratch(&name);
    rc = th3names.pBelow->xFullPathname(th3names.pBelow, th3bufferText(&name), nOut, zOut) & 0xff;
    if (++nTry > TH3_SCRATCH_TRIES) rc = SQLITE_CANTOPEN;
  } while (rc == SQLITE_OK && th3namesIsTaken(zOut));
  th3unhide();
  th3bufferFree(&name);
  return rc == SQLITE_OK ? th3namesAlias(zFile, n, zOut) : rc;
}

static const th3alias *th3namesFind(const char *z, int n) {
  const th3alias *aAlias = TH3_ITEMS(&th3names.aliases, th3alias);
  int i;
  for (i = 0; i < TH3_LENGTH(&th3names.aliases, th3alias); i++) {
    if (th3equalsPart(aAlias[i].zFile, z, n) || th3equalsPart(aAlias[i].zPath, z, n)) {
      return aAlias + i;
    }
  }
  return 0;
}

static int th3namesFullPathname(sqlite3_vfs *pVfs, const char *zFile, int nOut, char *zOut) {
  th3buffer path = {0, 0, 0};
  const th3alias *pAlias;
  int n, rc;
  pVfs = th3names.pBelow;
  while (th3startsWith(zFile, "./") && zFile[2]) zFile += 2;
  /* A connection that an earlier module leaked must not share its cache with a new one. */
  if (!TH3_HAS_OTHER_STORAGE || (!th3names.zDirectory && !th3names.nLeakedFile)) {
    return pVfs->xFullPathname(pVfs, zFile, nOut, zOut);
  }
  n = th3namesStemLength(zFile);
  if (n == 0) n = (int)strlen(zFile);
  if (!th3namesFind(zFile, n)) {
    rc = th3namesInvent(zFile, n, nOut, zOut);
    if (rc != SQLITE_OK) return rc;
  }
  pAlias = th3namesFind(zFile, n);
  /* Ask again, so that a fault can strike whether or not the name is new. */
  rc = pVfs->xFullPathname(pVfs, th3bufferSetFormat(&path, "%s%s", pAlias->zPath, zFile + n), nOut,
                           zOut);
  if ((rc & 0xff) == SQLITE_OK) {
    if (!path.z || path.n >= nOut) rc = SQLITE_CANTOPEN;
    if (rc != SQLITE_CANTOPEN) memcpy(zOut, path.z, (size_t)path.n + 1);
  }
  th3bufferFree(&path);
  return rc;
}

int th3namesPath(const char *zFile, th3buffer *pPath, const char **pzPath) {
  int nOut = th3namesVfs()->mxPathname + 1;
  char *zOut = (char *)th3alloc((size_t)nOut);
  int rc = zOut ? th3namesFullPathname(0, zFile, nOut, zOut) & 0xff : SQLITE_CANTOPEN;
  *pzPath = th3namesPad(pPath, rc == SQLITE_OK ? zOut : "", "");
  th3free(zOut);
  return th3outOfMemory ? SQLITE_CANTOPEN : rc;
}

const char *th3namesShow(const char *zPath) {
  int n = th3namesStemLength(zPath);
  const th3alias *pAlias = th3namesFind(zPath, n);
  if (!pAlias) return zPath;
  return th3bufferSetFormat(&th3names.shown, "%s%s", pAlias->zFile, zPath + n);
}

const char *th3namesCreated(int i) {
  if (i >= TH3_LENGTH(&th3names.created, th3buffer)) return 0;
  return TH3_ITEMS(&th3names.created, th3buffer)[i].z + 4;
}

static int th3namesIndex(const char *zPath) {
  const char *zCreated;
  int i;
  for (i = 0; (zCreated = th3namesCreated(i)) != 0; i++) {
    if (strcmp(zCreated, zPath) == 0) return i;
  }
  return -1;
}

const char *th3namesNoteCreated(const char *zPath) {
  th3buffer padded = {0, 0, 0};
  int i = th3namesIndex(zPath);
  if (i >= 0) return th3namesCreated(i);
  i = TH3_LENGTH(&th3names.created, th3buffer);
  if (*th3namesPad(&padded, zPath, "")) {
    th3bufferAppend(&th3names.created, &padded, (int)sizeof(padded));
  }
  return th3namesCreated(i);
}

static void th3namesForget(int i) {
  th3buffer *aCreated = TH3_ITEMS(&th3names.created, th3buffer);
  int last = TH3_LENGTH(&th3names.created, th3buffer) - 1;
  th3bufferFree(aCreated + i);
  aCreated[i] = aCreated[last];
  th3bufferTruncate(&th3names.created, last * (int)sizeof(th3buffer));
}

/* True for a scratch name, and for the names that SQLite derives from one. */
static int th3namesIsOurs(const char *zPath) {
  int i;
  if (!TH3_HAS_OTHER_STORAGE || !th3names.zDirectory) return 1;
  for (i = 0; i < TH3_LENGTH(&th3names.aliases, th3alias); i++) {
    const char *zOurs = TH3_ITEMS(&th3names.aliases, th3alias)[i].zPath;
    /* Leave out ".db", which SQLITE_ENABLE_8_3_NAMES replaces. */
    if (strncmp(zPath, zOurs, strlen(zOurs) - 2) == 0) return 1;
  }
  return 0;
}

/* A journal in a test's data can name any file as its super-journal, so all three check. */
static int th3namesOpen(sqlite3_vfs *pVfs, const char *zPath, sqlite3_file *pFile, int flags,
                        int *pOutFlags) {
  pVfs = th3names.pBelow;
  if (zPath && !th3namesIsOurs(zPath)) {
    pFile->pMethods = 0;
    return SQLITE_CANTOPEN;
  }
  if (TH3_HAS_OTHER_STORAGE && zPath && th3names.zDirectory && (flags & SQLITE_OPEN_CREATE)) {
    th3namesNoteCreated(zPath);
  }
  return pVfs->xOpen(pVfs, zPath, pFile, flags, pOutFlags);
}

static int th3namesDelete(sqlite3_vfs *pVfs, const char *zPath, int syncDirectory) {
  int i = TH3_HAS_OTHER_STORAGE ? th3namesIndex(zPath) : -1, rc;
  pVfs = th3names.pBelow;
  if (!th3namesIsOurs(zPath)) return SQLITE_IOERR_DELETE_NOENT;
  rc = pVfs->xDelete ? pVfs->xDelete(pVfs, zPath, syncDirectory) : SQLITE_OK;
  if (rc == SQLITE_OK && i >= 0) th3namesForget(i);
  return rc;
}

static int th3namesAccess(sqlite3_vfs *pVfs, const char *zPath, int flags, int *pAnswer) {
  pVfs = th3names.pBelow;
  if (flags == SQLITE_ACCESS_EXISTS && !th3namesIsOurs(zPath)) {
    *pAnswer = 0;
    return SQLITE_OK;
  }
  return pVfs->xAccess(pVfs, zPath, flags, pAnswer);
}

sqlite3_vfs *th3namesVfs(void) {
  static sqlite3_vfs vfs;
  if (!vfs.zName) {
    th3vfsInit(&vfs, "th3", 0);
    vfs.xOpen = th3namesOpen;
    vfs.xDelete = th3namesDelete;
    vfs.xAccess = th3namesAccess;
    vfs.xFullPathname = th3namesFullPathname;
  }
  return &vfs;
}

void th3namesConfigure(sqlite3_vfs *pBelow, const char *zDirectory) {
  th3names.pBelow = pBelow;
  th3names.zDirectory = zDirectory;
  th3namesVfs()->szOsFile = pBelow->szOsFile;
  th3namesVfs()->mxPathname = pBelow->mxPathname;
}

void th3namesDeleteAll(int forget) {
  sqlite3_vfs *pVfs = th3names.pBelow;
  th3buffer shm = {0, 0, 0};
  const char *zPath;
  th3hide();
  while (TH3_HAS_OTHER_STORAGE && (zPath = th3namesCreated(0)) != 0) {
    if (pVfs->xDelete) {
      pVfs->xDelete(pVfs, zPath, 0);
      /* The storage creates this one by itself, and leaves it if the WAL stays. */
      if (th3endsWith(zPath, ".db")) pVfs->xDelete(pVfs, th3namesPad(&shm, zPath, "-shm"), 0);
    }
    th3namesForget(0);
  }
  th3unhide();
  th3bufferFree(&shm);
  th3ramDeleteAll();
  if (!forget) return;
  th3bufferFreeWithItems(&th3names.aliases); /* An alias is two pointers */
  th3bufferFree(&th3names.created);
  th3bufferFree(&th3names.shown);
  th3names.nLeakedFile = th3layer.nOpenFile;
  if (!th3names.nLeakedFile) th3names.iScratch = 0;
}
