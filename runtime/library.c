/*
** Starting and stopping the SQLite under test, with the global settings of a configuration.
*/
#include "preflight.h"

#if defined(TH3_WEAK_SYMBOLS) && !defined(SQLITE_OMIT_SHARED_CACHE)
#pragma weak sqlite3_enable_shared_cache
#endif

/* The most log text that one case may keep. */
#ifdef TH3_HEAP_SIZE
#define TH3_LOG_LIMIT 2048
#else
#define TH3_LOG_LIMIT 1048576
#endif

int th3libraryIsSpoiled;
th3holdings th3libraryHoldings;

static struct {
  int isStarted;
  sqlite3_mem_methods allocator; /* What SQLite had before the configuration changed it */
  sqlite3_mutex_methods mutexes;
  sqlite3_pcache_methods2 pageCache;
  int hasThreading, hasPageCache; /* True if these may differ from SQLite's defaults */
  char *pHeap, *pPages;
  long nAllocationBefore;
  th3heapLimits heapLimits;
  int hasTempDirectory;
} th3library;

#ifndef TH3_OMIT_PLANS
static void th3onLog(void *pArg, int rc, const char *zMessage) {
  th3state *p = (th3state *)pArg;
  if (th3hidden || !p->pModule) return;
  if (p->now.log.n > TH3_LOG_LIMIT) {
    p->isLogCut = 1;
    return;
  }
  th3bufferFormat(&p->now.log, "%s%r %s", p->now.log.n ? " " : "", rc, zMessage);
}
#endif

int th3refuse(th3buffer *pWhy, int rc, const char *zFormat, ...) {
  va_list ap;
  va_start(ap, zFormat);
  th3bufferFormatList(pWhy, zFormat, ap);
  va_end(ap);
  return rc;
}

static int th3libraryConfigure(const th3config *pConfig, th3buffer *pWhy) {
  const th3slots *pPages = &pConfig->pagecache;
  int rc;
  if (pConfig->threading && sqlite3_config(pConfig->threading) != SQLITE_OK &&
      pConfig->threading != SQLITE_CONFIG_SINGLETHREAD) {
    return th3refuse(pWhy, SQLITE_NOTFOUND, "threading needs THREADSAFE");
  }
#ifdef TH3_OMIT_POOLS
  if (pConfig->heapSize || pPages->size > 0 || pConfig->lookaside.size > 0) {
    return th3refuse(pWhy, SQLITE_ERROR, "memory pools need what TH3_OMIT_POOLS leaves out");
  }
#else
  if (pConfig->heapSize) th3library.pHeap = (char *)th3realloc(0, pConfig->heapSize);
  if (pPages->size > 0) {
    th3library.pPages = (char *)th3realloc(0, (size_t)pPages->size * (size_t)pPages->count);
  }
  if (th3outOfMemory) return SQLITE_NOMEM;
  if (pConfig->heapSize) th3allocatorUseHeap(th3library.pHeap, pConfig->heapSize);
#endif
  if (pPages->size >= 0) {
    sqlite3_config(SQLITE_CONFIG_PAGECACHE, th3library.pPages, pPages->size, pPages->count);
  }
  rc = pConfig->xConfigure ? pConfig->xConfigure() : 0;
  return rc ? th3refuse(pWhy, SQLITE_ERROR, "the %s function returned %d", "configure", rc) : 0;
}

#ifdef TH3_OMIT_OTHER_STORAGE
static int th3libraryStackStorage(const th3config *pConfig, th3buffer *pWhy) {
  if (pConfig->zVfs || pConfig->xSetup || strcmp(pConfig->zStorage, "ram") != 0) {
    return th3refuse(pWhy, SQLITE_ERROR,
                     "storage, vfs and setup need what TH3_OMIT_OTHER_STORAGE leaves out");
  }
  th3ramSetDevice(pConfig->sectorSize, pConfig->device);
  th3layer.pStorage = th3bottomVfs = th3ramVfs();
  th3namesConfigure(TH3_HAS_LAYER ? th3layerVfs() : th3ramVfs(), 0);
  return sqlite3_vfs_register(th3namesVfs(), 1);
}
#else
/* Null if there is no such VFS. */
static sqlite3_vfs *th3findStorage(const char *zName) {
  if (strcmp(zName, "ram") == 0) return th3ramVfs();
  return strcmp(zName, "native") == 0 ? th3nativeVfs : sqlite3_vfs_find(zName);
}

/* A shim that wraps the fault layer cannot also lie under it: calls would go round for ever. */
static int th3storageWrapsLayer(sqlite3_vfs *pStorage) {
  static const char zProbe[] = "\0\0\0\0th3probe\0\0\0";
  unsigned long nCall = th3layer.nCall;
  int exists;
  th3layer.pStorage = th3ramVfs();
  th3portCalling("xAccess");
  if (pStorage->xAccess) pStorage->xAccess(pStorage, zProbe + 4, SQLITE_ACCESS_EXISTS, &exists);
  th3portCalling(0);
  return th3layer.nCall != nCall;
}

static int th3libraryStackStorage(const th3config *pConfig, th3buffer *pWhy) {
  sqlite3_vfs *pStorage = th3findStorage(pConfig->zStorage);
  sqlite3_vfs *pTested;
  const char *zDirectory = pConfig->zDirectory;
  int rc;
  th3ramSetDevice(pConfig->sectorSize, pConfig->device);
  th3layer.pStorage = pStorage ? pStorage : th3ramVfs();
  sqlite3_vfs_register(th3ramVfs(), 0);
  sqlite3_vfs_register(th3layerVfs(), 1);
  rc = pConfig->xSetup ? pConfig->xSetup() : 0;
  if (rc) return th3refuse(pWhy, SQLITE_ERROR, "the %s function returned %d", "setup", rc);

  pStorage = th3findStorage(pConfig->zStorage);
  pTested = pConfig->zVfs ? sqlite3_vfs_find(pConfig->zVfs) : th3layerVfs();
  if (!pStorage && strcmp(pConfig->zStorage, "native") == 0) {
    return th3refuse(pWhy, SQLITE_NOTFOUND, "this build has no VFS of its own");
  }
  if (!pStorage || !pTested) {
    return th3refuse(pWhy, SQLITE_ERROR, "no VFS is registered as \"%s\": register it in setup",
                     pStorage ? pConfig->zVfs : pConfig->zStorage);
  }
  rc = th3preflightVfs(pStorage, pWhy);
  if (rc == SQLITE_OK) rc = th3preflightVfs(pTested, pWhy);
  if (rc != SQLITE_OK) return rc;
  if (th3storageWrapsLayer(pStorage)) {
    return th3refuse(pWhy, SQLITE_ERROR,
                     "\"%s\" wraps the fault layer: name it as vfs, not storage",
                     pConfig->zStorage);
  }
  th3layer.pStorage = pStorage;
  th3bottomVfs = th3storageWrapsLayer(pTested) ? pStorage : pTested;
  th3layer.pStorage = pStorage;
  th3layerVfs()->mxPathname = pStorage->mxPathname;

  if (!zDirectory && th3bottomVfs == th3nativeVfs) zDirectory = th3options.zScratch;
  if (!zDirectory && (pStorage != th3ramVfs() || pConfig->zVfs)) zDirectory = "";
  th3namesConfigure(pTested, zDirectory);
  return sqlite3_vfs_register(th3namesVfs(), 1);
}
#endif

int th3libraryStart(th3state *p, th3function xConfigure, th3buffer *pWhy) {
  const th3config *pConfig = p->pConfig;
  int rc, rcModule = 0;
  sqlite3_shutdown();
  th3library.isStarted = 1;
  th3libraryIsSpoiled = 0;
  th3library.nAllocationBefore = th3allocator.nAllocation;
  th3library.hasThreading = pConfig->threading || xConfigure;
  th3library.hasPageCache = pConfig->pagecache.size >= 0 || xConfigure;
  sqlite3_config(SQLITE_CONFIG_GETMALLOC, &th3library.allocator);
  sqlite3_config(SQLITE_CONFIG_GETMUTEX, &th3library.mutexes);
  sqlite3_config(SQLITE_CONFIG_GETPCACHE2, &th3library.pageCache);
  rc = th3libraryConfigure(pConfig, pWhy);
  if (rc != SQLITE_OK) return rc;
#ifndef TH3_OMIT_PLANS
  sqlite3_config(SQLITE_CONFIG_LOG, th3onLog, (void *)p);
#endif
  if (xConfigure) rcModule = xConfigure(p);
  rc = p->pModule ? SQLITE_OK : th3preflightMemory(pWhy);
  if (rc != SQLITE_OK) return rc;
  th3mutexWrap();
  th3allocatorWrap(pConfig->memdebug);
  rc = sqlite3_initialize();
  if (pWhy->n) return SQLITE_ERROR;
  if (rc) return th3refuse(pWhy, rc, "sqlite3_initialize() returned %r", rc);
  th3nativeVfs = sqlite3_vfs_find(0);
  if (th3nativeVfs == th3ramVfs()) th3nativeVfs = 0;
  rc = th3libraryStackStorage(pConfig, pWhy);
  th3heapLimitsGet(&th3library.heapLimits);
  th3library.hasTempDirectory = sqlite3_temp_directory != 0;
  th3holdingsGet(&th3libraryHoldings);
  return rc != SQLITE_OK ? rc : rcModule;
}

void th3heapLimitsGet(th3heapLimits *pLimits) {
  pLimits->soft = sqlite3_soft_heap_limit64(-1);
#if SQLITE_VERSION_NUMBER >= 3031000
  pLimits->hard = sqlite3_hard_heap_limit64(-1);
#else
  pLimits->hard = 0;
#endif
}

void th3heapLimitsSet(const th3heapLimits *pLimits) {
#if SQLITE_VERSION_NUMBER >= 3031000
  sqlite3_hard_heap_limit64(pLimits->hard);
#endif
  sqlite3_soft_heap_limit64(pLimits->soft);
}

void th3libraryResetGlobals(void) {
  th3heapLimitsSet(&th3library.heapLimits);
#ifndef SQLITE_OMIT_SHARED_CACHE
  if (TH3_LINKED(sqlite3_enable_shared_cache) && !th3self.pConfig->xConfigure &&
      !th3self.pConfig->xSetup) {
    sqlite3_enable_shared_cache(0);
  }
#endif
  if (!th3library.hasTempDirectory) {
    sqlite3_free(sqlite3_temp_directory);
    sqlite3_temp_directory = 0;
  }
  sqlite3_vfs_register(th3namesVfs(), 1);
}

void th3libraryStop(void) {
  if (!th3library.isStarted) return;
  th3library.isStarted = 0;
  if (th3layer.pStorage) {
    /* SQLite keeps its list of VFSes across a restart: leave the platform's own as the default. */
    sqlite3_vfs_unregister(th3namesVfs());
    if (TH3_HAS_LAYER) sqlite3_vfs_unregister(th3layerVfs());
    sqlite3_vfs_register(th3nativeVfs ? th3nativeVfs : th3ramVfs(), 1);
    th3layer.pStorage = 0;
  }
  sqlite3_shutdown();
  if (th3library.pHeap) sqlite3_config(SQLITE_CONFIG_HEAP, (void *)0, 0, 0);
  sqlite3_config(SQLITE_CONFIG_MALLOC, &th3library.allocator);
  sqlite3_config(SQLITE_CONFIG_MUTEX, &th3library.mutexes);
  sqlite3_config(SQLITE_CONFIG_PCACHE2, &th3library.pageCache);
  sqlite3_config(SQLITE_CONFIG_LOG, (void (*)(void *, int, const char *))0, (void *)0);
  if (th3library.hasPageCache) sqlite3_config(SQLITE_CONFIG_PAGECACHE, (void *)0, 0, 20);
  if (th3library.hasThreading) {
    sqlite3_config(sqlite3_threadsafe() == 2 ? SQLITE_CONFIG_MULTITHREAD
                                             : SQLITE_CONFIG_SERIALIZED);
  }
  /* SQLite's global lists may still point at what a module or a setup function left in these. */
  if (th3allocator.nAllocation <= th3library.nAllocationBefore) {
    th3free(th3library.pHeap);
    th3free(th3library.pPages);
  }
  th3library.pHeap = th3library.pPages = 0;
}

int th3restart(th3state *p, th3function xConfigure) {
  th3buffer why = {0, 0, 0};
  th3holdings before = th3libraryHoldings;
  int rc;
  th3dbCloseAll(p);
  th3libraryResetGlobals();
  th3libraryStop();
  /* Shutting down frees what SQLite held for itself, so only a leak can exceed that. */
  th3holdingsCheck(p, &before);
  rc = th3libraryStart(p, xConfigure, &why);
  th3libraryIsSpoiled = 1;
  th3bufferFree(&why);
  return rc;
}
