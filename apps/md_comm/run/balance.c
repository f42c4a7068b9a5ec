/* What a run must conserve. */
#include <float.h>

#include "md.h"
#include "run/verify.h"

/* A run has broken down if its energy changes by this share of what it began with, plus the second
 * for each step, up to all of it. */
static const double sudden_share = 0.1, share_a_step = 1e-3;

/* A drift of this share of the kinetic energy is worth a warning. */
static const double noticeable_share = 0.01;

qn_status md_tally_conserved(md_state *md, md_tally *tally) {
    const bool jumps = md->potential.style == MD_STYLE_LJ && !md->potential.shift;
    if (jumps) QN_TRY(md_load_lj_constants(md, true));
    QN_TRY(qn_view_fill(md->exec, md->atoms.f, 0));
    QN_TRY(md->engine->forces(md, tally));
    qn_comm_reduce(md->comm, QN_OP_SUM, QN_F64, tally, sizeof *tally / sizeof(double));
    return jumps ? md_load_lj_constants(md, false) : QN_OK;
}

static double steps_of(const md_state *md) {
    return (double)(md->run.last_step - md->run.first_step);
}

static double kinetic_energy(const md_state *md, const md_motion *motion) {
    return 0.5 * md->units.mvv2e * (motion->kinetic[0] + motion->kinetic[1] + motion->kinetic[2]);
}

/* Each kick rounds each velocity, and opposite forces differ by at most their doubt. */
static void check_momentum(md_state *md, const md_audit *audit) {
    const md_motion *before = &audit->motion, *after = &md->run.motion;
    const double steps = steps_of(md);
    double drift = 0;
    for (int axis = 0; axis < 3; axis++)
        drift += fabs(after->momentum[axis] - before->momentum[axis]);
    const double rounding = (2 * steps + sqrt(after->atoms) + 16) * DBL_EPSILON *
                            (before->momentum_size + after->momentum_size);
    const double impulse = audit->forces.mean_limit * steps * md->clock.dt / md->units.mvv2e;
    qn_check(md->app, "momentum_drift", drift, rounding + after->atoms * impulse);
}

/* For each atom. The limit comes from the first step alone, which the run cannot have spoiled. */
static void check_energy(md_state *md, const md_audit *audit, double potential_energy) {
    const double atoms = (double)audit->atoms;
    const double first = kinetic_energy(md, &audit->motion) / atoms;
    const double last = kinetic_energy(md, &md->run.motion) / atoms;
    const double at_hand = first + fmax(audit->potential_energy / atoms, 0) + md->field.bond;
    const double limit = at_hand * fmin(sudden_share + share_a_step * steps_of(md), 1);
    double drift = last - first + (potential_energy - audit->potential_energy) / atoms;
    if (md->run.lost > 0 && drift < 0) drift = 0; /* lost atoms take their energy along */
    qn_check(md->app, "energy_drift", drift, limit);

    const double share = fabs(drift) / (fmax(first, last) + 1e-4 * at_hand);
    if (md->said_drift || !(share > noticeable_share && fabs(drift) <= limit)) return;
    md->said_drift = true;
    qn_warn(
        md->app,
        "the total energy drifted by %.3g an atom in %.0f steps, which is %.2g%% of the kinetic "
        "energy; a shorter timestep, or lists that are rebuilt sooner, would lessen that",
        drift, steps_of(md), 100 * share);
}

void md_check_balance(md_state *md, const md_audit *audit, double potential_energy) {
    const md_progress *run = &md->run;
    qn_check(md->app, "atom_count", run->motion.atoms + (double)(run->lost - audit->atoms), 0);
    qn_check(md->app, "finite_energy", run->tally.energy + kinetic_energy(md, &run->motion),
             DBL_MAX);
    if (audit->atoms > 0) check_energy(md, audit, potential_energy);
    if (run->lost == 0) check_momentum(md, audit);
}
