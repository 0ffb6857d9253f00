/*
** The interface for test modules written in C. Script commands call these same functions.
*/
#ifndef TH3_H
#define TH3_H

/* Strict C89 hides POSIX, and this must be said before the first system header. */
#if defined(__unix__) && !defined(_DEFAULT_SOURCE)
#define _DEFAULT_SOURCE 1
#endif

#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include "sqlite3.h"

/* One module running under one configuration. */
typedef struct th3state th3state;

/* Connections are numbered from 0 to TH3_CONNECTIONS - 1. */
#define TH3_CONNECTIONS 7

#define TH3_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

/*
** Cases
*/

/* Start a case and clear the result buffer. */
void th3testBegin(th3state *p, const char *zCase);

/* List this module as skipped. Call it before any check, then return 0. */
void th3testSkip(th3state *p, const char *zReason);

/* Say that this build cannot do a check, and why. It is listed and counted, and is no error. */
void th3testNotDone(th3state *p, const char *zReason);

/* True if a condition of the form that --if takes holds, such as "WAL !UTF16 VERSION>=3.39.0". */
int th3property(th3state *p, const char *zCondition);

/* Print each line of the text, indented by a tab. */
void th3print(th3state *p, const char *zText);

/*
** Checks. Each counts as one test, and each has a macro below that notes the caller's line.
*/

void th3testCheck(th3state *p, const char *zExpected);
void th3testCheckGlob(th3state *p, const char *zPattern);
void th3testCheckNotGlob(th3state *p, const char *zPattern);
void th3testCheckInt(th3state *p, int expected, int actual);
void th3testCheckInt64(th3state *p, sqlite3_int64 expected, sqlite3_int64 actual);

/* A null pointer equals only another null pointer. */
void th3testCheckText(th3state *p, const char *zExpected, const char *zActual);

/* If the condition is false, the error says that the rule is broken. */
void th3testCheckThat(th3state *p, int condition, const char *zRule);

/* Clear the result buffer, evaluate the SQL and compare. */
void th3testCheckSql(th3state *p, int iDb, const char *zSql, const char *zExpected);

/* As --rows, --eqp and --cklog. */
void th3testCheckRows(th3state *p, int iDb, const char *zSql, const char *zRows);
void th3testCheckPlan(th3state *p, int iDb, const char *zSql, const char *zPattern);
void th3testCheckLog(th3state *p, const char *zPattern);

/*
** As --compare. With optimizations on, off and, if eachAlone, off one at a time, the SQL must give
** the rows that it gives on iReference with them off. Order counts if it has an ORDER BY outside
** all parentheses. It runs several times, so it must leave the databases as it found them.
*/
void th3testCheckSame(th3state *p, int iDb, int iReference, const char *zSql, int eachAlone);

/* Make later errors point at this place. Returns p. */
th3state *th3at(th3state *p, const char *zFile, int line);

/*
** Connections. The harness closes them when the module ends.
*/

/* These return an SQLite result code; a failure to open is also reported as an error. */
int th3dbOpen(th3state *p, int iDb, const char *zFile);
int th3dbNew(th3state *p, int iDb, const char *zFile);
void th3dbClose(th3state *p, int iDb);
void th3dbCloseAll(th3state *p);

/* The connection, or a null pointer if it is closed. */
sqlite3 *th3dbPointer(th3state *p, int iDb);

/*
** Run SQL up to its first error, and return the result code. th3dbEval() appends the values to the
** result buffer as --result does, and th3dbEvalJson() as --json does. th3dbRun() drops them.
*/
int th3dbEval(th3state *p, int iDb, const char *zSql);
int th3dbEvalJson(th3state *p, int iDb, const char *zSql);
int th3dbRun(th3state *p, int iDb, const char *zSql);

/*
** The result buffer
*/

/* Append one value, quoted as SQL results are. A null pointer is NULL. */
void th3resultAppend(th3state *p, const char *zValue);
void th3resultAppendInt(th3state *p, sqlite3_int64 value);
void th3resultClear(th3state *p);

/* Valid until the buffer next changes. */
const char *th3resultText(th3state *p);

/* As --null and --column-names. */
void th3resultNull(th3state *p, const char *zNull);
void th3resultColumnNames(th3state *p, int enable);

/* The name of a result code's primary code, such as "SQLITE_IOERR". */
const char *th3codeName(int rc);

/*
** The module's files, by the names that its connections use. No fault strikes these calls.
** All but th3fileSize() return an SQLite result code.
*/

/* The size in bytes, or -1 if there is no such file. */
sqlite3_int64 th3fileSize(th3state *p, const char *zFile);
int th3fileRead(th3state *p, const char *zFile, sqlite3_int64 offset, void *pOut, int nByte);
int th3fileWrite(th3state *p, const char *zFile, sqlite3_int64 offset, const void *pIn, int nByte);
int th3fileTruncate(th3state *p, const char *zFile, sqlite3_int64 nByte);
int th3fileCopy(th3state *p, const char *zFrom, const char *zTo);
int th3fileDelete(th3state *p, const char *zFile);

/*
** Storage calls
*/

typedef enum th3method {
  TH3_OPEN,
  TH3_DELETE,
  TH3_ACCESS,
  TH3_FULL_PATHNAME,
  TH3_CLOSE,
  TH3_READ,
  TH3_WRITE,
  TH3_TRUNCATE,
  TH3_SYNC,
  TH3_FILE_SIZE,
  TH3_LOCK,
  TH3_UNLOCK,
  TH3_CHECK_RESERVED_LOCK,
  TH3_FILE_CONTROL,
  TH3_SHM_MAP,
  TH3_SHM_LOCK,
  TH3_SHM_UNMAP,
  TH3_FETCH
} th3method;

/* One call on its way through the fault layer. */
typedef struct th3call {
  th3method method;
  const char *zPath;    /* The storage's name for the file; null for a temporary one */
  int openFlags;        /* The SQLITE_OPEN_ flags of the file; 0 if the call has no file */
  int nSync;            /* Syncs made so far through this file handle */
  sqlite3_int64 offset; /* Byte offset, new size, or first shared-memory lock or region */
  int amount;           /* Bytes, or shared-memory locks */
  int flags;            /* Lock level, sync, access or shared-memory flags, or file-control code */
  const void *pData;    /* The bytes being written */
  int nWritten;         /* For a watcher that fails a write: how many bytes still go through */
  int isDone;           /* False before the storage gets the call, true after */
  int rc;               /* The result, once done */
} th3call;

/*
** A watcher sees each call twice. The first time, any answer but SQLITE_OK fails the call with that
** code, though a close or an unlock still releases. It may use other connections; it does not see
** the calls that it causes.
*/
typedef int (*th3watcher)(void *pArg, th3call *pCall);

/* Set or, with a null pointer, remove the module's watcher. */
void th3storageWatch(th3state *p, th3watcher xWatch, void *pArg);

/* Such as "xWrite". */
const char *th3methodName(th3method method);

/*
** Faults
*/

#define TH3_FAULT_OOM 0x01
#define TH3_FAULT_IOERR 0x02
#define TH3_FAULT_FULL 0x04
#define TH3_FAULT_CRASH 0x08
#define TH3_FAULT_INTERRUPT 0x10
#define TH3_FAULT_ALL 0x1f
#define TH3_FAULT_ATOMIC 0x20

/* A module's entry point, a function for --call, or a part of a fault test. Non-zero is an error. */
typedef int (*th3function)(th3state *p);

/*
** Run xBody once for every point at which each kind of fault in flags can strike, then once
** cleanly. Every run starts from the files as they are now, with connection 0 freshly opened on its
** file and all others closed, and then runs xPrepare. xRecover runs on what each fault left.
** xPrepare and xRecover may be null. Call this at most once in a case.
*/
void th3faultTest(th3state *p, int flags, th3function xPrepare, th3function xBody,
                  th3function xRecover);

/*
** For an xBody that calls SQLite directly: true if the attempt is over, because rc or an earlier
** result is an error that fits the fault. The body must then release what it holds and return.
*/
int th3faultEnded(th3state *p, int rc);

/*
** Utilities
*/

/*
** Zeroed memory that no fault strikes and that lasts until the module ends. If there is none, that is
** reported and the answer is null: the module should then return.
*/
void *th3scratch(th3state *p, int nByte);

/* As sqlite3_mprintf(). No fault strikes, and the text lasts for the next 15 calls. */
const char *th3format(th3state *p, const char *zFormat, ...);

/* A number from 0 to limit - 1 that depends only on the seed, the test id and earlier calls. */
int th3random(th3state *p, int limit);

/*
** Close all connections, shut SQLite down, call xConfigure (which may be null) to use
** sqlite3_config(), and start SQLite again. At the next restart and after the module, the harness
** puts back the allocator, mutexes, page cache, threading mode, log and automatic extensions; the
** module must put back any other setting itself.
** Returns what xConfigure or sqlite3_initialize() did.
*/
int th3restart(th3state *p, th3function xConfigure);

/*
** The program
*/

int th3main(int argc, char **argv);

/* For a fault or watchdog handler: print an error line that names the running test. */
void th3crashed(const char *zWhy);

#endif
