/* The check back end's entry for tuned CPU kernels. */
#ifndef QUERN_BACKENDS_CHECK_H
#define QUERN_BACKENDS_CHECK_H

#include "backends/host/host.h"

/* qn_run_threads with device memory open, and its guards tested afterwards. */
qn_status qn_check_threads(qn_exec *exec, const char *label,
                           void (*work)(void *context, qn_team *team), void *context);

#endif
