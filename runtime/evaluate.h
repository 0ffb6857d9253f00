/*
** What the kinds of check share.
*/
#ifndef TH3_EVALUATE_H
#define TH3_EVALUATE_H

#include "authoring.h"
#include "harness.h"

/* Append a row, or the error of the latest th3evaluate() if it had one, as --result does. */
int th3resultAppendRow(th3state *p, th3buffer *pOut, sqlite3_stmt *pStmt, int isQuoted);
void th3resultAppendError(const th3state *p, th3buffer *pOut, int rc, int isQuoted);

/* Append each of n bytes as two hexadecimal digits. */
void th3appendHex(th3buffer *pOut, const char *z, int n);

/* Append the MD5 of n bytes, as 32 hexadecimal digits. */
void th3md5(th3buffer *pOut, const char *z, int n);

#endif
