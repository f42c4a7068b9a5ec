/* The book of what fixes give the atoms. Each kernel sums into an entry of its own, and the host
 * reads the entries many steps later, so that a step does not wait for them. */
#ifndef MD_COMPUTES_LEDGER_H
#define MD_COMPUTES_LEDGER_H

#include "system/added.h"

enum { MD_FIX_VECTOR_LIMIT = 6, MD_LEDGER_LINES = 256 };

/* With this rank's share of the fix's own values. */
typedef struct {
    md_added added;
    double size; /* of the added forces, one by one */
    double scalar, vector[MD_FIX_VECTOR_LIMIT];
} md_entry;

QN_DECLARE_VIEWS(md, entry, md_entry);

QN_INLINE void md_entry_init(md_entry *sum) {
    md_added_init(&sum->added);
    sum->size = sum->scalar = 0;
    for (int n = 0; n < MD_FIX_VECTOR_LIMIT; n++) sum->vector[n] = 0;
}

QN_INLINE void md_entry_join(md_entry *sum, const md_entry *other) {
    md_added_join(&sum->added, &other->added);
    sum->size += other->size;
    sum->scalar += other->scalar;
    for (int n = 0; n < MD_FIX_VECTOR_LIMIT; n++) sum->vector[n] += other->vector[n];
}

typedef struct {
    md_entry_1d entries; /* pinned */
    struct {
        double time;    /* for which the forces act */
        md_entry *copy; /* the fix's */
    } line[MD_LEDGER_LINES];
    int used;
    qn_f64_2d potential_f; /* this step's forces before any fix, if several change them */
    int64_t potential_age;
    qn_f64_2d last_f;
} md_ledger;

/* What the fixes have given the atoms in this run: this rank's share, until the run has ended. */
typedef struct {
    double energy, momentum[3];
    double peak_energy;   /* the most that `energy` has been */
    double momentum_size; /* the sum of the impulses' sizes */

    /* The same on all ranks. */
    bool momentum_unknown; /* a fix does not count its impulse */
    double hottest;        /* of the thermostats' targets */
} md_gains;

#endif
