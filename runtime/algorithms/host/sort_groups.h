#ifndef QUERN_ALGORITHMS_HOST_SORT_GROUPS_H
#define QUERN_ALGORITHMS_HOST_SORT_GROUPS_H

#include <stdint.h>

/* On the calling thread, sorts each group of items, order[offsets[g]] to order[offsets[g + 1] - 1],
 * by their ids. Equal ids keep their order. It overwrites the same elements of `spare`. */
void qn_sort_groups_by_id(const int64_t *id, int32_t *order, int32_t *spare, const int32_t *offsets,
                          int64_t groups);

#endif
