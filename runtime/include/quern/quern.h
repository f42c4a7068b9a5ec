/* Everything a kernel and the code that launches it need. The algorithms have their own headers. */
#ifndef QUERN_QUERN_H
#define QUERN_QUERN_H

#include <quern/atomic.h>
#include <quern/exec.h>
#include <quern/kernel.h>
#include <quern/memory.h>
#include <quern/profile.h>
#include <quern/queue.h>
#include <quern/reducer.h>
#include <quern/status.h>
#include <quern/team.h>
#include <quern/view.h>

#endif
