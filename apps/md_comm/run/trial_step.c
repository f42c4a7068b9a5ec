/* Nearly all steps run in a fused kernel that stores no force, so what it does to the atoms is the
 * only thing that can be checked. */
#include <float.h>

#include "system/verlet.h"

/* Both give the largest error, in units of what rounding allows. */
typedef struct {
    md_atom_arrays atoms;
    md_verlet verlet;
    qn_const_f64_2d before, after, cause; /* the cause is a force, or a velocity */
    double halves, force_error;
} md_kick_error_args, md_drift_error_args;
QN_DECLARE_REDUCE(md_kick_error, qn_max_f64);
QN_DECLARE_REDUCE(md_drift_error, qn_max_f64);

/* Two kernels may add an atom's forces in different orders. */
#define SUM_ERROR 1e-11

QN_KERNEL_INLINE double change_error(const md_kick_error_args *k, int64_t i, int axis,
                                     double change, double uncertainty) {
    const double before = qn_at(k->before, i, axis);
    const double limit = 4 * DBL_EPSILON * (fabs(before) + fabs(change)) + uncertainty + DBL_MIN;
    return fabs(qn_at(k->after, i, axis) - (before + change)) / limit;
}

QN_REDUCE_KERNEL(md_kick_error, k, i, worst, qn_max_f64) {
    if (qn_at(k->atoms.type, i) == 0) return;
    const double kick = k->halves * md_kick_of(&k->verlet, &k->atoms, i);
    double uncertainty = k->force_error;
    for (int axis = 0; axis < 3; axis++) uncertainty += SUM_ERROR * fabs(qn_at(k->cause, i, axis));
    for (int axis = 0; axis < 3; axis++)
        qn_max_f64_add(
            worst, change_error(k, i, axis, kick * qn_at(k->cause, i, axis), kick * uncertainty));
}

QN_REDUCE_KERNEL(md_drift_error, k, i, worst, qn_max_f64) {
    if (qn_at(k->atoms.type, i) == 0) return;
    const double dt = md_in_groups(k->verlet.mask, k->verlet.moved, i) ? k->verlet.dt : 0;
    for (int axis = 0; axis < 3; axis++)
        qn_max_f64_add(worst, change_error(k, i, axis, dt * qn_at(k->cause, i, axis), 0));
}

/* Without a source, it sends the rows far away. */
typedef struct {
    qn_f64_2d to;
    qn_const_f64_2d from;
} md_copy_rows_args;
QN_DECLARE_KERNEL(md_copy_rows);

QN_KERNEL(md_copy_rows, k, i) {
    for (int axis = 0; axis < 3; axis++)
        qn_at(k->to, i, axis) = k->from.data ? qn_at(k->from, i, axis) : MD_FAR;
}

typedef struct {
    md_atom_arrays atoms;
    md_verlet verlet;
} md_try_bath_args;
QN_DECLARE_KERNEL(md_try_bath);

QN_KERNEL(md_try_bath, k, i) {
    const md_atom_arrays *atoms = &k->atoms;
    const md_slots slot = md_one_slot(i);
    const md_vectors added = md_langevin_force(&k->verlet.langevin, atoms, k->verlet.mask, slot,
                                               md_load_vectors(&atoms->v, slot));
    md_store_vectors(&atoms->f, slot,
                     md_add_scaled(md_load_vectors(&atoms->f, slot), qn_pack_of(1), added));
}

#if QN_PASS_HOST
#include "run/verify.h"

static qn_status copy(md_system *sys, qn_f64_2d to, qn_f64_2d from) {
    return qn_launch(sys->exec, md_copy_rows, sys->set.count, .to = to, .from = from.ro);
}

static void report(const md_system *sys, double worst) {
    qn_check(sys->app, "step_error", sys->set.count > 0 ? worst : 0, 1);
}

/* A heat bath's work in this step is no part of the run. */
static qn_status try_fused_step(md_state *md) {
    md_system *sys = &md->sys;
    md_verlet verlet;
    QN_TRY(md_plan_fused_step(&md->context, &verlet));
    QN_TRY(qn_view_create(sys->exec, &verlet.langevin.work, "tried work", QN_DEVICE,
                          verlet.langevin.groups ? sys->set.count : 0));
    const qn_status status = md->pair.engine->advance(&md->pair, &verlet);
    qn_view_free(sys->exec, &verlet.langevin.work);
    return status;
}

/* Runs the fixes of a stage, or with MD_STAGES the fused step, and checks the drift. It leaves the
 * atoms as they were, and the new velocities in `tried_v`. */
static qn_status try_and_undo(md_state *md, int stage, qn_f64_2d *tried_v) {
    md_system *sys = &md->sys;
    const qn_f64_2d before = md->lists.built_x;
    md_verlet verlet = md_context_verlet(&md->context);
    double worst;
    QN_TRY(copy(sys, *tried_v, sys->atoms.v));
    QN_TRY(stage == MD_STAGES ? try_fused_step(md) : qn_run_stage(md->script.fixes, stage));
    if (stage == MD_FINAL_INTEGRATE) verlet.dt = 0;
    QN_TRY(qn_reduce(sys->exec, md_drift_error, sys->set.count, &worst, .atoms = sys->atoms,
                     .verlet = verlet, .before = before.ro, .after = sys->atoms.x.ro,
                     .cause = sys->atoms.v.ro));
    report(sys, worst);
    qn_columns_swap(&sys->set, &sys->atoms.v, tried_v);
    return copy(sys, sys->atoms.x, before);
}

static qn_status check_kick(md_state *md, qn_f64_2d tried_v, int halves, double force_error) {
    const md_system *sys = &md->sys;
    double worst;
    QN_TRY(qn_reduce(sys->exec, md_kick_error, sys->set.count, &worst, .atoms = sys->atoms,
                     .verlet = md_context_verlet(&md->context), .before = sys->atoms.v.ro,
                     .after = tried_v.ro, .cause = sys->atoms.f.ro, .halves = halves,
                     .force_error = force_error));
    report(sys, worst);
    return QN_OK;
}

/* For an atom on which large forces cancel, as in a crystal that no sample may lie in. */
static double error_of_mean_pair(const md_state *md, const md_tally *tally) {
    const double *virial = tally->virial, reach = (double)md->sys.natoms * md->pair.field.cutoff;
    const double size = fabs(tally->energy) + fabs(virial[0]) + fabs(virial[1]) + fabs(virial[2]);
    return reach > 0 ? SUM_ERROR * size / reach : 0;
}

static qn_status try_step(md_state *md, qn_f64_2d *tried_v, md_force_error *forces,
                          md_tally *tally) {
    md_system *sys = &md->sys;
    QN_TRY(md_remember_positions(&md->lists));
    const bool tried = md->fused && md->pair.engine->mover == MD_MOVES_POINTS;
    if (tried) QN_TRY(try_and_undo(md, MD_STAGES, tried_v));

    /* Ghosts that have been sent away give right forces only if the halo brings them back. */
    QN_TRY(qn_launch(sys->exec, md_copy_rows,
                     qn_range(sys->set.count, sys->set.count + sys->set.ghosts),
                     .to = sys->atoms.x));
    QN_TRY(md_forward_positions(&md->ghosts));
    QN_TRY(md_tally_conserved(md, tally));
    QN_TRY(md_compare_forces(md, forces));
    if (!tried) return QN_OK;
    if (md->context.verlet.langevin.groups)
        QN_TRY(qn_launch(sys->exec, md_try_bath, sys->set.count, .atoms = sys->atoms,
                         .verlet = md_context_verlet(&md->context)));
    QN_TRY(check_kick(md, *tried_v, 2, forces->mean_limit + error_of_mean_pair(md, tally)));
    QN_TRY(try_and_undo(md, MD_FINAL_INTEGRATE, tried_v));
    QN_TRY(check_kick(md, *tried_v, 1, 0));
    QN_TRY(try_and_undo(md, MD_INITIAL_INTEGRATE, tried_v));
    return check_kick(md, *tried_v, 1, 0);
}

qn_status md_try_step(md_state *md, md_force_error *forces, md_tally *tally) {
    qn_f64_2d tried_v;
    QN_TRY(qn_columns_borrow(&md->sys.set, QN_FIELD(&tried_v), "tried v", 3, QN_GHOST_ROOM));
    const qn_status status = try_step(md, &tried_v, forces, tally);
    qn_columns_return(&md->sys.set, &tried_v);
    return status;
}
#endif
