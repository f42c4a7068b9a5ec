/* Sums that one rank alone needs. Terms hop as the notices of sparse.c do, and those of one sum
 * are added wherever they meet, so that a rank hears from few others however many have a term.
 * The owners' answers go back the same ways. */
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

/* Moves the terms that make this hop to the front, in order, and gives their number. */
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

static qn_status out_of_memory(void) {
    return qn_fail(QN_SYSTEM_FAILED, "out of memory for sums over the ranks");
}

/* Counts the owners of sorted terms, and unless `owners` is NULL lists them there. */
static int64_t list_owners(const qn_owned_term *terms, int64_t count, qn_owned_term *owners) {
    int64_t found = 0;
    for (int64_t n = 0; n < count; n++) {
        if (n > 0 && terms[n].owner == terms[n - 1].owner) continue;
        if (owners) owners[found] = (qn_owned_term){.owner = terms[n].owner};
        found++;
    }
    return found;
}

/* What a hop leaves to do on the way back. */
typedef struct {
    int to, from;
    int64_t awaited;     /* answers from `to` */
    qn_owned_term *owed; /* the owners whose answers `from` awaits */
    int64_t owed_count;
} trail;

static qn_status hop_out(qn_comm *comm, int64_t hop, qn_owned_term **terms, int64_t *count,
                         trail *t) {
    const int rank = qn_comm_rank(comm), ranks = qn_comm_size(comm);
    const int64_t each = sizeof **terms;
    const int64_t leaving = part_terms(comm, hop, *terms, *count), staying = *count - leaving;
    *t = (trail){.to = (int)((rank + hop) % ranks),
                 .from = (int)((rank - hop + ranks) % ranks),
                 .awaited = list_owners(*terms, leaving, NULL)};
    int64_t arriving = 0;
    qn_comm_send_receive(comm, t->to, &leaving, sizeof leaving, t->from, &arriving,
                         sizeof arriving);
    qn_owned_term *next = calloc((size_t)(staying + arriving) + 1, sizeof *next);
    if (!next) return out_of_memory();
    qn_comm_send_receive(comm, t->to, *terms, leaving * each, t->from, next, arriving * each);
    for (int64_t n = 0; n < staying; n++) next[arriving + n] = (*terms)[leaving + n];
    free(*terms);
    *terms = next;

    t->owed = calloc((size_t)list_owners(next, arriving, NULL) + 1, sizeof *t->owed);
    if (!t->owed) return out_of_memory();
    t->owed_count = list_owners(next, arriving, t->owed);
    *count = add_like_terms(next, staying + arriving);
    return QN_OK;
}

/* All of a rank's terms for one owner leave in the same hop, so no answer comes twice. */
static qn_status hop_back(qn_comm *comm, const trail *t, qn_owned_term **answers, int64_t *count) {
    const int64_t each = sizeof **answers;
    qn_owned_term *known = realloc(*answers, (size_t)((*count + t->awaited) * each));
    if (!known) return out_of_memory();
    *answers = known;
    for (int64_t n = 0; n < t->owed_count; n++)
        t->owed[n].value = qn_answer_of(known, *count, t->owed[n].owner);
    qn_comm_send_receive(comm, t->from, t->owed, t->owed_count * each, t->to, known + *count,
                         t->awaited * each);
    *count += t->awaited;
    qsort(known, (size_t)*count, sizeof *known, compare_terms);
    return QN_OK;
}

static qn_status answer_sums(qn_comm *comm, qn_owned_term **terms, int64_t *count,
                             qn_answerer *answer, void *context) {
    const qn_owned_term own = {qn_comm_rank(comm), 0, answer(context, *terms, *count)};
    free(*terms);
    *terms = malloc(sizeof own);
    if (!*terms) return out_of_memory();
    **terms = own;
    *count = 1;
    return QN_OK;
}

qn_status qn_comm_ask_owners(qn_comm *comm, qn_owned_term **terms, int64_t *count,
                             qn_answerer *answer, void *context) {
    trail trails[31]; /* one for each bit of a rank */
    int hops = 0;
    qn_status status = QN_OK;
    *count = add_like_terms(*terms, *count);
    for (int64_t hop = 1; status == QN_OK && hop < qn_comm_size(comm); hop *= 2)
        status = hop_out(comm, hop, terms, count, &trails[hops++]);
    if (status == QN_OK) status = answer_sums(comm, terms, count, answer, context);
    while (hops-- > 0) {
        if (status == QN_OK) status = hop_back(comm, &trails[hops], terms, count);
        free(trails[hops].owed);
    }
    return status;
}

int64_t qn_answer_of(const qn_owned_term *answers, int64_t count, int64_t owner) {
    const qn_owned_term sought = {.owner = owner};
    const qn_owned_term *found =
        bsearch(&sought, answers, (size_t)count, sizeof sought, compare_terms);
    return found->value;
}
