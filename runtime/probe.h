/*
** What the parts that make up the probes share. A probe returns a result code, and any but SQLITE_OK
** is an error of the test.
*/
#ifndef TH3_PROBE_H
#define TH3_PROBE_H

#include "damage.h"
#include "harness.h"

/* One call of a probe. */
typedef struct th3probeCall {
  th3state *p;
  sqlite3_context *pContext;
  sqlite3 *db;
  int nArg;
  sqlite3_value **apArg;
} th3probeCall;

/* With the name in place of a pointer to it, the linker can drop it with an unused list. */
typedef struct th3probeEntry {
  char zName[20];
  int nLeast, nMost;
  int (*xProbe)(const th3probeCall *c);
} th3probeEntry;

/* Each list ends with a null xProbe. */
extern const th3probeEntry th3fileProbes[], th3callProbes[], th3opcodeProbes[];

const char *th3argText(const th3probeCall *c, int i);
int th3argInt(const th3probeCall *c, int i, int otherwise);
int th3answerInt(const th3probeCall *c, th3i64 value);

/* These two free the buffer. */
int th3answerText(const th3probeCall *c, th3buffer *pText);
int th3answerBlob(const th3probeCall *c, th3buffer *pBytes);

/* As th3codeName(), but knows the extended codes that matter to storage. */
const char *th3probeCodeName(int rc);

/* Forget all rules and recorded calls. */
void th3probeStopWatching(void);
void th3probeForgetOpcodes(void);

#endif
