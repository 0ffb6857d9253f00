/*
** Calling a port's VFS directly, and saying which method breaks which rule.
*/
#include "harness.h"
#include "port.h"

const char *th3portMethod = "";

void th3portCalling(const char *zMethod) {
  if (zMethod != th3portMethod) th3record("calling", "s", zMethod);
  th3portMethod = zMethod;
}
