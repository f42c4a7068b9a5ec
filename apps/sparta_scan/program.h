/* sparta_scan as the harness sees it: its commands, and the hooks around a deck. */
#ifndef SPARTA_SCAN_PROGRAM_H
#define SPARTA_SCAN_PROGRAM_H

#include <quern/app.h>

qn_program sparta_scan_program(void);

#endif
