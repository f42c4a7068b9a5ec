/* The halo_benchmark command: times the building of send lists, and each exchange, on their own. */
#include <quern/elementary.h>

#include "system/atoms.h"
#include "system/box.h"

/* One face's send list in the form that Kokkos codes use: teams claim ranges of the list from a
 * counter, so their order varies from run to run. */
typedef struct {
    qn_const_f64_strided x;
    double lo, hi;
    qn_i32_1d list;
    qn_i64_1d count;
} md_scan_slab_args;
QN_DECLARE_KERNEL(md_scan_slab);

enum { SLAB_CHUNK = 2048 };

QN_KERNEL_INLINE bool in_slab(const md_scan_slab_args *k, int64_t i) {
    return (qn_at(k->x, i) >= k->lo) & (qn_at(k->x, i) <= k->hi);
}

QN_TEAM_KERNEL(md_scan_slab, k, team) {
    const int64_t begin = team->league_rank * SLAB_CHUNK;
    const int64_t end = QN_MIN(begin + SLAB_CHUNK, k->x.extent[0]);
    int64_t hits = 0;
    QN_TEAM_FOR(team, i, begin, end) hits += in_slab(k, i);
    int64_t at = qn_team_scan(team, hits, &qn_at(k->count, 0));
    if (hits == 0 || at + hits > k->list.extent[0]) return;
    QN_TEAM_FOR(team, i, begin, end) {
        if (in_slab(k, i)) qn_at(k->list, at++) = (int32_t)i;
    }
}

typedef struct {
    qn_f64_2d rows;
    bool keep;
    double add;
} md_change_rows_args, md_sum_rows_args;
QN_DECLARE_KERNEL(md_change_rows);
QN_DECLARE_REDUCE(md_sum_rows, qn_sum_f64);

QN_KERNEL(md_change_rows, k, i) {
    for (int axis = 0; axis < 3; axis++)
        qn_at(k->rows, i, axis) = (k->keep ? qn_at(k->rows, i, axis) : 0) + k->add;
}

QN_REDUCE_KERNEL(md_sum_rows, k, i, sum, qn_sum_f64) {
    for (int axis = 0; axis < 3; axis++) *sum += qn_at(k->rows, i, axis);
}

/* The atoms that a list names: those sent, with their shifts, or the ghosts. Fields without data
 * are left out. */
typedef struct {
    qn_const_i32_1d list;
    qn_const_f64_2d shift;
    qn_const_i64_1d id;
    qn_f64_2d fields[3];
} md_spoil_listed_args, md_digest_listed_args;
QN_DECLARE_KERNEL(md_spoil_listed);
QN_DECLARE_REDUCE(md_digest_listed, qn_sum_i64);

QN_KERNEL(md_spoil_listed, k, n) {
    for (int f = 0; f < 3 && k->fields[f].data; f++)
        for (int axis = 0; axis < 3; axis++) qn_at(k->fields[f], qn_at(k->list, n), axis) = MD_FAR;
}

/* Any wrong bit, or a value that has gone to another atom, changes the sum. */
QN_REDUCE_KERNEL(md_digest_listed, k, n, sum, qn_sum_i64) {
    const int32_t i = qn_at(k->list, n);
    uint64_t digest = (uint64_t)qn_at(k->id, i);
    for (int f = 0; f < 3 && k->fields[f].data; f++) {
        for (int axis = 0; axis < 3; axis++) {
            const double shift = f == 0 && k->shift.data ? qn_at(k->shift, n, axis) : 0;
            digest ^= qn_bits_of_f64(qn_at(k->fields[f], i, axis) + shift);
            digest = (digest ^ digest >> 32) * 0x9e3779b97f4a7c15U;
        }
    }
    *sum += (int64_t)(digest >> 36);
}

typedef struct {
    md_atom_arrays atoms;
    double lo[3], hi[3];
} md_count_misplaced_args;
QN_DECLARE_REDUCE(md_count_misplaced, qn_sum_i64);

QN_REDUCE_KERNEL(md_count_misplaced, k, i, misplaced, qn_sum_i64) {
    bool inside = true;
    for (int axis = 0; axis < 3; axis++)
        inside &=
            qn_at(k->atoms.x, i, axis) >= k->lo[axis] && qn_at(k->atoms.x, i, axis) <= k->hi[axis];
    *misplaced += !inside && qn_at(k->atoms.type, i) != 0;
}

#if QN_PASS_HOST
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <quern/select.h>
#include <quern/table.h>

#include "run/run.h"
#include "run/verify.h"

typedef struct {
    md_state *md;
    int64_t repeats;
    qn_table *table;
    md_scan_slab_args
        slab; /* the atoms near the subdomain's lower face along z, or in two dimensions y */
    qn_i32_1d selected;
    int64_t scanned_count, selected_count;
    double drift;
    int64_t items; /* that the latest operation listed or sent */
} benchmark;

typedef qn_status operation(benchmark *b);

static qn_status team_scan(benchmark *b) {
    qn_exec *exec = b->md->sys.exec;
    const qn_shape league = qn_league(qn_ceil_div(b->slab.x.extent[0], SLAB_CHUNK), 0, 1, 0);
    while (true) {
        QN_TRY(qn_zero_bytes(exec, b->slab.count.data, QN_DEVICE, sizeof(int64_t)));
        QN_TRY(qn_launch_with(exec, md_scan_slab, league, b->slab));
        QN_TRY(qn_copy_bytes(exec, &b->items, QN_HOST, b->slab.count.data, QN_DEVICE,
                             sizeof(int64_t)));
        b->scanned_count = b->items;
        if (b->items <= b->slab.list.extent[0]) return QN_OK;
        QN_TRY(qn_view_reserve(exec, &b->slab.list, b->items));
    }
}

static qn_status ordered_select(benchmark *b) {
    while (true) {
        QN_TRY(qn_select_between(b->md->sys.exec, b->slab.x, b->slab.lo, b->slab.hi, b->selected,
                                 &b->items, QN_HOST));
        b->selected_count = b->items;
        if (b->items <= b->selected.extent[0]) return QN_OK;
        QN_TRY(qn_view_reserve(b->md->sys.exec, &b->selected, b->items));
    }
}

static qn_status send_list(benchmark *b) {
    b->items = b->md->ghosts.sent;
    return md_build_send_list(&b->md->ghosts);
}

static qn_status borders(benchmark *b) {
    return md_build_borders(&b->md->ghosts);
}

static qn_status forward(benchmark *b) {
    return md_forward_positions(&b->md->ghosts);
}

static qn_status motion(benchmark *b) {
    return md_forward_motion(&b->md->ghosts);
}

static qn_status reverse(benchmark *b) {
    QN_TRY(md_return_sums(&b->md->ghosts, QN_VIEW_ANY(b->md->sys.atoms.f)));
    return md_await_sums(&b->md->ghosts);
}

static qn_status change_rows(md_state *md, qn_f64_2d rows, qn_span slots, bool keep, double add) {
    return qn_launch(md->sys.exec, md_change_rows, qn_range(slots.begin, slots.end), .rows = rows,
                     .keep = keep, .add = add);
}

/* Gives an exchange work to do: about as many atoms cross each face as between two builds. They go
 * to and fro, so that they stay on their tiles. */
static qn_status drift(benchmark *b) {
    b->drift = -b->drift;
    return change_rows(b->md, b->md->sys.atoms.x, (qn_span){0, b->md->sys.set.count}, true,
                       b->drift);
}

static qn_status exchange(benchmark *b) {
    QN_TRY(md_exchange_atoms(&b->md->ghosts));
    b->items = b->md->sys.app->ranks > 1 ? qn_migration_last(b->md->sys.set.migration).sent : 0;
    return QN_OK;
}

/* Times an operation after one warm-up, and reports its median with its mean traffic. */
static qn_status measure(benchmark *b, const char *name, operation *before, operation *timed) {
    qn_app *app = b->md->sys.app;
    double row[5] = {0}, *seconds = &row[1], *sums = &row[2];
    for (int64_t n = -1; n < b->repeats; n++) {
        bool stop;
        QN_TRY(qn_stop_requested(app, &stop));
        if (stop) return QN_STOPPED;
        if (before != NULL) QN_TRY(before(b));
        const qn_traffic start = qn_comm_traffic(app->comm);
        if (n >= 0) QN_TRY(qn_phase_begin(app, name));
        QN_TRY(timed(b));
        if (n < 0) continue;
        QN_TRY(qn_phase_end(app, name));
        const qn_traffic end = qn_comm_traffic(app->comm);
        sums[0] += (double)b->items;
        sums[1] += (double)(end.bytes - start.bytes);
        sums[2] += (double)(end.messages - start.messages);
    }
    qn_comm_reduce(app->comm, QN_OP_SUM, QN_F64, sums, 3);
    for (int n = 0; n < 3; n++) sums[n] /= (double)b->repeats;
    QN_TRY(qn_phase_median(app, name, seconds));

    char fom[QN_NAME_LIMIT];
    snprintf(fom, sizeof fom, "%s_time", name);
    qn_fom(app, fom, *seconds, "s");
    return qn_table_row(b->table, row, &name);
}

static int compare_indices(const void *a, const void *b) {
    return *(const int32_t *)a - *(const int32_t *)b;
}

static qn_status check_slab_lists(benchmark *b) {
    qn_exec *exec = b->md->sys.exec;
    qn_i32_1d scanned, selected;
    QN_TRY(qn_view_mirror_copy(exec, &scanned, b->slab.list, QN_HOST));
    QN_TRY(qn_view_mirror_copy(exec, &selected, b->selected, QN_HOST));
    qsort(scanned.data, (size_t)b->scanned_count, sizeof(int32_t), compare_indices);
    int64_t wrong = llabs(b->scanned_count - b->selected_count);
    for (int64_t n = 0; n < QN_MIN(b->scanned_count, b->selected_count); n++)
        wrong += scanned.data[n] != selected.data[n];
    qn_check(b->md->sys.app, "send_list_mismatches", (double)wrong, 0);
    qn_view_free(exec, &scanned);
    qn_view_free(exec, &selected);
    return QN_OK;
}

static qn_status time_slab_lists(benchmark *b) {
    md_state *md = b->md;
    const int axis = md->sys.box.dimension - 1;
    QN_TRY(qn_subview(&b->slab.x, md->sys.atoms.x, QN_RANGE(0, md->sys.set.count), QN_INDEX(axis)));
    b->slab.lo = md_plane_at(&md->sys.box, axis, md->sys.box.mine.lo[axis]);
    b->slab.hi = b->slab.lo + md->ghosts.depth;
    QN_TRY(qn_view_create(md->sys.exec, &b->slab.count, "slab count", QN_DEVICE, 1));
    QN_TRY(qn_view_create(md->sys.exec, &b->slab.list, "scanned list", QN_DEVICE, 0));
    QN_TRY(qn_view_create(md->sys.exec, &b->selected, "selected list", QN_DEVICE, 0));
    QN_TRY(measure(b, "team_scan", NULL, team_scan));
    QN_TRY(measure(b, "select", NULL, ordered_select));
    QN_TRY(check_slab_lists(b));
    qn_view_free(md->sys.exec, &b->slab.count);
    qn_view_free(md->sys.exec, &b->slab.list);
    qn_view_free(md->sys.exec, &b->selected);
    return QN_OK;
}

/* Spoils the ghosts' positions, and with `moving` their velocities and spins. The operation must
 * bring back exactly what the owners have. */
static qn_status time_ghosts(benchmark *b, const char *name, operation *timed, bool moving) {
    const md_system *sys = &b->md->sys;
    const md_ghosts *g = &b->md->ghosts;
    md_digest_listed_args args = {
        .list = g->slot.ro, .id = sys->atoms.id.ro, .fields = {sys->atoms.x}};
    if (moving) args.fields[1] = sys->atoms.v, args.fields[2] = sys->spheres.omega;
    QN_TRY(qn_halo_forward(g->halo, sys->atoms.id));
    QN_TRY(qn_launch_with(sys->exec, md_spoil_listed, g->received, args));
    QN_TRY(measure(b, name, NULL, timed));

    qn_sum_i64 received, sent;
    QN_TRY(qn_reduce_with(sys->exec, md_digest_listed, g->received, &received, QN_HOST, args));
    args.list = g->list.ro;
    args.shift = g->shift.ro;
    QN_TRY(qn_reduce_with(sys->exec, md_digest_listed, g->sent, &sent, QN_HOST, args));
    qn_check(sys->app, moving ? "motion_digest" : "position_digest",
             qn_comm_reduce_i64(sys->comm, QN_OP_SUM, received - sent) != 0, 0);
    return QN_OK;
}

/* The forces are right only if the send list has left no atom out. */
static qn_status time_forward(benchmark *b) {
    md_state *md = b->md;
    QN_TRY(time_ghosts(b, "halo", forward, false));
    md_force_error forces = {0};
    QN_TRY(md_find_forces(&md->pair, NULL));
    QN_TRY(md_compare_forces(md, &forces));
    qn_check(md->sys.app, "force_error", forces.error, forces.limit);
    return QN_OK;
}

/* Each ghost sends back a one along each axis, each time. */
static qn_status time_reverse(benchmark *b) {
    md_state *md = b->md;
    const qn_f64_2d f = md->sys.atoms.f;
    const int64_t owned = md->sys.set.count;
    QN_TRY(change_rows(md, f, (qn_span){0, owned}, false, 0));
    QN_TRY(change_rows(md, f, (qn_span){owned, owned + md->sys.set.ghosts}, false, 1));
    QN_TRY(measure(b, "reverse", NULL, reverse));
    qn_sum_f64 received;
    QN_TRY(qn_reduce(md->sys.exec, md_sum_rows, owned, &received, .rows = f));
    const double sent = 3 * (double)(b->repeats + 1) * (double)md->ghosts.received;
    qn_check(md->sys.app, "reverse_sum",
             qn_comm_reduce_f64(md->sys.comm, QN_OP_SUM, received - sent), 0);
    return QN_OK;
}

static qn_status time_exchange(benchmark *b) {
    md_state *md = b->md;
    const double before = (double)md->sys.natoms;
    const md_box *box = &md->sys.box;
    const double margin = 1e-14 * md_box_extent(box);
    md_count_misplaced_args args;
    b->drift = 0.1 * md->pair.field.cutoff;
    for (int axis = 0; axis < 3; axis++) {
        if (box->periodic[axis]) b->drift = fmin(b->drift, box->length[axis] / 2);
        args.lo[axis] = md_subdomain_face(box, axis, box->mine.lo[axis]) - margin;
        args.hi[axis] = md_subdomain_face(box, axis, box->mine.hi[axis]) + margin;
    }
    QN_TRY(measure(b, "exchange", drift, exchange));

    md_motion sums;
    qn_sum_i64 misplaced;
    args.atoms = md->sys.atoms;
    QN_TRY(md_sum_motion(&md->sys, &sums));
    QN_TRY(qn_reduce_with(md->sys.exec, md_count_misplaced, md->sys.set.count, &misplaced, QN_HOST,
                          args));
    qn_check(md->sys.app, "atom_count", sums.atoms - before, 0);
    qn_check(md->sys.app, "misplaced_atoms", (double)misplaced, 0);
    return QN_OK;
}

static qn_status time_all(benchmark *b) {
    md_state *md = b->md;
    const qn_column columns[] = {{"Operation", "%-10s"},
                                 {"Seconds", "%12.4e"},
                                 {"Atoms", "%12.0f"},
                                 {"Bytes", "%12.0f"},
                                 {"Messages", "%8.0f"}};
    QN_TRY(qn_table_open(md->sys.app, "halo", QN_TABLE_ALIGNED, columns, QN_COUNT_OF(columns),
                         &b->table));
    QN_TRY(time_slab_lists(b));
    QN_TRY(measure(b, "sendlist", NULL, send_list));
    QN_TRY(measure(b, "borders", NULL, borders));
    QN_TRY(time_forward(b));
    if (md->ghosts.velocities) QN_TRY(time_ghosts(b, "motion", motion, true));
    QN_TRY(time_reverse(b));
    return time_exchange(b);
}

qn_status md_halo_benchmark_command(void *state, qn_args *args) {
    md_state *md = state;
    QN_TRY(qn_require_box(&md->script, args));
    benchmark b = {.md = md, .repeats = qn_arg_int(args, "number of repeats", 1, 1000000)};
    QN_TRY(qn_args_end(args));

    /* Full lists need the whole shell of ghosts, so every variant moves the same data. */
    md_system *sys = &md->sys;
    const md_engine *engine = md->pair.usual_engine;
    qn_records saved;
    md->pair.usual_engine = &md_atom_engine;
    md->pair.step = &md->context.verlet; /* of the last run, or all zeros */
    QN_TRY(md_prepare_masses(sys));
    QN_TRY(md_prepare_forces(&md->pair));
    QN_TRY(md_reneighbor(&md->lists));
    QN_TRY(md_mirror_atoms(sys, &saved));
    const qn_status status = time_all(&b);
    if (status != QN_OK && status != QN_STOPPED) return status;
    md->pair.usual_engine = engine;
    md_clear_atoms(sys);
    QN_TRY(md_add_atoms(sys, saved.data, saved.extent[0], saved.extent[1]));
    qn_view_free(sys->exec, &saved);
    if (status == QN_STOPPED) return qn_restart_and_stop(&md->script);
    qn_note(md->sys.app, "case", "halo %" PRId64, md->sys.natoms);
    return qn_report(md->sys.app);
}
#endif
