/* Takes one more step by the fused kernel and one by the fixes' own hooks, compares every sphere,
 * and undoes both. */
#include "grains/grains.h"

enum { X, V, OMEGA, FIELDS };

typedef struct {
    qn_f64_2d of[FIELDS];
} md_sphere_motion;

typedef struct {
    md_sphere_motion before, fused, plain;
    qn_const_f64_1d mass, radius;
    double impulse, dt, force_error;
} md_sphere_step_error_args;
QN_DECLARE_REDUCE(md_sphere_step_error, qn_max_f64);

/* Two kernels may add a sphere's forces in different orders. */
#define SUM_ERROR 1e-11

/* In units of what rounding allows. */
QN_REDUCE_KERNEL(md_sphere_step_error, k, i, worst, qn_max_f64) {
    const double radius = qn_at(k->radius, i);
    double change[FIELDS] = {0, 0, 0};
    for (int n = 0; n < FIELDS; n++)
        for (int axis = 0; axis < 3; axis++)
            change[n] += fabs(qn_at(k->plain.of[n], i, axis) - qn_at(k->before.of[n], i, axis));
    const double of_v = 2 * k->impulse / qn_at(k->mass, i) * k->force_error +
                        SUM_ERROR * (change[V] + radius * change[OMEGA]);
    const double uncertainty[FIELDS] = {k->dt * of_v, of_v,
                                        radius > 0 ? of_v / (MD_BALL_INERTIA * radius) : 0};
    for (int n = 0; n < FIELDS; n++) {
        for (int axis = 0; axis < 3; axis++) {
            const double plain = qn_at(k->plain.of[n], i, axis);
            const double limit = 4 * DBL_EPSILON * (fabs(plain) + change[n]) + uncertainty[n];
            qn_max_f64_add(worst, fabs(qn_at(k->fused.of[n], i, axis) - plain) / (limit + DBL_MIN));
        }
    }
}

#if QN_PASS_HOST
#include "fixes/gains.h"
#include "pair/forces.h"
#include "run/trial_spheres.h"

/* The owned spheres' rows of the fields themselves. */
static md_sphere_motion present(const md_system *sys) {
    return (md_sphere_motion){{qn_field_columns(&sys->set, sys->atoms.x, 0, 3),
                               qn_field_columns(&sys->set, sys->atoms.v, 0, 3),
                               qn_field_columns(&sys->set, sys->spheres.omega, 0, 3)}};
}

static qn_status copy(const md_system *sys, md_sphere_motion to, md_sphere_motion from) {
    for (int n = 0; n < FIELDS; n++) QN_TRY(qn_view_copy(sys->exec, to.of[n], from.of[n]));
    return QN_OK;
}

static qn_status keep(const md_system *sys, md_sphere_motion *kept) {
    for (int n = 0; n < FIELDS; n++)
        QN_TRY(qn_view_create(sys->exec, &kept->of[n], "a trial step",
                              QN_LAYOUT_LEFT | QN_UNINITIALIZED, sys->set.count, 3));
    return copy(sys, *kept, present(sys));
}

static qn_status undo(md_state *md, md_sphere_motion before) {
    QN_TRY(copy(&md->sys, present(&md->sys), before));
    QN_TRY(md_forward_positions(&md->ghosts));
    return md_restore_springs(md_grains_of(&md->pair));
}

/* The springs' energy shows whether a step has left them right. */
static qn_status weigh_springs(md_pair *pair, double *energy) {
    md_tally tally;
    pair->stepping = false;
    QN_TRY(md_find_forces(pair, &tally));
    *energy = md_grains_of(pair)->spring_energy;
    return QN_OK;
}

static qn_status step_plainly(md_state *md) {
    md->pair.stepping = true;
    QN_TRY(md_find_forces(&md->pair, NULL));
    QN_TRY(qn_run_stage(md->script.fixes, MD_POST_FORCE));
    QN_TRY(qn_run_stage(md->script.fixes, MD_FINAL_INTEGRATE));
    return qn_run_stage(md->script.fixes, MD_INITIAL_INTEGRATE);
}

static qn_status compare_steps(md_state *md, md_sphere_step_error_args *args) {
    md_system *sys = &md->sys;
    const md_verlet verlet = md_context_verlet(&md->context);
    double fused, plain, worst;
    QN_TRY(keep(sys, &args->before));
    md->pair.stepping = true;
    QN_TRY(md->pair.engine->advance(&md->pair, &verlet));
    QN_TRY(weigh_springs(&md->pair, &fused));
    QN_TRY(keep(sys, &args->fused));
    QN_TRY(undo(md, args->before));

    QN_TRY(step_plainly(md));
    QN_TRY(weigh_springs(&md->pair, &plain));
    args->plain = present(sys);
    QN_TRY(qn_reduce_with(sys->exec, md_sphere_step_error, sys->set.count, &worst, QN_HOST, *args));
    qn_check(sys->app, "step_error", sys->set.count > 0 ? worst : 0, 1);
    qn_check(sys->app, "spring_error", fused - plain,
             md_spring_energy_error(md_grains_of(&md->pair), plain, sys->set.count));
    QN_TRY(undo(md, args->before));
    return weigh_springs(&md->pair, &plain);
}

qn_status md_try_sphere_step(md_state *md, const md_force_error *forces) {
    const md_system *sys = &md->sys;
    if (!md->fused || md->pair.engine->mover != MD_MOVES_SPHERES) return QN_OK;
    md_sphere_step_error_args args = {.mass = sys->atoms.mass.ro,
                                      .radius = sys->spheres.radius.ro,

                                      .impulse = md->context.verlet.impulse,
                                      .dt = md->context.verlet.dt,
                                      .force_error = forces->mean_limit};
    QN_TRY(md_settle_ledger(&md->context));
    md_fused_gains *gains = md->context.verlet.spheres.gains;
    const md_fused_gains gained = *gains;
    QN_TRY(compare_steps(md, &args));
    *gains = gained;
    md->context.ledger.used = 0; /* what the fixes did in the trial does not count */
    for (int n = 0; n < FIELDS; n++) {
        qn_view_free(sys->exec, &args.before.of[n]);
        qn_view_free(sys->exec, &args.fused.of[n]);
    }
    return QN_OK;
}
#endif
