/* The runtime's sort, on plain host arrays. */
#ifndef QUERN_IO_KEY_SORT_H
#define QUERN_IO_KEY_SORT_H

#include <quern/status.h>

/* Sorts the keys, none of which is above `largest`, and gives the place that each came from. */
qn_status qn_sort_keys(uint64_t *keys, int32_t *places, int64_t count,
                       uint64_t largest) QN_MUST_CHECK;

#endif
