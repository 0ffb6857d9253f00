/*
** Not built yet.
*/
#include "harness.h"

void th3vdbeCoverageModuleBegins(void) {}
void th3vdbeCoverageModuleEnds(void) {}
void th3vdbeCoverageSay(void) {}
