/*
** What the kinds of check share.
*/
#ifndef TH3_EVALUATE_H
#define TH3_EVALUATE_H

#include "authoring.h"
#include "harness.h"

/* Append a row, or an error, as --result does. The message is freed. */
int th3resultAppendRow(th3state *p, th3buffer *pOut, sqlite3_stmt *pStmt, int isQuoted);
void th3resultAppendError(th3buffer *pOut, int rc, th3buffer *pMessage, int isQuoted);

/* Append a byte as two hexadecimal digits. */
void th3appendHex(th3buffer *pOut, char byte);

/* Append the MD5 of n bytes, as 32 hexadecimal digits. */
void th3md5(th3buffer *pOut, const char *z, int n);

#endif
