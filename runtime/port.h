/*
** The interface for modules that test a port directly.
*/
#ifndef TH3_PORT_H
#define TH3_PORT_H

#include "th3.h"

/* The port's method that was called last, for the report of a crash or a hang; or "". */
extern const char *th3portMethod;
void th3portCalling(const char *zMethod);

#endif
