#include "commands/draws.h"

#include <stdlib.h>
#include <string.h>

#include <quern/elementary.h>
#include <quern/route.h>

/* ---- The stream ---- */

int64_t md_park_miller_ahead(int64_t state, int64_t numbers) {
    for (int64_t factor = 16807; numbers > 0; numbers /= 2, factor = factor * factor % INT32_MAX)
        if (numbers % 2 != 0) state = state * factor % INT32_MAX;
    return state;
}

typedef struct {
    int64_t state;
    bool gaussian, has_spare;
    double spare;
} stream;

/* The polar method's try for two Gaussian numbers. Gives 0 if it fails. */
static double try_point(int64_t *state, double *p, double *q) {
    *p = 2 * md_park_miller(state) - 1;
    *q = 2 * md_park_miller(state) - 1;
    const double w = *p * *p + *q * *q;
    return w < 1 ? w : 0;
}

static double draw(stream *s) {
    if (!s->gaussian) return md_park_miller(&s->state) - 0.5;
    s->has_spare = !s->has_spare;
    if (!s->has_spare) return s->spare;
    double p, q, w;
    do w = try_point(&s->state, &p, &q);
    while (w == 0);
    const double factor = sqrt(-2 * log(w) / w);
    s->spare = p * factor;
    return q * factor;
}

static void draw_three(stream *s, double v[3]) {
    for (int axis = 0; axis < 3; axis++) v[axis] = draw(s);
}

/* ---- A stream for each position ---- */

/* Jenkins's one-at-a-time hash, over little-endian bytes taken as signed on every machine. */
static uint32_t hash_bytes(uint32_t hash, uint64_t bits, int bytes) {
    for (int n = 0; n < bytes; n++, bits >>= 8) {
        hash += (uint32_t)(bits & 0x7f) - (uint32_t)(bits & 0x80);
        hash += hash << 10;
        hash ^= hash >> 6;
    }
    return hash;
}

int64_t md_stream_at_position(int64_t seed, const double x[3]) {
    uint32_t hash = hash_bytes(0, (uint64_t)seed, 4);
    for (int axis = 0; axis < 3; axis++) hash = hash_bytes(hash, qn_bits_of_f64(x[axis]), 8);
    hash += hash << 3;
    hash ^= hash >> 11;
    hash += hash << 15;
    return md_park_miller_ahead(QN_MAX(hash & 0x7ffffff, 1), 5);
}

static void draw_by_position(md_drawing drawing, qn_records atoms) {
    for (int64_t n = 0; n < atoms.extent[0]; n++) {
        md_atom *atom = md_atom_at(atoms, n);
        const int64_t state = md_stream_at_position(drawing.seed, atom->x);
        draw_three(&(stream){.state = state, .gaussian = drawing.gaussian}, atom->v);
    }
}

/* ---- One stream, in the order of the IDs ---- */

static int compare_atoms(const void *a, const void *b) {
    const int64_t first = (*(md_atom *const *)a)->id, second = (*(md_atom *const *)b)->id;
    return (first > second) - (first < second);
}

/* For uniform numbers, or for a rank that has every ID. */
static qn_status draw_and_skip(stream s, qn_records atoms) {
    md_atom **order;
    QN_TRY(qn_calloc("velocities", atoms.extent[0], sizeof *order, &order));
    for (int64_t n = 0; n < atoms.extent[0]; n++) order[n] = md_atom_at(atoms, n);
    qsort(order, (size_t)atoms.extent[0], sizeof *order, compare_atoms);
    for (int64_t n = 0, next_id = 1; n < atoms.extent[0]; next_id = order[n++]->id + 1) {
        s.state = md_park_miller_ahead(s.state, 3 * (order[n]->id - next_id));
        draw_three(&s, order[n]->v);
    }
    free(order);
    return QN_OK;
}

/* ---- The same for Gaussian numbers on several ranks ---- */

/* An atom's ID, where the atom is, and its numbers. */
typedef struct {
    int64_t id;
    int32_t rank, place;
    double v[3];
} ticket;

static int compare_ids(const void *a, const void *b) {
    const int64_t first = ((const ticket *)a)->id, second = ((const ticket *)b)->id;
    return (first > second) - (first < second);
}

static void sort_tickets(const qn_parcels *tickets) {
    if (tickets->count > 0)
        qsort(tickets->items, (size_t)tickets->count, sizeof(ticket), compare_ids);
}

/* Nothing tells where in the stream an ID's Gaussian numbers lie but the count of failed tries
 * before them. So the ranks share the stream, count their good tries, and each draws for the IDs
 * whose first number is in its part. */
static qn_status draw_for_part(const md_system *sys, stream s, int64_t atoms, qn_parcels *drawn) {
    const int64_t wanted = qn_ceil_div(3 * atoms, 2), origin = s.state;
    int64_t tries = (int64_t)ceil((double)wanted * 4 / M_PI / sys->app->ranks), good, before, total;
    do {
        int64_t state = s.state = md_park_miller_ahead(origin, 2 * tries * sys->app->rank);
        double p, q;
        good = 0;
        for (int64_t n = 0; n < tries; n++) good += try_point(&state, &p, &q) != 0;
        before = qn_comm_offset(sys->comm, good, &total);
        tries += tries / 32 + 1;
    } while (total < wanted);

    const int64_t first = qn_ceil_div(2 * before, 3);
    const int64_t end = QN_MIN(qn_ceil_div(2 * (before + good), 3), atoms);
    drawn->count = QN_MAX(end - first, 0);
    QN_TRY(qn_calloc("velocities", drawn->count, sizeof(ticket), &drawn->items));
    ticket *tickets = drawn->items;
    for (int64_t number = 2 * before; number < 3 * first; number++) draw(&s);
    for (int64_t n = 0; n < drawn->count; n++) {
        tickets[n].id = first + n + 1;
        draw_three(&s, tickets[n].v);
    }
    return QN_OK;
}

static qn_span holder_of(QN_UNUSED const void *context, const void *item) {
    const int rank = ((const ticket *)item)->rank;
    return (qn_span){rank, rank + 1};
}

/* Tickets meet their numbers on a third rank, and come back. */
static qn_status fill_tickets(const md_system *sys, stream s, qn_parcels *tickets) {
    qn_parcels drawn = {.item_bytes = sizeof(ticket)};
    const int64_t atoms = qn_comm_reduce_i64(sys->comm, QN_OP_SUM, tickets->count);
    qn_status status = draw_for_part(sys, s, atoms, &drawn);
    if (status == QN_OK) status = qn_comm_scatter(sys->comm, &drawn);
    if (status == QN_OK) status = qn_comm_scatter(sys->comm, tickets);
    if (status == QN_OK) {
        sort_tickets(&drawn);
        sort_tickets(tickets);
        for (int64_t n = 0; n < drawn.count; n++)
            memcpy(((ticket *)tickets->items)[n].v, ((ticket *)drawn.items)[n].v,
                   sizeof(double[3]));
    }
    free(drawn.items);
    return status == QN_OK ? qn_comm_route(sys->comm, tickets, holder_of, NULL) : status;
}

static qn_status draw_together(const md_system *sys, stream s, qn_records atoms) {
    const int64_t count = atoms.extent[0];
    const double share = (double)sys->natoms / sys->app->ranks;
    QN_TRY(qn_require_memory(sys->app, "drawing the velocities", 0, 3 * sizeof(ticket) * share));
    qn_parcels tickets = {.count = count, .item_bytes = sizeof(ticket)};
    QN_TRY(qn_calloc("velocities", count, sizeof(ticket), &tickets.items));
    for (int64_t n = 0; n < count; n++)
        ((ticket *)tickets.items)[n] =
            (ticket){md_atom_at(atoms, n)->id, sys->app->rank, (int32_t)n};
    const qn_status status = fill_tickets(sys, s, &tickets);
    for (int64_t n = 0; status == QN_OK && n < count; n++) {
        const ticket *t = (const ticket *)tickets.items + n;
        memcpy(md_atom_at(atoms, t->place)->v, t->v, sizeof t->v);
    }
    free(tickets.items);
    return status;
}

qn_status md_draw_for_atoms(const md_system *sys, md_drawing drawing, qn_records atoms) {
    if (drawing.loop == MD_LOOP_GEOM) {
        draw_by_position(drawing, atoms);
        return QN_OK;
    }
    const int discarded = drawing.loop == MD_LOOP_LOCAL ? 100 : 0;
    const stream s = {md_park_miller_ahead(drawing.seed, discarded), drawing.gaussian};
    return s.gaussian && sys->app->ranks > 1 ? draw_together(sys, s, atoms)
                                             : draw_and_skip(s, atoms);
}
