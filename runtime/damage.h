/*
** The interface for modules that look at storage from below, and that damage it on purpose.
** docs/storage-probes.md describes the SQL functions and the language of places.
*/
#ifndef TH3_DAMAGE_H
#define TH3_DAMAGE_H

#include "th3.h"

/* For the rest of the module, give each connection the th3_ SQL functions. For --call. */
int th3useProbes(th3state *p);

/*
** The same, for a module that must know the layout of its files. For the rest of the module, the
** configuration's pragmas, planner, shared cache and device give way to the usual ones, with pages of
** 1024 bytes. Connection 0 starts again on an empty test.db.
*/
int th3usePlainSettings(th3state *p);

/*
** For the rest of the module, let the sorter write a run as soon as it holds a cache's worth; or set
** SQLITE_CONFIG_SMALL_MALLOC. SQLite restarts, and connection 0 opens on test.db.
*/
int th3useShortSortRuns(th3state *p);
int th3useSmallAllocations(th3state *p);

/* With plain settings and pages of 512 bytes, make good.db by running the SQL, and check it. */
void th3damageBuild(th3state *p, const char *zSql);

/*
** Open connection 0 on test.db, made afresh from good.db with patches such as
** "t child 0 cell_count = 500, freelist_count = 0". All other connections close.
*/
void th3damageOpen(th3state *p, const char *zPatches);

/* A whole case: th3damageOpen(), then SQL whose result must match a glob pattern. */
void th3damageCase(th3state *p, const char *zCase, const char *zPatches, const char *zSql,
                   const char *zPattern);
#define th3damageCase(p, zCase, zPatches, zSql, zPattern)                                          \
  th3damageCase(th3at(p, __FILE__, __LINE__), zCase, zPatches, zSql, zPattern)

/* The result of SQL that meets damage. */
#define TH3_MALFORMED "SQLITE_CORRUPT {database disk image is malformed}"

/* Apply patches to a database file. All their places are found before any is changed. */
void th3damagePatch(th3state *p, const char *zFile, const char *zPatches);

/* The number at a place, such as "t child 0 cell_count". */
sqlite3_int64 th3damagePeek(th3state *p, const char *zFile, const char *zPlace);

/* Give a WAL the checksums that its content calls for, in the byte order that its header names. */
void th3damageSealWal(th3state *p, const char *zFile);

#endif
