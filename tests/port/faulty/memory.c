/*
** An allocator over malloc(), and mutexes over POSIX threads.
*/
#include <pthread.h>

#include "defect.h"

/* The size lies in the four bytes before each block. */
static int skew(void) { return defect("aligned-to-4") ? 4 : 8; }

static int memorySize(void *p) {
  int n = ((int *)p)[-1];
  if (defect("size-is-zero")) return 0;
  if (defect("size-16-bits")) return n & 0xffff;
  return defect("size-too-large") ? n + 64 : n;
}

static void *memoryMalloc(int n) {
  char *p = n > 1 << 24 ? 0 : malloc((size_t)n + 8);
  if (!p) return 0;
  p += skew();
  ((int *)p)[-1] = n;
  return p;
}

static void memoryFree(void *p) { free((char *)p - skew()); }

static void *memoryRealloc(void *p, int n) {
  int nOld = ((int *)p)[-1], nKept = nOld < n ? nOld : n;
  void *pNew = memoryMalloc(n);
  if (!pNew && defect("failed-realloc-wipes")) memset(p, 0, (size_t)nOld);
  if (!pNew) return 0;
  memset(pNew, 0, (size_t)nKept);
  if (!defect("realloc-forgets")) memcpy(pNew, p, (size_t)nKept);
  if (defect("realloc-keeps-size")) ((int *)pNew)[-1] = nOld;
  memoryFree(p);
  return pNew;
}

static int memoryRoundup(int n) { return (n + (defect("rounds-down") ? 0 : 7)) & ~7; }
static int memoryInit(void *p) { return p != 0; }

struct sqlite3_mutex {
  pthread_mutex_t real;
};

static sqlite3_mutex aStatic[16];

static sqlite3_mutex *mutexAlloc(int type) {
  int isRecursive = type == SQLITE_MUTEX_RECURSIVE && !defect("not-recursive") &&
                    !defect("not-recursive-and-no-try");
  pthread_mutexattr_t attributes;
  sqlite3_mutex *p;
  if (type > SQLITE_MUTEX_RECURSIVE && !defect("static-is-new")) return &aStatic[type];
  p = malloc(sizeof(*p));
  pthread_mutexattr_init(&attributes);
  if (isRecursive) pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
  pthread_mutex_init(&p->real, &attributes);
  return p;
}

static int mutexNothing(void) { return SQLITE_OK; }
static void mutexFree(sqlite3_mutex *p) { free(p); }

static void mutexEnter(sqlite3_mutex *p) {
  if (!defect("mutex-does-nothing")) pthread_mutex_lock(&p->real);
}

static int mutexTry(sqlite3_mutex *p) {
  if (defect("mutex-does-nothing")) return SQLITE_OK;
  return defect("not-recursive-and-no-try") || pthread_mutex_trylock(&p->real) ? SQLITE_BUSY : 0;
}

static void mutexLeave(sqlite3_mutex *p) {
  if (!defect("mutex-does-nothing")) pthread_mutex_unlock(&p->real);
}

int memoryConfigure(void) {
  sqlite3_mem_methods memory = {
      memoryMalloc, memoryFree, memoryRealloc, memorySize, memoryRoundup, memoryInit, 0, 0};
  sqlite3_mutex_methods mutexes = {mutexNothing, mutexNothing, mutexAlloc, mutexFree, mutexEnter,
                                   mutexTry,     mutexLeave,   0,          0};
  if (defect("null-roundup")) memory.xRoundup = 0;
  return sqlite3_config(SQLITE_CONFIG_MALLOC, &memory) ||
         sqlite3_config(SQLITE_CONFIG_MUTEX, &mutexes);
}
