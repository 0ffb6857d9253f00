/*
** The yardstick for running tests: the lines of a file, each run as SQL with its values read, on the
** least VFS that keeps a database and its journal in memory.
*/
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sqlite3.h"

typedef struct {
  char *a;
  sqlite3_int64 n, nAlloc;
} Bytes;

typedef struct {
  sqlite3_file base;
  Bytes *pBytes;
} File;

static Bytes database, journal;

static int fileRead(sqlite3_file *f, void *pOut, int n, sqlite3_int64 at) {
  const Bytes *b = ((File *)f)->pBytes;
  if (at + n <= b->n) {
    memcpy(pOut, b->a + at, n);
    return SQLITE_OK;
  }
  memset(pOut, 0, n);
  return SQLITE_IOERR_SHORT_READ;
}

static int fileWrite(sqlite3_file *f, const void *pIn, int n, sqlite3_int64 at) {
  Bytes *b = ((File *)f)->pBytes;
  if (at + n > b->nAlloc) {
    b->nAlloc = (at + n) * 2;
    b->a = realloc(b->a, b->nAlloc);
  }
  memcpy(b->a + at, pIn, n);
  if (at + n > b->n) b->n = at + n;
  return SQLITE_OK;
}

static int fileTruncate(sqlite3_file *f, sqlite3_int64 n) {
  ((File *)f)->pBytes->n = n;
  return SQLITE_OK;
}

static int fileSize(sqlite3_file *f, sqlite3_int64 *pn) {
  *pn = ((File *)f)->pBytes->n;
  return SQLITE_OK;
}

static int fileReserved(sqlite3_file *f, int *pIsHeld) { return *pIsHeld = 0; }
static int fileControl(sqlite3_file *f, int op, void *pArg) { return SQLITE_NOTFOUND; }
static int fileZero(sqlite3_file *f) { return 0; }
static int fileIgnore(sqlite3_file *f, int flags) { return SQLITE_OK; }

static int vfsOpen(sqlite3_vfs *v, const char *z, sqlite3_file *f, int flags, int *pFlags) {
  static const sqlite3_io_methods methods = {
      1,          fileZero,   fileRead,     fileWrite,   fileTruncate, fileIgnore, fileSize,
      fileIgnore, fileIgnore, fileReserved, fileControl, fileZero,     fileZero};
  f->pMethods = &methods;
  ((File *)f)->pBytes = flags & SQLITE_OPEN_MAIN_DB ? &database : &journal;
  if (pFlags) *pFlags = flags;
  return SQLITE_OK;
}

static int vfsDelete(sqlite3_vfs *v, const char *z, int sync) { return (int)(journal.n = 0); }
static int vfsAccess(sqlite3_vfs *v, const char *z, int flags, int *pIs) { return *pIs = 0; }

int main(int argc, char **argv) {
  static char zSql[4096];
  sqlite3_vfs vfs = *sqlite3_vfs_find(0);
  FILE *pLines = fopen(argv[1], "r");
  long nByte = 0;
  sqlite3 *db;
  vfs.zName = "bare";
  vfs.xOpen = vfsOpen;
  vfs.xDelete = vfsDelete;
  vfs.xAccess = vfsAccess;
  sqlite3_vfs_register(&vfs, 1);
  sqlite3_open("test.db", &db);
  while (fgets(zSql, sizeof(zSql), pLines)) {
    sqlite3_stmt *pStmt;
    int i;
    if (sqlite3_prepare_v2(db, zSql, -1, &pStmt, 0)) return 1;
    while (sqlite3_step(pStmt) == SQLITE_ROW) {
      for (i = 0; i < sqlite3_column_count(pStmt); i++) {
        nByte += strlen((const char *)sqlite3_column_text(pStmt, i));
      }
    }
    if (sqlite3_finalize(pStmt)) return 1;
  }
  return sqlite3_close(db) || nByte == 0;
}
