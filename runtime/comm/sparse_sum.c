/* Sums that one rank alone needs. Terms hop as the notices of sparse.c do, and those of one sum
 * are added wherever they meet, so that a rank hears from few others however many have a term. */
#include <stdlib.h>

#include "sparse.h"

static int compare_terms(const void *a, const void *b) {
    const qn_owned_term *x = a, *y = b;
    if (x->owner != y->owner) return x->owner < y->owner ? -1 : 1;
    return (x->index > y->index) - (x->index < y->index);
}

static int64_t add_like_terms(qn_owned_term *terms, int64_t count) {
    int64_t kept = 0;
    qsort(terms, (size_t)count, sizeof *terms, compare_terms);
    for (int64_t n = 0; n < count; n++) {
        if (kept > 0 && compare_terms(&terms[kept - 1], &terms[n]) == 0)
            terms[kept - 1].value += terms[n].value;
        else
            terms[kept++] = terms[n];
    }
    return kept;
}

/* Moves the terms that make this hop to the front, and gives their number. */
static int64_t part_terms(const qn_comm *comm, int64_t hop, qn_owned_term *terms, int64_t count) {
    const int rank = qn_comm_rank(comm), ranks = qn_comm_size(comm);
    int64_t leaving = 0;
    for (int64_t n = 0; n < count; n++) {
        const qn_owned_term term = terms[n];
        if (!((term.owner - rank + ranks) % ranks & hop)) continue;
        terms[n] = terms[leaving];
        terms[leaving++] = term;
    }
    return leaving;
}

qn_status qn_comm_sum_to_owners(qn_comm *comm, qn_owned_term **terms, int64_t *count) {
    const int rank = qn_comm_rank(comm), ranks = qn_comm_size(comm);
    const int64_t each = sizeof **terms;
    *count = add_like_terms(*terms, *count);
    for (int64_t hop = 1; hop < ranks; hop *= 2) {
        const int to = (int)((rank + hop) % ranks), from = (int)((rank - hop + ranks) % ranks);
        const int64_t leaving = part_terms(comm, hop, *terms, *count), staying = *count - leaving;
        int64_t arriving = 0;
        qn_comm_send_receive(comm, to, &leaving, sizeof leaving, from, &arriving, sizeof arriving);
        qn_owned_term *next = calloc((size_t)(staying + arriving) + 1, sizeof *next);
        if (!next) return qn_fail(QN_SYSTEM_FAILED, "out of memory for sums over the ranks");
        qn_comm_send_receive(comm, to, *terms, leaving * each, from, next, arriving * each);
        for (int64_t n = 0; n < staying; n++) next[arriving + n] = (*terms)[leaving + n];
        free(*terms);
        *terms = next;
        *count = add_like_terms(next, staying + arriving);
    }
    return QN_OK;
}
