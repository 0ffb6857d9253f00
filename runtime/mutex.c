/*
** A wrapper on SQLite's mutexes that checks how they are used. A mutex's count changes only while
** the real one is held, so the wrapper needs no lock of its own for it.
*/
#include "harness.h"

#if defined(TH3_OMIT_MUTEX_CHECK) || (defined(SQLITE_THREADSAFE) && !SQLITE_THREADSAFE)
void th3mutexWrap(void) {}
int th3mutexReleaseAll(void) { return 0; }
#else

typedef struct th3mutex {
  sqlite3_mutex *pReal;
  int type;
  int nHeld;
  struct th3mutex *pNext, **ppPrevious; /* Among those that are not static */
} th3mutex;

static sqlite3_mutex_methods th3realMutex;
static th3mutex th3staticMutexes[24];
static th3mutex *th3dynamicMutexes;

#define TH3_MUTEX(pMutex) ((th3mutex *)(void *)(pMutex))

static sqlite3_mutex *th3mutexAlloc(int type) {
  sqlite3_mutex *pReal = th3realMutex.xMutexAlloc(type);
  th3mutex *m;
  if (!pReal || type >= TH3_COUNT(th3staticMutexes)) return 0;
  if (type > SQLITE_MUTEX_RECURSIVE) {
    m = &th3staticMutexes[type];
    if (m->pReal == pReal) return (sqlite3_mutex *)(void *)m;
  } else {
    m = (th3mutex *)th3alloc(sizeof(th3mutex));
    if (!m) {
      th3realMutex.xMutexFree(pReal);
      return 0;
    }
    th3lock();
    m->pNext = th3dynamicMutexes;
    m->ppPrevious = &th3dynamicMutexes;
    if (m->pNext) m->pNext->ppPrevious = &m->pNext;
    th3dynamicMutexes = m;
    th3unlock();
  }
  m->pReal = pReal;
  m->type = type;
  return (sqlite3_mutex *)(void *)m;
}

static void th3mutexFree(sqlite3_mutex *pMutex) {
  th3mutex *m = TH3_MUTEX(pMutex);
  if (m->nHeld) th3error(&th3self, "a mutex was freed while it was held");
  th3realMutex.xMutexFree(m->pReal);
  if (m->type > SQLITE_MUTEX_RECURSIVE) return;
  th3lock();
  *m->ppPrevious = m->pNext;
  if (m->pNext) m->pNext->ppPrevious = m->ppPrevious;
  th3unlock();
  th3free(m);
}

static void th3mutexEnter(sqlite3_mutex *pMutex) {
  th3mutex *m = TH3_MUTEX(pMutex);
  th3realMutex.xMutexEnter(m->pReal);
  if (m->nHeld++ && m->type != SQLITE_MUTEX_RECURSIVE) {
    th3error(&th3self, "a mutex that is not recursive was entered twice");
  }
}

static int th3mutexTry(sqlite3_mutex *pMutex) {
  int rc = th3realMutex.xMutexTry(TH3_MUTEX(pMutex)->pReal);
  if (rc == SQLITE_OK) TH3_MUTEX(pMutex)->nHeld++;
  return rc;
}

static void th3mutexLeave(sqlite3_mutex *pMutex) {
  th3mutex *m = TH3_MUTEX(pMutex);
  if (m->nHeld == 0) {
    th3error(&th3self, "a mutex was left that was not held");
    return;
  }
  m->nHeld--;
  th3realMutex.xMutexLeave(m->pReal);
}

static int th3mutexHeld(sqlite3_mutex *pMutex) {
  return !th3realMutex.xMutexHeld || th3realMutex.xMutexHeld(TH3_MUTEX(pMutex)->pReal);
}

static int th3mutexNotHeld(sqlite3_mutex *pMutex) {
  return !th3realMutex.xMutexNotheld || th3realMutex.xMutexNotheld(TH3_MUTEX(pMutex)->pReal);
}

/* Plain scripts reach no error path that could misuse a mutex, and are spared the cost. */
static int th3mutexCheckIsWanted(void) {
  const th3module *pModule = th3theSuite.aModule;
  while (pModule->zName && !pModule->aCall && !pModule->faults) pModule++;
  return pModule->zName || th3self.pConfig->memdebug || th3options.faults || th3selectFaultKinds(0);
}

void th3mutexWrap(void) {
  sqlite3_mutex_methods methods;
  if (!th3mutexCheckIsWanted()) return;
  if (sqlite3_config(SQLITE_CONFIG_GETMUTEX, &th3realMutex) != SQLITE_OK) return;
  if (!th3realMutex.xMutexAlloc) {
    /* SQLite picks its mutexes only when it starts. */
    sqlite3_initialize();
    sqlite3_shutdown();
    sqlite3_config(SQLITE_CONFIG_GETMUTEX, &th3realMutex);
    if (!th3realMutex.xMutexAlloc) return;
  }
  memset(th3staticMutexes, 0, sizeof(th3staticMutexes));
  methods = th3realMutex;
  methods.xMutexAlloc = th3mutexAlloc;
  methods.xMutexFree = th3mutexFree;
  methods.xMutexEnter = th3mutexEnter;
  methods.xMutexTry = th3mutexTry;
  methods.xMutexLeave = th3mutexLeave;
  methods.xMutexHeld = th3mutexHeld;
  methods.xMutexNotheld = th3mutexNotHeld;
  sqlite3_config(SQLITE_CONFIG_MUTEX, &methods);
}

static int th3mutexRelease(th3mutex *m) {
  int wasHeld = m->nHeld > 0;
  for (; m->nHeld > 0; m->nHeld--) th3realMutex.xMutexLeave(m->pReal);
  return wasHeld;
}

int th3mutexReleaseAll(void) {
  th3mutex *m;
  int i, nHeld = 0;
  for (i = 0; i < TH3_COUNT(th3staticMutexes); i++) nHeld += th3mutexRelease(&th3staticMutexes[i]);
  for (m = th3dynamicMutexes; m; m = m->pNext) nHeld += th3mutexRelease(m);
  return nHeld;
}
#endif
