/* Nearly all steps run in a fused kernel that stores no force, so what it does to the atoms is the
 * only thing that can be checked. */
#include "run/verify.h"

#include <float.h>

#include "domain/atoms.h"

/* Both give the largest error, in units of what rounding allows. */
typedef struct {
    md_mover mover;
    qn_const_f64_2d before, after, cause; /* the cause is a force, or a velocity */
    double halves, force_doubt;
} md_kick_error_args, md_drift_error_args;
QN_DECLARE_REDUCE(md_kick_error, qn_max_f64);
QN_DECLARE_REDUCE(md_drift_error, qn_max_f64);

/* Two kernels may add an atom's forces in different orders. */
#define SUM_DOUBT 1e-11

QN_KERNEL_INLINE double change_error(const md_kick_error_args *k, int64_t i, int axis,
                                     double change, double doubt) {
    const double before = qn_at(k->before, i, axis);
    const double limit = 4 * DBL_EPSILON * (fabs(before) + fabs(change)) + doubt + DBL_MIN;
    return fabs(qn_at(k->after, i, axis) - (before + change)) / limit;
}

QN_REDUCE_KERNEL(md_kick_error, k, i, worst, qn_max_f64) {
    const int type = qn_at(k->mover.type, i);
    if (type == 0) return;
    const double kick = k->halves * qn_at(k->mover.kick, type);
    double doubt = k->force_doubt;
    for (int axis = 0; axis < 3; axis++) doubt += SUM_DOUBT * fabs(qn_at(k->cause, i, axis));
    for (int axis = 0; axis < 3; axis++)
        qn_max_f64_add(worst,
                       change_error(k, i, axis, kick * qn_at(k->cause, i, axis), kick * doubt));
}

QN_REDUCE_KERNEL(md_drift_error, k, i, worst, qn_max_f64) {
    if (qn_at(k->mover.type, i) == 0) return;
    for (int axis = 0; axis < 3; axis++)
        qn_max_f64_add(worst, change_error(k, i, axis, k->mover.dt * qn_at(k->cause, i, axis), 0));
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

#if QN_PASS_HOST
#include "md.h"

static qn_status copy(md_state *md, qn_f64_2d to, qn_f64_2d from) {
    return qn_launch(md->exec, md_copy_rows, md->atoms.slots, .to = to, .from = from.ro);
}

static void swap_velocities(md_state *md) {
    const qn_f64_2d now = md->atoms.now.v;
    md->atoms.now.v = md->atoms.spare.v;
    md->atoms.spare.v = now;
}

static void report(md_state *md, double worst) {
    qn_check(md->app, "step_error", md->atoms.slots > 0 ? worst : 0, 1);
}

/* Leaves the atoms as they were, and the velocities that `operation` gave in the spare array. */
static qn_status try_and_undo(md_state *md, qn_status (*operation)(md_state *md), bool drifts) {
    md_atoms *atoms = &md->atoms;
    const qn_f64_2d built_x = md->integrator.built_x;
    md_mover mover = md_mover_of(md);
    if (!drifts) mover.dt = 0;
    double worst;
    QN_TRY(copy(md, atoms->spare.v, atoms->now.v));
    QN_TRY(operation(md));
    QN_TRY(qn_reduce(md->exec, md_drift_error, atoms->slots, &worst, .mover = mover,
                     .before = built_x.ro, .after = atoms->now.x.ro, .cause = atoms->now.v.ro));
    report(md, worst);
    swap_velocities(md);
    return copy(md, atoms->now.x, built_x);
}

static qn_status check_kick(md_state *md, qn_f64_2d f, int halves, double force_doubt) {
    double worst;
    QN_TRY(qn_reduce(md->exec, md_kick_error, md->atoms.slots, &worst, .mover = md_mover_of(md),
                     .before = md->atoms.now.v.ro, .after = md->atoms.spare.v.ro, .cause = f.ro,
                     .halves = halves, .force_doubt = force_doubt));
    report(md, worst);
    return QN_OK;
}

/* For an atom on which large forces cancel, as in a crystal that no sample may lie in. */
static double doubt_of_mean_pair(const md_state *md, const md_tally *tally) {
    const double *virial = tally->virial, reach = (double)md->atoms.total * md->field.cutoff;
    const double size = fabs(tally->energy) + fabs(virial[0]) + fabs(virial[1]) + fabs(virial[2]);
    return reach > 0 ? SUM_DOUBT * size / reach : 0;
}

qn_status md_try_step(md_state *md, md_force_error *forces, md_tally *tally) {
    md_atoms *atoms = &md->atoms;
    QN_TRY(md_remember_positions(md));
    QN_TRY(try_and_undo(md, md->engine->advance, true));

    /* Ghosts that have been sent away give right forces only if the halo brings them back. */
    QN_TRY(qn_launch(md->exec, md_copy_rows, qn_range(atoms->slots, atoms->all_slots),
                     .to = atoms->now.x));
    QN_TRY(md_forward_positions(md));
    QN_TRY(md_tally_conserved(md, tally));
    QN_TRY(md_compare_forces(md, forces));
    QN_TRY(check_kick(md, atoms->f, 2, forces->mean_limit + doubt_of_mean_pair(md, tally)));

    QN_TRY(try_and_undo(md, md_finish_step, false));
    QN_TRY(check_kick(md, atoms->f, 1, 0));
    const qn_f64_2d kept_forces = atoms->spare.x;
    QN_TRY(copy(md, kept_forces, atoms->f));
    QN_TRY(try_and_undo(md, md_begin_step, true));
    return check_kick(md, kept_forces, 1, 0);
}
#endif
