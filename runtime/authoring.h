/*
** The C interface to tables of calls, stress, traces and sqllogictest records.
*/
#ifndef TH3_AUTHORING_H
#define TH3_AUTHORING_H

#include "th3.h"

/*
** As a line of --cases: run the SQL with the literals of zArgs, such as "2, 'a'", bound to ?1, ?2
** and so on. The result buffer is left alone. A null zTolerance is the default, 1e-7.
*/
void th3testCheckCall(th3state *p, int iDb, const char *zSql, const char *zArgs,
                      const char *zExpected);
void th3testCheckCallNear(th3state *p, int iDb, const char *zSql, const char *zArgs,
                          const char *zNumber, const char *zTolerance);

/*
** Run one sqllogictest record, from its "statement" or "query" line on. Each line ends in "\n".
** The values of a query replace the result buffer.
*/
void th3testCheckRecord(th3state *p, int iDb, const char *zRecord);

/* As --stress, on a numbered connection. zTaboo may be null. */
void th3testStress(th3state *p, int iDb, const char *zTaboo);

/* As --trace. Do not start a trace while a statement is reading th3_trace. */
void th3trace(th3state *p, int enable);

/* As th3_mark() in SQL. They do nothing while no trace is being recorded. */
void th3traceMark(th3state *p, const char *zName, sqlite3_int64 value);
void th3traceMarkText(th3state *p, const char *zName, const char *zValue);

#endif
