/*
** The one file that outlasts a run: the database of the pull-the-plug test.
*/
#include "preflight.h"

void th3portProgress(th3state *p) { th3heartbeat(p); }

#ifdef TH3_OMIT_PORT
int th3portClaim(th3state *p, const char *zFile, int isNew) {
  (void)zFile, (void)isNew;
  th3abandon(p, TH3_PORT_IS_OMITTED);
  return 0;
}
#else

static const char th3plugMark[] = "The pull-the-plug test of th3gen owns th3plug.db.\n";

/* True if the file is there, even empty. With `adopt`, it goes when the module ends. */
static int th3plugVisit(th3state *p, const char *zFile, const char *zSuffix, int adopt) {
  th3buffer name = {0, 0, 0}, path = {0, 0, 0};
  const char *zPath;
  int exists = 1;
  th3bufferFormat(&name, "%s%s", zFile, zSuffix);
  if (th3namesPath(th3bufferText(&name), &path, &zPath) == SQLITE_OK) {
    th3namesVfs()->xAccess(th3namesVfs(), zPath, SQLITE_ACCESS_EXISTS, &exists);
    if (!exists) exists = th3fileSize(p, name.z) >= 0;
    if (adopt) th3namesNoteCreated(zPath);
  }
  th3bufferFree(&name);
  th3bufferFree(&path);
  return exists;
}

static int th3plugMarkAsOurs(void) {
  const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_MAIN_DB;
  sqlite3_vfs *pVfs = th3namesVfs();
  sqlite3_file *f = (sqlite3_file *)th3alloc((size_t)pVfs->szOsFile);
  th3buffer path = {0, 0, 0};
  const char *zPath;
  int outFlags, rc = f ? th3namesPath("id", &path, &zPath) : SQLITE_NOMEM;
  if (rc == SQLITE_OK) rc = pVfs->xOpen(pVfs, zPath, f, flags, &outFlags);
  if (rc == SQLITE_OK) rc = f->pMethods->xWrite(f, th3plugMark, (int)sizeof(th3plugMark) - 1, 0);
  if (rc == SQLITE_OK) rc = f->pMethods->xSync(f, SQLITE_SYNC_FULL);
  if (f && f->pMethods) f->pMethods->xClose(f);
  th3bufferFree(&path);
  th3free(f);
  return rc;
}

int th3portClaim(th3state *p, const char *zFile, int isNew) {
  static const char *const azSuffix[] = {"", "-journal", "-wal", "-shm"};
  const char *zDirectory = p->pConfig->zDirectory ? p->pConfig->zDirectory : "", *zProblem = 0;
  const int nMark = (int)sizeof(th3plugMark) - 1;
  char aMark[sizeof(th3plugMark)];
  int i, isOurs, isTaken;
  if (p->caseSelection != TH3_SELECT_ALL) return 0;
  /* The power cut must leave nothing else behind. */
  th3dbCloseAll(p);
  th3namesDeleteAll(0);
  if (th3options.verbosity < 3) {
    th3error(p, "this test needs --verbosity 3 or more, to print the numbers of its commits");
    return 0;
  }
  if (th3namesFix(zFile, zDirectory, "th3plug.db") || th3namesFix("id", zDirectory, "th3plug.id")) {
    th3error(p, "xFullPathname must accept th3plug.db in the configuration's directory");
    return 0;
  }
  isOurs = th3fileRead(p, "id", 0, aMark, nMark) == SQLITE_OK &&
           memcmp(aMark, th3plugMark, (size_t)nMark) == 0;
  isTaken = th3plugVisit(p, "id", "", isOurs && !isNew);
  for (i = 0; i < TH3_COUNT(azSuffix); i++) {
    isTaken |= th3plugVisit(p, zFile, azSuffix[i], isOurs && !isNew);
  }
  if (isNew && isOurs) {
    zProblem = "th3plug.db is left from a power cut: run plug_check before plug_write runs again";
  } else if (isNew && isTaken) {
    zProblem = "th3plug.db or th3plug.id exists and is not this test's: set another `directory`";
  } else if (!isNew && !isOurs) {
    zProblem = "th3plug.id is missing or changed: plug_write has not run in this directory, or its "
               "xSync and xClose did not reach the medium";
  } else if (isNew && th3plugMarkAsOurs() != SQLITE_OK) {
    zProblem = "xOpen, xWrite or xSync failed on th3plug.id";
  }
  th3testCheckThat(p, !zProblem, zProblem);
  return !zProblem;
}
#endif
