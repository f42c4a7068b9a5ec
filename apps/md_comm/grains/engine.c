/* The engine of grains: what is done around a schedule's kernels, and the fields that they need.
 *
 * The history's fields migrate and are stored with the atoms. Partners are known there by tags and
 * not by IDs, which a deck may change between runs. */
#include "grains/grains.h"

typedef struct {
    md_grain_arrays grains;
    qn_const_i32_1d mask;
    uint32_t frozen;
} md_describe_spheres_args;
QN_DECLARE_KERNEL(md_describe_spheres);

QN_KERNEL(md_describe_spheres, k, i) {
    const md_grain_arrays *g = &k->grains;
    qn_at(g->mass, i) = (md_in_groups(k->mask, k->frozen, i) ? -1 : 1) * qn_at(g->atoms.mass, i);
    qn_at(g->tag, i) = qn_at(g->history.tag, i);
}

typedef struct {
    qn_i32_1d row;
} md_number_rows_args;
QN_DECLARE_KERNEL(md_number_rows);

QN_SIMD_KERNEL(md_number_rows, k, i) {
    qn_at(k->row, i) = (int32_t)i;
}

#if QN_PASS_HOST
#include <stdlib.h>

enum { KEPT = QN_MIGRATES | QN_STORED | QN_OPTIONAL };

/* ---- History ---- */

static qn_status add_rows(qn_columns *set, md_history *history, int width) {
    QN_TRY(qn_columns_add(set, QN_FIELD(&history->partner), "contact_partner", width, KEPT));
    return qn_columns_add(set, QN_FIELD(&history->shear), "contact_shear", 3 * width, KEPT);
}

qn_status md_save_history(md_grains *grains) {
    md_system *sys = grains->pair->sys;
    md_history *history = &grains->history;
    if (!grains->unsaved) return QN_OK;
    grains->unsaved = false;
    if (!grains->ghosts_current) QN_TRY(md_forward_positions(grains->pair->lists->ghosts));
    while (true) {
        int32_t most;
        QN_TRY(grains->schedule->save(grains, &most));
        most = (int32_t)qn_comm_reduce_i64(sys->comm, QN_OP_MAX, most);
        if (most <= history->partner.extent[1]) break;
        qn_columns_remove(&sys->set, &history->partner);
        qn_columns_remove(&sys->set, &history->shear);
        QN_TRY(add_rows(&sys->set, history, most + 1 + most / 8));
    }
    QN_TRY(qn_view_copy(sys->exec, qn_view_range(history->tag, 0, sys->set.count),
                        qn_view_range(sys->atoms.id, 0, sys->set.count)));
    md_lap(sys, MD_NEIGH);
    return QN_OK;
}

static qn_status before_exchange(void *listener) {
    return md_save_history(listener);
}

static void leave_rows(md_grains *grains, bool behind) {
    qn_columns *set = &grains->pair->sys->set;
    grains->left_behind = behind;
    qn_columns_set_flag(set, &grains->history.partner, QN_UNIFORM, behind);
    qn_columns_set_flag(set, &grains->history.shear, QN_UNIFORM, behind);
}

/* The history is most of a sphere's bytes. Within a step it is read once more and then written
 * anew, so the sort moves only the number of each row. */
static qn_status before_sort(void *listener) {
    md_grains *grains = listener;
    const md_system *sys = grains->pair->sys;
    if (!grains->pair->stepping) return QN_OK;
    leave_rows(grains, true);
    return qn_launch(sys->exec, md_number_rows, sys->set.count, .row = grains->row);
}

qn_status md_restore_springs(md_grains *grains) {
    grains->unsaved = grains->ghosts_current = false;
    return grains->schedule->restore(grains);
}

/* ---- Lists ---- */

/* Sends the ghosts what stays the same until the next build. */
static qn_status describe_ghosts(md_grains *grains) {
    const md_pair *pair = grains->pair;
    const md_system *sys = pair->sys;
    QN_TRY(qn_launch(sys->exec, md_describe_spheres, sys->set.count,
                     .grains = md_grain_arrays_of(grains), .mask = sys->script->groups.mask.ro,
                     .frozen = pair->step ? pair->step->spheres.frozen : 0));
    const qn_any_view fields[] = {QN_VIEW_ANY(sys->atoms.id), QN_VIEW_ANY(grains->tag),
                                  QN_VIEW_ANY(sys->spheres.radius), QN_VIEW_ANY(grains->mass)};
    return qn_halo_forward_fields(pair->lists->ghosts->halo, fields, QN_COUNT_OF(fields));
}

static qn_status build(md_neighbor *lists) {
    md_grains *grains = lists->listener;
    qn_columns *set = &lists->sys->set;
    /* So that a pack may be loaded from any slot. */
    QN_TRY(qn_columns_reserve(set, set->count, set->ghosts + QN_MAX_PACK));
    QN_TRY(describe_ghosts(grains));
    md_lap(lists->sys, MD_COMM);
    const md_grain_search search = {lists->ghosts->cells.grid, lists->request.exclusions,
                                    lists->rules.skin, grains->largest_radius};
    QN_TRY(grains->schedule->build(grains, &search));
    QN_TRY(md_restore_springs(grains));
    leave_rows(grains, false);
    return QN_OK;
}

static qn_status count_half_pairs(md_neighbor *lists, int64_t *halves) {
    md_grains *grains = lists->listener;
    return grains->schedule->count_half_pairs(grains, halves);
}

static const md_list_form form = {.name = "lists of spheres",
                                  .cluster = 1,
                                  .group = 32,
                                  .bytes_a_neighbor = 70,
                                  .build = build,
                                  .count_half_pairs = count_half_pairs};

/* ---- Steps ---- */

static qn_status renew_ghosts(md_pair *pair) {
    md_grains *grains = md_grains_of(pair);
    if (!grains->ghosts_current) QN_TRY(md_forward_motion(pair->lists->ghosts));
    grains->ghosts_current = false;
    md_lap(pair->sys, MD_COMM);
    return QN_OK;
}

/* As in LAMMPS, the springs' energy is no part of pe; and a run's first forces already end contacts
 * and let springs give way, though nothing slips. Checks change nothing. */
static qn_status forces(md_pair *pair, md_tally *tally) {
    md_grains *grains = md_grains_of(pair);
    const bool keeps_shear = pair->stepping || grains->setting_up;
    QN_TRY(renew_ghosts(pair));
    QN_TRY(grains->schedule->forces(grains, keeps_shear, tally));
    md_lap(pair->sys, MD_PAIR);
    grains->unsaved |= keeps_shear;
    if (tally) {
        grains->spring_energy = tally->energy;
        if (pair->stepping)
            grains->stepped_energy = md_lists_are_current(pair->lists) ? tally->energy : NAN;
        tally->energy = 0;
    }
    if (!grains->setting_up) return QN_OK;
    grains->setting_up = false;
    return md_save_history(grains);
}

static qn_status advance(md_pair *pair, const md_verlet *verlet) {
    md_system *sys = pair->sys;
    md_grains *grains = md_grains_of(pair);
    md_sphere_move move = {.verlet = *verlet};
    qn_f64_2d *now[] = {&sys->atoms.x, &sys->atoms.v, &sys->spheres.omega};
    qn_f64_2d *next[] = {&move.x, &move.v, &move.omega};
    qn_status status = renew_ghosts(pair);
    for (int n = 0; n < 3 && status == QN_OK; n++)
        status = qn_columns_borrow(&sys->set, QN_FIELD(next[n]), "next motion", 3, QN_GHOST_ROOM);
    if (status == QN_OK) status = grains->schedule->advance(grains, &move);
    for (int n = 0; n < 3; n++) {
        qn_columns_swap(&sys->set, now[n], next[n]);
        qn_columns_return(&sys->set, next[n]);
    }
    grains->unsaved = true;
    md_lap(sys, MD_PAIR);
    QN_TRY(status);

    QN_TRY(md_mark_moves(pair->lists));
    QN_TRY(renew_ghosts(pair));
    grains->ghosts_current = true;
    return QN_OK;
}

static const md_engine engine = {
    .form = &form, .forces = forces, .advance = advance, .mover = MD_MOVES_SPHERES};

/* Only the portable schedule has each sphere's virial. */
static const md_grain_schedule *schedule_for(const md_pair *pair) {
    if (!pair->tuned || pair->each_atom) return &md_sphere_schedule;
#if QN_HAVE_CUDA
    if (qn_exec_backend(pair->sys->exec) == QN_BACKEND_CUDA) return &md_warp_schedule;
#endif
    return qn_exec_is_host(pair->sys->exec) ? &md_block_schedule : &md_sphere_schedule;
}

qn_status md_start_grains(md_grains *grains) {
    md_pair *pair = grains->pair;
    qn_columns *set = &pair->sys->set;
    grains->schedule = schedule_for(pair);
    QN_TRY(qn_calloc("lists", 1, grains->schedule->bytes, &grains->lists));
    grains->setting_up = true;
    grains->stepped_energy = NAN;
    pair->engine = &engine;
    pair->lists->before_exchange = before_exchange;
    pair->lists->before_sort = before_sort;
    pair->lists->listener = grains;

    const qn_field *earlier = qn_columns_find(set, "contact_partner");
    const int width = earlier ? earlier->width : 1;
    QN_TRY(qn_columns_add(set, QN_FIELD(&grains->history.tag), "contact_tag", 1, KEPT));
    QN_TRY(add_rows(set, &grains->history, width));
    QN_TRY(qn_columns_add(set, QN_FIELD(&grains->mass), "signed mass", 1, QN_GHOST_ROOM));
    QN_TRY(qn_columns_add(set, QN_FIELD(&grains->tag), "ghosts' tags", 1, QN_GHOST_ROOM));
    QN_TRY(qn_columns_add(set, QN_FIELD(&grains->row), "history row", 1, QN_MIGRATES));
    if (!pair->each_atom) return QN_OK;
    return qn_columns_add(set, QN_FIELD(&grains->virial), "virial of contacts", 6, 0);
}

void md_stop_grains(md_grains *grains) {
    md_pair *pair = grains->pair;
    qn_columns *set = &pair->sys->set;
    if (!grains->lists) return;
    grains->schedule->destroy(grains);
    free(grains->lists);
    grains->lists = pair->lists->listener = NULL;
    pair->lists->before_exchange = pair->lists->before_sort = NULL;
    qn_columns_remove(set, &grains->row);
    qn_columns_remove(set, &grains->mass);
    qn_columns_remove(set, &grains->tag);
    qn_columns_remove(set, &grains->virial);
    qn_columns_release(set, &grains->history.tag);
    qn_columns_release(set, &grains->history.partner);
    qn_columns_release(set, &grains->history.shear);
}
#endif
