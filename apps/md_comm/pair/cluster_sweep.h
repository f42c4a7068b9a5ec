/* Sharing the columns of cluster lists among threads. */
#ifndef MD_PAIR_CLUSTER_SWEEP_H
#define MD_PAIR_CLUSTER_SWEEP_H

#include "neighbor/cluster.h"
#include "pair/pair.h"

/* Work on one column, which may also write to the atoms of the columns within reach. */
typedef void md_column_work(const md_pair *pair, md_column column, double *scratch,
                            md_tally *tally);

/* The last three make up the first. The interior, which lists no ghost, is in two halves: one for
 * while ghosts come, and one for while their sums go back. */
typedef enum { MD_ALL_CLUSTERS, MD_EARLY_INTERIOR, MD_BORDER, MD_LATE_INTERIOR } md_part;

/* Local. Runs `work` on that part of every column, on all threads. Columns that write to the same
 * atoms take turns in an order that does not depend on the number of threads. Adds to `tally`,
 * unless NULL. */
qn_status md_sweep(md_pair *pair, const char *label, md_part part, md_column_work *work,
                   md_tally *tally);

#endif
