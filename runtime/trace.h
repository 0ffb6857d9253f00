/*
** The events of a trace, which trace.c records and trace_table.c shows.
*/
#ifndef TH3_TRACE_H
#define TH3_TRACE_H

#include "evaluate.h"

#if (defined(SQLITE_OMIT_TRACE) || defined(SQLITE_OMIT_VIRTUALTABLE)) && !defined(TH3_OMIT_TRACE)
#define TH3_OMIT_TRACE
#endif

#ifndef TH3_OMIT_TRACE

typedef enum th3eventKind {
  TH3_EVENT_STATEMENT,
  TH3_EVENT_STORAGE,
  TH3_EVENT_LOCK,
  TH3_EVENT_MARK
} th3eventKind;

extern const char *const th3eventKinds[4];

typedef struct th3event {
  th3i64 start, integer;
  double real;
  const char *zName, *zFile; /* Null if there is none */
  const char *zValue;        /* Of text or a blob */
  int nValue;
  th3eventKind kind;
  int type; /* Of the value, such as SQLITE_TEXT */
  int iDb;  /* -1 if there is none */
  int amount, rc;
} th3event;

/* Read an event, which lasts until the trace changes. Returns the offset of the next. */
int th3eventRead(const th3buffer *pTrace, int offset, th3event *pEvent);

/* Give a connection the table th3_trace. Returns SQLITE_NOTFOUND if it can have no such tables. */
int th3traceTableCreate(sqlite3 *db);

#endif
#endif
