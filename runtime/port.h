/*
** The interface for modules that test a port directly, without SQLite in between.
**
** Such a module says REQUIRED_PROPERTIES: DIRECT. It then runs even where the port is too broken for
** its configuration to be verified.
*/
#ifndef TH3_PORT_H
#define TH3_PORT_H

#include "th3.h"

#define TH3_PORT_HANDLES 4

/* One VFS under test, with a name for a file that does not exist yet. */
typedef struct th3port {
  th3state *p;
  sqlite3_vfs *pVfs;
  int isShim; /* True if pVfs lies above the fault layer, so that th3storageWatch() sees its calls */
  int kind;   /* SQLITE_OPEN_MAIN_DB, SQLITE_OPEN_MAIN_JOURNAL or SQLITE_OPEN_WAL */
  const char *zPath;
  const char *zOtherPath; /* A second free name, for a database */
  int hasFailed;          /* A rule is broken: the functions below do nothing more */
  sqlite3_file *apOpen[TH3_PORT_HANDLES];
} th3port;

/* For th3portEach(). */
#define TH3_ON_DATABASE 0x01
#define TH3_ON_JOURNAL 0x02
#define TH3_ON_WAL 0x04
#define TH3_ON_SHIM 0x08   /* Pass over the storage */
#define TH3_ANY_BYTES 0x10 /* Pass over the configuration's top VFS if it has OPAQUE_FILES */
#define TH3_ON_BYTES (TH3_ON_DATABASE | TH3_ON_JOURNAL | TH3_ANY_BYTES)

/*
** Call xCheck on the configuration's storage and then on its shim, for each kind of file in flags,
** up to the first broken rule. What it opens is then closed and deleted. Each call counts as
** one test. Returns true if all rules held.
*/
int th3portEach(th3state *p, int flags, void (*xCheck)(th3port *t));

/*
** If a rule does not hold, the error is "METHOD of VFS must RULE". The rule may hold %s, %d and %lld.
** Returns true if no rule has been broken so far.
*/
int th3portRule(th3port *t, int holds, const char *zMethod, const char *zRule, ...);

/* The same, for a result code. */
int th3portReturns(th3port *t, int expected, int rc, const char *zMethod, const char *zRule);

/* Name the method that a crash or a hang is laid to; a null pointer names none. */
void th3portCalling(const char *zMethod);

/* A method to call, as in TH3_IO(f, xSync)(f, flags). */
#define TH3_IO(pFile, method) (th3portCalling(#method), (pFile)->pMethods->method)
#define TH3_VFS(t, method) (th3portCalling(#method), (t)->pVfs->method)

/*
** Call xOpen and return its code, or SQLITE_ABORT after a broken rule. *ppFile is null unless the
** file is open. pOutFlags may be null.
*/
int th3portTryOpen(th3port *t, const char *zPath, int flags, sqlite3_file **ppFile, int *pOutFlags);

/* Each of these checks that its call succeeds. This one opens or creates t->zPath. */
sqlite3_file *th3portOpen(th3port *t);
void th3portClose(th3port *t, sqlite3_file *pFile);
void th3portSync(th3port *t, sqlite3_file *pFile);
void th3portTruncate(th3port *t, sqlite3_file *pFile, sqlite3_int64 nByte);
void th3portWriteBytes(th3port *t, sqlite3_file *pFile, sqlite3_int64 offset, int n, const void *a);

/* Open t->zPath again beside an open handle, which NO_LOCKS excuses. Null if it is not done. */
sqlite3_file *th3portOpenSecond(th3port *t);

/* The byte that a pattern has at an offset. Pattern 0 is all zeros, and no other has a zero. */
unsigned char th3portByte(int pattern, sqlite3_int64 offset);
void th3portWrite(th3port *t, sqlite3_file *pFile, sqlite3_int64 offset, int n, int pattern);

/*
** Read n bytes, of which the first nInside lie in the file. Checks the result code and the zeros
** after a short read. Returns the bytes, which last until the next read, or null.
*/
const unsigned char *th3portRead(th3port *t, sqlite3_file *pFile, sqlite3_int64 offset, int n,
                                 int nInside);

/* Check that the file has these bytes, or this size, and else blame zMethod. */
void th3portExpect(th3port *t, sqlite3_file *pFile, sqlite3_int64 offset, int n, int pattern,
                   const char *zMethod, const char *zRule);
void th3portExpectSize(th3port *t, sqlite3_file *pFile, sqlite3_int64 nByte, const char *zMethod,
                       const char *zRule);

/* What xAccess says of a file: 1 or 0. */
int th3portExists(th3port *t, const char *zPath, int flags);

/* The VFS that holds the bytes, and the platform's own, which may be null. */
sqlite3_vfs *th3portStorage(void);
sqlite3_vfs *th3portNative(void);

/* The port's allocator, below the harness's counting. Null after an error. */
const sqlite3_mem_methods *th3portAllocator(void);

/* Real time in milliseconds, or 0 where the harness has no such clock. */
unsigned long th3portMilliseconds(void);

/* For a case that has no end: tells the watchdog that it is not a hang. */
void th3portProgress(th3state *p);

/*
** Make zFile stand for th3plug.db in the configuration's directory, which outlasts a power cut. A
** second file marks it as ours. With isNew neither may exist; without, the mark must. Both go when
** the module ends. Returns false after an error.
*/
int th3portClaim(th3state *p, const char *zFile, int isNew);

#endif
