#include "domain/borders.h"

enum { CHUNK = 512 }; /* atoms that one team looks at */

typedef struct {
    qn_const_f64_2d x;
    int64_t atoms, chunks;
    md_const_target_1d targets;
    md_target interior;
    qn_i32_1d counts, first, list;
    qn_f64_2d shift;
} md_count_border_args, md_fill_send_list_args;
QN_DECLARE_KERNEL(md_count_border);
QN_DECLARE_KERNEL(md_fill_send_list);

QN_INLINE bool needs(const md_target *target, double x, double y, double z) {
    return (x >= target->lo[0]) & (x <= target->hi[0]) & (y >= target->lo[1]) &
           (y <= target->hi[1]) & (z >= target->lo[2]) & (z <= target->hi[2]);
}

/* Counting first gives every team its own place in the list, so the order is repeatable. */
QN_KERNEL(md_count_border, k, i) {
    const double x = qn_at(k->x, i, 0), y = qn_at(k->x, i, 1), z = qn_at(k->x, i, 2);
    if (needs(&k->interior, x, y, z)) return;
    for (int64_t t = 0; t < k->targets.extent[0]; t++)
        if (needs(&qn_at(k->targets, t), x, y, z))
            qn_atomic_add(&qn_at(k->counts, t * k->chunks + i / CHUNK), 1);
}

/* A team takes one chunk for one target. Its threads count their hits, a scan places them, and a
 * second pass writes, if they fit. */
QN_TEAM_KERNEL(md_fill_send_list, k, team) {
    const int64_t t = (int32_t)team->league_rank / (int32_t)k->chunks;
    const int64_t chunk = team->league_rank - t * k->chunks;
    const int32_t begin = qn_at(k->counts, team->league_rank);
    const int32_t end = qn_at(k->counts, team->league_rank + 1);
    QN_ONCE_PER_TEAM(team) {
        if (chunk == 0) qn_at(k->first, t) = begin;
        if (team->league_rank + 1 == team->league_size) qn_at(k->first, t + 1) = end;
    }
    if (end <= begin || end > k->list.extent[0]) return;

    const md_target target = qn_at(k->targets, t);
    const int share = (CHUNK + team->size - 1) / team->size;
    const int64_t from = chunk * CHUNK + (int64_t)team->rank * share;
    const int64_t to = QN_MIN(from + share, QN_MIN((chunk + 1) * CHUNK, k->atoms));
    int64_t hits = 0;
    for (int64_t i = from; i < to; i++)
        hits += needs(&target, qn_at(k->x, i, 0), qn_at(k->x, i, 1), qn_at(k->x, i, 2));

    int64_t at = begin + qn_team_scan(team, hits, NULL);
    for (int64_t i = from; hits > 0; i++) {
        if (!needs(&target, qn_at(k->x, i, 0), qn_at(k->x, i, 1), qn_at(k->x, i, 2))) continue;
        qn_at(k->list, at) = (int32_t)i;
        for (int axis = 0; axis < 3; axis++) qn_at(k->shift, at, axis) = target.shift[axis];
        at++;
        hits--;
    }
}

#if QN_PASS_HOST
#include <stdlib.h>

#include <quern/scan.h>

#include "md.h"

enum { HOP_LIMIT = 16 };

qn_status md_borders_create(md_state *md) {
    md_borders *b = &md->borders;
    QN_TRY(qn_halo_create(md->comm, md->exec, &b->halo));
    QN_TRY(qn_view_create(md->exec, &b->counts, "send counts", QN_UNINITIALIZED, 0));
    QN_TRY(qn_view_create(md->exec, &b->first, "send offsets", QN_PINNED, 0));
    QN_TRY(qn_view_create(md->exec, &b->list, "send list", QN_UNINITIALIZED, 0));
    QN_TRY(qn_view_create(md->exec, &b->slot, "ghost slots", QN_UNINITIALIZED, 0));
    return qn_view_create(md->exec, &b->shift, "shifts", QN_LAYOUT_NATIVE | QN_UNINITIALIZED, 0, 3);
}

double md_ghost_depth(const md_state *md) {
    const double range = md->field.cutoff + md->rules.skin;
    return range + 1e-14 * (range + md_box_extent(&md->box));
}

/* ---- The plan of a run ---- */

/* A step of so many bricks along each axis, and the rank that it leads to. */
typedef struct {
    int rank, hop[3];
} route;
QN_DECLARE_VIEWS(md, route, route);

static int compare_routes(const void *a, const void *b) {
    const route *first = a, *second = b;
    int order = first->rank - second->rank;
    for (int axis = 0; axis < 3 && order == 0; axis++) order = first->hop[axis] - second->hop[axis];
    return order;
}

/* Lists, by rank, the routes that atoms leave by (direction 1) or arrive by (-1). */
static void find_routes(const md_box *box, const int hops[3], int direction, md_route_1d routes) {
    const int64_t ny = 2 * hops[1] + 1, nz = 2 * hops[2] + 1;
    const int64_t self = (hops[0] * ny + hops[1]) * nz + hops[2];
    for (int64_t n = 0; n < routes.extent[0]; n++) {
        const int64_t number = n + (n >= self);
        route *r = &routes.data[n];
        r->hop[0] = (int)(number / nz / ny) - hops[0];
        r->hop[1] = (int)(number / nz % ny) - hops[1];
        r->hop[2] = (int)(number % nz) - hops[2];
        r->rank = qn_brick_rank(box->grid, box->mine[0] + direction * r->hop[0],
                                box->mine[1] + direction * r->hop[1],
                                box->mine[2] + direction * r->hop[2]);
    }
    qsort(routes.data, (size_t)routes.extent[0], sizeof(route), compare_routes);
}

/* Makes one block for each rank of the routes, and notes each route's. */
static qn_status make_blocks(md_state *md, md_route_1d routes, md_block_1d *blocks) {
    qn_view_free(md->exec, blocks);
    QN_TRY(qn_view_create(md->exec, blocks, "halo blocks", QN_HOST, routes.extent[0]));
    int32_t count = 0;
    for (int64_t n = 0; n < routes.extent[0]; n++) {
        if (n == 0 || routes.data[n].rank != routes.data[n - 1].rank)
            blocks->data[count++].rank = routes.data[n].rank;
        md->borders.target_block.data[n] = count - 1;
    }
    blocks->extent[0] = count;
    return QN_OK;
}

static md_target target_of(const md_box *box, const int hop[3], double depth) {
    md_target target;
    for (int axis = 0; axis < 3; axis++) {
        const int brick = box->mine[axis] + hop[axis];
        target.lo[axis] = md_brick_edge(box, axis, brick) - depth;
        target.hi[axis] = md_brick_edge(box, axis, brick + 1) + depth;
        target.shift[axis] = -floor((double)brick / box->grid[axis]) * box->length[axis];
    }
    return target;
}

static qn_status set_targets(md_state *md, md_route_1d routes, double depth) {
    md_borders *b = &md->borders;
    md_target_1d targets;
    QN_TRY(qn_view_create(md->exec, &targets, "targets", QN_HOST, routes.extent[0]));
    for (int64_t n = 0; n < routes.extent[0]; n++)
        targets.data[n] = target_of(&md->box, routes.data[n].hop, depth);
    qn_view_free(md->exec, &b->targets);
    QN_TRY(qn_view_create(md->exec, &b->targets, "targets", QN_DEVICE, routes.extent[0]));
    QN_TRY(qn_view_copy(md->exec, b->targets, targets));
    qn_view_free(md->exec, &targets);

    const md_target below = target_of(&md->box, (const int[]){-1, -1, -1}, depth * 1.001);
    const md_target above = target_of(&md->box, (const int[]){1, 1, 1}, depth * 1.001);
    for (int axis = 0; axis < 3; axis++) {
        b->interior.lo[axis] = below.hi[axis];
        b->interior.hi[axis] = above.lo[axis];
    }
    return qn_view_reserve(md->exec, &b->first, routes.extent[0] + 1);
}

qn_status md_plan_borders(md_state *md) {
    md_borders *b = &md->borders;
    const double depth = md_ghost_depth(md);
    int hops[3];
    int64_t bricks = 1;
    for (int axis = 0; axis < 3; axis++) {
        const double side = md->box.length[axis] / md->box.grid[axis];
        if (depth >= HOP_LIMIT * side)
            return qn_fail(QN_BAD_INPUT,
                           "the cutoff and skin (%g) span %d or more subdomains along %c, which "
                           "are %g long; enlarge the box or use fewer ranks",
                           depth, HOP_LIMIT, "xyz"[axis], side);
        hops[axis] = (int)(depth / side) + 1;
        bricks *= 2 * hops[axis] + 1;
    }

    md_route_1d routes;
    const int64_t count = md->engine->half ? bricks / 2 : bricks - 1;
    QN_TRY(qn_view_create(md->exec, &routes, "routes", QN_HOST, count));
    qn_view_free(md->exec, &b->target_block);
    QN_TRY(qn_view_create(md->exec, &b->target_block, "target blocks", QN_HOST, count));
    find_routes(&md->box, hops, -1, routes);
    QN_TRY(make_blocks(md, routes, &b->receive));
    find_routes(&md->box, hops, 1, routes);
    QN_TRY(make_blocks(md, routes, &b->send));
    QN_TRY(set_targets(md, routes, depth));
    qn_view_free(md->exec, &routes);
    return QN_OK;
}

/* ---- With each list build ---- */

qn_status md_build_send_list(md_state *md) {
    md_borders *b = &md->borders;
    const int64_t targets = b->targets.extent[0], chunks = md->atoms.slots / CHUNK + 1;
    const int64_t teams = targets * chunks;
    QN_TRY(qn_view_reserve(md->exec, &b->counts, teams + 1));
    const qn_i32_1d counts = qn_view_range(b->counts, 0, teams);
    md_count_border_args args = {.x = md->atoms.now.x.ro,
                                 .atoms = md->atoms.slots,
                                 .chunks = chunks,
                                 .targets = b->targets.ro,
                                 .interior = b->interior,
                                 .counts = b->counts,
                                 .first = b->first};
    QN_TRY(qn_zero_bytes(md->exec, counts.data, QN_DEVICE, teams * (int64_t)sizeof(int32_t)));
    QN_TRY(qn_launch_with(md->exec, md_count_border, md->atoms.slots, args));
    QN_TRY(qn_offset_scan_i32(md->exec, counts.ro, b->counts, NULL));

    const int team_size = QN_MIN(qn_team_size(md->exec, 1), 128);
    while (true) {
        args.list = b->list;
        args.shift = b->shift;
        QN_TRY(qn_launch_with(md->exec, md_fill_send_list,
                              qn_uneven(qn_league(teams, team_size, 1, 0)), args));
        QN_TRY(qn_fence(md->exec));
        b->sent = b->first.data[targets];
        if (b->sent < 0) return qn_fail(QN_SYSTEM_FAILED, "a rank has over 2^31 ghosts to send");
        if (b->sent <= b->list.extent[0]) break;
        QN_TRY(qn_view_reserve(md->exec, &b->list, b->sent));
        QN_TRY(qn_view_resize(md->exec, &b->shift, b->list.extent[0], 3));
    }

    for (int64_t n = 0; n < b->send.extent[0]; n++) b->send.data[n].count = 0;
    for (int64_t t = 0; t < targets; t++)
        b->send.data[b->target_block.data[t]].count += b->first.data[t + 1] - b->first.data[t];
    return QN_OK;
}

qn_status md_build_borders(md_state *md) {
    md_borders *b = &md->borders;
    md_atoms *atoms = &md->atoms;
    QN_TRY(md_build_send_list(md));
    qn_halo_lists lists = {.send = b->send.data,
                           .receive = b->receive.data,
                           .send_blocks = (int)b->send.extent[0],
                           .receive_blocks = (int)b->receive.extent[0],
                           .send_index = b->list.ro,
                           .first_received = atoms->slots};
    QN_TRY(qn_halo_learn_counts(b->halo, lists.send, lists.send_blocks, b->receive.data,
                                lists.receive_blocks));
    b->ghosts = 0;
    for (int n = 0; n < lists.receive_blocks; n++) b->ghosts += lists.receive[n].count;
    QN_TRY(md_atoms_reserve(md, atoms->slots, atoms->slots + b->ghosts));
    QN_TRY(qn_view_reserve(md->exec, &b->slot, b->ghosts));

    /* Ghosts first arrive in any order, and from then on straight into their cells. */
    QN_TRY(qn_halo_set(b->halo, &lists));
    QN_TRY(md_forward_positions(md));
    QN_TRY(md_place_ghosts(md, b->ghosts, b->slot));
    lists.receive_index = b->slot.ro;
    QN_TRY(qn_halo_set(b->halo, &lists));
    QN_TRY(md_forward_positions(md));
    return md->field.uniform ? QN_OK : qn_halo_forward(b->halo, atoms->now.type);
}

qn_status md_forward_positions(md_state *md) {
    return qn_halo_forward_shifted(md->borders.halo, md->atoms.now.x, md->borders.shift.ro);
}

qn_status md_reverse_forces(md_state *md) {
    return qn_halo_reverse(md->borders.halo, md->atoms.f);
}
#endif
