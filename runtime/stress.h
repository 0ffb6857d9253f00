/*
** What --stress can call, and how. stress_calls.c finds that out, and stress.c makes the calls.
*/
#ifndef TH3_STRESS_H
#define TH3_STRESS_H

#include "evaluate.h"

#ifndef TH3_OMIT_STRESS

typedef enum th3callableKind {
  TH3_CALLABLE_FUNCTION,
  TH3_CALLABLE_TABLE,
  TH3_CALLABLE_PRAGMA,
  TH3_CALLABLE_KINDS
} th3callableKind;

/* All that goes by one name. */
typedef struct th3callable {
  th3callableKind kind;
  th3buffer name;
  th3buffer forms; /* Of a function: a th3callForm for each way that it is registered */
  int isDirectOnly;
} th3callable;

typedef struct th3callForm {
  int type;      /* 's' for scalar, 'a' for aggregate, 'w' for window */
  int nArgument; /* Negative for any number */
} th3callForm;

/* Fill a buffer with th3callable. Returns false, with an error, if the library will not say. */
int th3callablesFind(th3state *p, sqlite3 *db, th3buffer *pCallables);
void th3callablesFree(th3buffer *pCallables);

/* Append the name as SQL needs it. */
void th3callableQuote(th3buffer *pOut, const th3callable *pCallable);

/* Append the SQL of every call to make, each with a zero after it. */
void th3callableCalls(th3buffer *pOut, const th3callable *pCallable);

#endif
#endif
