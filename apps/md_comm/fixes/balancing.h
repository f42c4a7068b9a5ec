/* What the balance command and fix balance share: their words, the atoms' weights, and the decision
 * to move the cuts. */
#ifndef MD_FIXES_BALANCING_H
#define MD_FIXES_BALANCING_H

#include "ghosts/ghosts.h"
#include "system/system.h"

typedef enum { MD_BISECT, MD_SHIFT, MD_PLACE } md_balance_style;

typedef struct {
    double threshold;
    md_balance_style style;

    char axes[4]; /* to shift, in order; or to place */
    int iterations;
    double enough;        /* the imbalance at which no further axis is shifted */
    double *fractions[3]; /* the caller's: where to place the cuts, or NULL for evenly */

    double group_weight[QN_GROUP_LIMIT];
    bool by_group;
    double by_neighbors, by_time; /* unless 0, the factors of `weight neigh` and `weight time` */
} md_balance_rule;

/* What this rank's atoms have cost of late; no atoms if that is unknown. */
typedef struct {
    double atoms, pairs, seconds;
} md_costs;

typedef struct {
    double largest, factor; /* the largest load, and that over the mean */
} md_imbalance;

typedef struct {
    md_imbalance before, after;
    bool acted;
    bool recut; /* the ranks must learn the cuts again */
    int iterations;
} md_balancing;

/* Local. Read `rcb` or `shift ...`, and the keywords up to the end. */
qn_status md_read_balance_style(const md_ghosts *ghosts, qn_args *args, md_balance_rule *rule);
qn_status md_read_balance_keywords(const md_system *sys, qn_args *args, md_balance_rule *rule);

/* Local. This rank's seconds in forces and lists, in the present run or else the last. */
double md_busy_seconds(const md_system *sys);

/* Collective. Moves the cuts if the imbalance exceeds the threshold. `settled` says that each rank
 * has the atoms of its subdomain, but for those that have just left it. */
qn_status md_balance(md_system *sys, const md_balance_rule *rule, md_costs costs, bool settled,
                     md_balancing *outcome);

#endif
