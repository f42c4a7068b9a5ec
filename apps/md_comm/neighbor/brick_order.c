/* Orders the bricks' lists for the banks of a GPU's scratch memory. Resident n would like entry e
 * of its list to be a place that is n + e modulo MD_BANKS, so that neighbouring threads never want
 * the same bank. The places for which no such entry is left take the last gaps, since a turn with
 * several collisions costs little more than a turn with one. */
#include "neighbor/brick_stage.h"

enum {
    LONGEST = 15 * MD_BANKS, /* a bank's count has four bits */
    TEAM = 128,
    MISFITS = 32 /* a list with more stays as it is */
};

typedef struct {
    md_brick_list list;
    int teams_a_brick, entries;
} md_order_bricks_args;
QN_DECLARE_KERNEL(md_order_bricks);

/* Resident n's list, in scratch memory. The misfits wait between its `length` and `end`. */
typedef struct {
    uint16_t *entry;
    unsigned n, places, length, end;
} draft;

QN_KERNEL_INLINE void fill_with_far_points(const draft *d) {
    QN_UNROLL(1)
    for (unsigned first = 0; first < d->length; first += MD_OCTET) {
        uint16_t *entry = d->entry + first;
        QN_UNROLL(8)
        for (unsigned m = 0; m < MD_OCTET; m++)
            entry[m] = (uint16_t)(d->places + (d->n + first + m - d->places) % MD_BANKS);
    }
}

QN_KERNEL_INLINE void seat_places(const md_brick_list *list, int64_t row, draft *d) {
    uint64_t seated = 0; /* in each bank */
    md_octet next = qn_at(list->neighbors, row, 0);
    QN_UNROLL(1)
    for (unsigned first = 0; first < d->length; first += MD_OCTET) {
        const md_octet octet = next;
        next = qn_at(list->neighbors, row, QN_MIN(first + MD_OCTET, d->length - 1) / MD_OCTET);
        QN_UNROLL(8)
        for (int m = 0; m < MD_OCTET; m++) {
            const unsigned place = md_place_of(&octet, m), bank = (place - d->n) % MD_BANKS;
            const unsigned wanted = (unsigned)(seated >> 4 * bank) % 16 * MD_BANKS + bank;
            const bool real = place < d->places, fits = real & (wanted < d->length);
            d->entry[fits ? wanted : QN_MIN(d->end, d->length + MISFITS)] = (uint16_t)place;
            seated += (uint64_t)fits << 4 * bank;
            d->end += real & !fits;
        }
    }
}

QN_KERNEL_INLINE void order_list(const md_brick_list *list, int64_t row, draft d) {
    md_ask_for_list(list, row, 0, (int)d.length);
    fill_with_far_points(&d);
    seat_places(list, row, &d);
    if (d.end > d.length + MISFITS) return;
    for (unsigned e = d.length - 1; d.end > d.length; e--)
        if (d.entry[e] >= d.places) d.entry[e] = d.entry[--d.end];
    QN_UNROLL(1)
    for (unsigned first = 0; first < d.length; first += MD_OCTET) {
        const uint16_t *entry = d.entry + first;
        md_octet octet;
        QN_UNROLL(4)
        for (int m = 0; m < MD_OCTET; m += 2)
            octet.two[m / 2] = entry[m] | (uint32_t)entry[m + 1] << 16;
        qn_at(list->neighbors, row, first / MD_OCTET) = octet;
    }
}

QN_TEAM_KERNEL(md_order_bricks, k, team) {
    const md_brick_list *list = &k->list;
    uint16_t *entries = qn_team_scratch(team, uint16_t, (int64_t)k->entries * team->size);
    const int brick = (int)team->league_rank / k->teams_a_brick;
    const md_brick_sizes sizes = qn_at(list->sizes, brick);
    for (int n = (int)team->league_rank % k->teams_a_brick * team->size + team->rank;
         n < sizes.residents; n += k->teams_a_brick * team->size) {
        const int64_t row = md_brick_row(list, brick, n);
        const unsigned length =
            (qn_at(list->residents, row).neighbors + MD_OCTET - 1U) / MD_OCTET * MD_OCTET;
        const draft d = {entries + (int64_t)k->entries * team->rank, (unsigned)n,
                         (unsigned)sizes.places, length, length};
        order_list(list, row, d);
    }
}

#if QN_PASS_HOST
qn_status md_order_brick_lists(qn_exec *exec, const md_brick_list *list) {
    if (qn_exec_is_host(exec) || list->used.neighbors > LONGEST) return QN_OK;
    const int threads = QN_MIN(qn_team_size(exec, 1), TEAM);
    const int teams_a_brick = (int)qn_ceil_div(list->used.residents, TEAM);
    /* An odd number of words, so that the threads' drafts start in different banks. */
    const int entries = (int)qn_round_up(list->used.neighbors, MD_OCTET) + MISFITS + 2;
    const int64_t bytes = qn_scratch_bytes(uint16_t, (int64_t)entries * threads);
    if (bytes > qn_scratch_bytes_max(exec)) return QN_OK;
    return qn_launch(exec, md_order_bricks,
                     qn_league(md_brick_count(list) * teams_a_brick, threads, 1, bytes),
                     .list = *list, .teams_a_brick = teams_a_brick, .entries = entries);
}
#endif
