/*
** The yardstick for sqllogictest: prepare and step each statement, on a database in memory. It is
** linked into the test program, so that both use the very same SQLite, and takes over if BARE_SQL
** names a file of statements that each end in a zero byte.
*/
#include <stdio.h>
#include <stdlib.h>

#include "sqlite3.h"

__attribute__((constructor)) static void bareLoop(void) {
  const char *zFile = getenv("BARE_SQL"), *zRest;
  FILE *pIn = zFile ? fopen(zFile, "rb") : 0;
  char *zSql = 0;
  size_t nAlloc = 0;
  sqlite3 *db;
  if (!zFile) return;
  if (!pIn || sqlite3_open(":memory:", &db) != SQLITE_OK) exit(1);
  while (getdelim(&zSql, &nAlloc, 0, pIn) > 0) {
    sqlite3_stmt *pStmt;
    for (zRest = zSql; *zRest && sqlite3_prepare_v2(db, zRest, -1, &pStmt, &zRest) == SQLITE_OK;) {
      while (sqlite3_step(pStmt) == SQLITE_ROW) continue;
      sqlite3_finalize(pStmt);
    }
  }
  exit(sqlite3_close(db));
}
