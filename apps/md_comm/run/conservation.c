/* What a run must conserve. */
#include <float.h>

#include "fixes/gains.h"
#include "run/conservation.h"

/* A run has broken down if its energy changes by this share of what it began with, plus the second
 * for each step, up to all of it. */
static const double sudden_share = 0.1, share_a_step = 1e-3;

/* A drift of this share of the kinetic energy is worth a warning. */
static const double noticeable_share = 0.01;

qn_status md_tally_conserved(md_state *md, md_tally *tally) {
    const bool jumps = md->pair.field.style < MD_STYLE_EAM && !md->pair.potential.shift;
    if (jumps) QN_TRY(md_load_constants(&md->pair, true));
    QN_TRY(qn_view_fill(md->sys.exec, md->sys.atoms.f, 0));
    QN_TRY(md_find_forces(&md->pair, tally));
    qn_comm_reduce(md->sys.comm, QN_OP_SUM, QN_F64, tally, sizeof *tally / sizeof(double));
    return jumps ? md_load_constants(&md->pair, false) : QN_OK;
}

static double steps_of(const md_state *md) {
    return (double)(md->script.run.last - md->script.run.first);
}

static double kinetic_energy(const md_state *md, const md_motion *motion) {
    return 0.5 * md->sys.units.mvv2e *
           (motion->kinetic[0] + motion->kinetic[1] + motion->kinetic[2]);
}

/* Each kick rounds each velocity, and opposite forces differ by at most their rounding errors. */
static void check_momentum(md_state *md, const md_audit *audit) {
    const md_motion *before = &audit->motion, *after = &md->motion;
    const double steps = steps_of(md);
    double drift = 0;
    for (int axis = 0; axis < 3; axis++)
        drift +=
            fabs(after->momentum[axis] - before->momentum[axis] - md->context.gains.momentum[axis]);
    const double rounding = (2 * steps + sqrt(after->atoms) + 16) * DBL_EPSILON *
                            (before->momentum_size + after->momentum_size);
    const double impulse =
        audit->forces.mean_limit * steps * md->script.clock.dt / md->sys.units.mvv2e;
    qn_check(md->sys.app, "momentum_drift", drift, rounding + after->atoms * impulse);
}

/* For each atom. The limit comes from the first step alone, which the run cannot have spoiled. */
static void check_energy(md_state *md, const md_audit *audit, double potential_energy) {
    const double atoms = (double)audit->atoms;
    const double first = kinetic_energy(md, &audit->motion) / atoms;
    const double last = kinetic_energy(md, &md->motion) / atoms;
    const double available = first + fmax(audit->potential_energy / atoms, 0) +
                             md->pair.field.well_depth +
                             fmax(md->context.gains.peak_energy, md->context.gains.energy) / atoms;
    const double limit = available * fmin(sudden_share + share_a_step * steps_of(md), 1);
    const double gained = md->context.gains.energy;
    double drift = last - first + (potential_energy - audit->potential_energy - gained) / atoms;
    if (md->ghosts.lost > 0 && drift < 0) drift = 0; /* lost atoms take their energy along */
    qn_check(md->sys.app, "energy_drift", drift, limit);

    const double share = fabs(drift) / (fmax(first, last) + 1e-4 * available);
    if (md->said_drift || !(share > noticeable_share && fabs(drift) <= limit)) return;
    md->said_drift = true;
    qn_warn(
        md->sys.app,
        "the total energy drifted by %.3g an atom in %.0f steps, which is %.2g%% of the kinetic "
        "energy; a shorter timestep, or lists that are rebuilt sooner, would lessen that",
        drift, steps_of(md), 100 * share);
}

qn_status md_note_conserved(md_state *md, md_audit *audit, const md_tally *tally) {
    audit->motion = md->motion;
    audit->potential_energy = tally->energy + tally->bond_energy;
    return QN_OK;
}

qn_status md_check_conservation(md_state *md, const md_audit *audit, const md_tally *tally) {
    const double potential_energy = tally->energy + tally->bond_energy;
    md_gains *gains = &md->context.gains;
    QN_TRY(qn_run_stage(md->script.fixes, MD_AUDIT));
    QN_TRY(md_settle_ledger(&md->context));
    qn_columns_remove(&md->sys.set, &md->context.ledger.potential_f);
    qn_comm_reduce(md->sys.comm, QN_OP_SUM, QN_F64, gains,
                   offsetof(md_gains, momentum_unknown) / sizeof(double));
    qn_check(md->sys.app, "atom_count", md->motion.atoms + (double)(md->ghosts.lost - audit->atoms),
             0);
    qn_check(md->sys.app, "finite_energy", md->tally.energy + kinetic_energy(md, &md->motion),
             DBL_MAX);
    if (audit->atoms > 0) check_energy(md, audit, potential_energy);
    if (md->ghosts.lost == 0 && !gains->momentum_unknown) check_momentum(md, audit);
    return QN_OK;
}
