/* Kernels that sum device values over the ranks of a node. Each rank gives its values to all the
 * others, and all add them in the order of tree_sum.c. */
#ifndef QUERN_COMM_SUM_KERNELS_H
#define QUERN_COMM_SUM_KERNELS_H

#include "link.h"

enum { QN_MOST_SUMMING_RANKS = 16 };

typedef struct {
    double *values;
    int32_t count, rank, ranks;
    int32_t leaves; /* the largest power of two that is not above `ranks` */
    qn_watch watch;
    qn_port in[QN_MOST_SUMMING_RANKS]; /* by rank, but for this one */
} qn_sum_over_node_args, qn_add_arrived_args;

/* One team that sends, waits and adds, for up to QN_MOST_STAMPED values. Its scratch holds every
 * rank's. */
QN_DECLARE_KERNEL(qn_sum_over_node);

/* For each value, once all messages are there. */
QN_DECLARE_KERNEL(qn_add_arrived);

#endif
