/* What a run must conserve. */
#include <float.h>

#include "fixes/gains.h"
#include "run/conservation.h"

/* A run has broken down if its energy changes by this share of what it had to work with, plus the
 * second for each step, up to all of it. */
static const double sudden_share = 0.1, share_a_step = 1e-3;

/* Fixes can carry the integrator's error away for ever, so then each step adds this share too; of a
 * thermostat's kinetic energy if that is more. */
static const double carried_share = 3e-4;

/* A drift of this share of the kinetic energy is worth a warning. */
static const double noticeable_share = 0.01;

qn_status md_tally_conserved(md_state *md, md_tally *tally) {
    QN_TRY(md_remove_jumps(&md->pair, true));
    QN_TRY(qn_view_fill(md->sys.exec, md->sys.atoms.f, 0));
    QN_TRY(md_find_forces(&md->pair, tally));
    qn_comm_reduce(md->sys.comm, QN_OP_SUM, QN_F64, tally, sizeof *tally / sizeof(double));
    return md_remove_jumps(&md->pair, false);
}

static double steps_of(const md_state *md) {
    return (double)(md->script.run.last - md->script.run.first);
}

static double kinetic_energy(const md_state *md, const md_motion *motion) {
    return 0.5 * md->sys.units.mvv2e * md_trace(motion->kinetic);
}

/* Each kick rounds each velocity, and opposite forces differ by at most their rounding errors. */
static void check_momentum(md_state *md, const md_audit *audit) {
    const md_motion *before = &audit->motion, *after = &md->motion;
    const md_gains *gains = &md->context.gains;
    const double steps = steps_of(md), mvv2e = md->sys.units.mvv2e;
    double drift = 0;
    for (int axis = 0; axis < 3; axis++)
        drift += fabs(after->momentum[axis] - before->momentum[axis] - gains->momentum[axis]);
    const double passing_energy = gains->peak_energy + fabs(gains->energy);
    const double size = before->momentum_size + after->momentum_size + gains->momentum_size +
                        sqrt(6 * after->mass * passing_energy / mvv2e);
    const double rounding = (2 * steps + sqrt(after->atoms) + 16) * DBL_EPSILON * size;
    const double impulse = audit->forces.mean_limit * steps * md->script.clock.dt / mvv2e;
    qn_check(md->sys.app, "momentum_drift", drift, rounding + after->atoms * impulse);
}

static bool has_thermostat(const md_state *md) {
    QN_EACH(const qn_source, fix, md->script.fixes) {
        if (fix->traits & (MD_COUPLES | MD_TAKES_TEMPERATURE)) return true;
    }
    return false;
}

static void warn_of_drift(md_state *md, double drift, double kinetic) {
    const double share = fabs(drift) / kinetic;
    if (md->said_drift || !(share > noticeable_share) || has_thermostat(md)) return;
    md->said_drift = true;
    qn_warn(
        md->sys.app,
        "the total energy drifted by %.3g an atom in %.0f steps, which is %.2g%% of the kinetic "
        "energy; a shorter timestep, or lists that are rebuilt sooner, would lessen that",
        drift, steps_of(md), 100 * share);
}

static double total(const md_energies *energies) {
    return energies->pairs + energies->bonds + energies->hidden;
}

static bool has_friction(const md_state *md) {
    const md_model *model = md->pair.potential.model;
    return model && model->hidden_energy;
}

/* Lost atoms take any amount of energy along, and friction turns any amount into heat. The energy
 * can rise only by what held the lost atoms to the others. */
static double unexplained(const md_state *md, const md_audit *audit, double drift) {
    if (md->ghosts.lost == 0 && !has_friction(md)) return drift;
    const double atoms = (double)audit->atoms, well_depth = md->pair.field.well_depth;
    const double binding = 2 * fmax(-audit->energies.pairs / atoms, 0) + 8 * well_depth;
    drift -= (double)md->ghosts.lost * binding / atoms;
    return drift < 0 ? 0 : drift;
}

/* For each atom. The limit comes from the first step, which the run cannot have spoiled, and from
 * the most that the fixes had given. */
static void check_energy(md_state *md, const md_audit *audit, const md_energies *now) {
    const md_energies *then = &audit->energies;
    const md_gains *gains = &md->context.gains;
    const double atoms = (double)audit->atoms;
    const double first = kinetic_energy(md, &audit->motion) / atoms;
    const double last = kinetic_energy(md, &md->motion) / atoms;
    const double given = fmax(gains->peak_energy, gains->energy) / atoms;
    const double stored = (fmax(then->pairs, 0) + fmax(then->bonds, 0) + then->hidden) / atoms;
    const double bath = 0.5 * md->sys.box.dimension * md->sys.units.boltzmann * gains->hottest;
    const double available = first + stored + given + md->pair.field.well_depth;
    const double share = fmin(sudden_share + share_a_step * steps_of(md), 1);
    const double carried = gains->energy != 0 ? carried_share * fmax(available, bath) : 0;
    const double rounding = audit->forces.mean_limit * md_box_extent(&md->sys.box);

    /* A wall that holds atoms at rest turns them within a step, and is off by the energy of
     * the impulse that reverses a kick. */
    const double reversal = 2 * audit->first_impulse;
    const double turning =
        0.5 * md->sys.units.mvv2e * reversal * reversal / (audit->motion.mass * atoms);
    const double limit = available * share + turning + carried * steps_of(md) + rounding;
    const double drift =
        unexplained(md, audit, last - first + (total(now) - total(then) - gains->energy) / atoms);
    qn_check(md->sys.app, "energy_drift", drift, limit);
    if (fabs(drift) <= limit)
        warn_of_drift(md, drift, fmax(fmax(first, last), given) + 1e-4 * available + rounding);
}

static qn_status find_energies(md_state *md, const md_tally *tally, md_energies *energies) {
    *energies = (md_energies){.pairs = tally->energy, .bonds = tally->bond_energy};
    return has_friction(md) ? md->pair.potential.model->hidden_energy(&md->pair, &energies->hidden)
                            : QN_OK;
}

qn_status md_note_conserved(md_state *md, md_audit *audit, const md_tally *tally) {
    audit->motion = md->motion;
    return find_energies(md, tally, &audit->energies);
}

qn_status md_note_first_impulse(md_state *md, md_audit *audit) {
    QN_TRY(md_settle_ledger(&md->context));
    const double of_half = md->context.gains.momentum_size;
    audit->first_impulse = 2 * qn_comm_reduce_f64(md->sys.comm, QN_OP_SUM, of_half);
    return QN_OK;
}

static qn_status collect_gains(md_state *md) {
    qn_context *context = &md->context;
    QN_TRY(md_close_ledger(context));
    QN_TRY(qn_run_stage(md->script.fixes, MD_AUDIT));
    qn_comm_reduce(md->sys.comm, QN_OP_SUM, QN_F64, &context->gains,
                   offsetof(md_gains, momentum_unknown) / sizeof(double));
    context->listed_version = ++md->script.clock.version;

    /* A fix may have changed the velocities as the run was set up. */
    return steps_of(md) == 0 ? md_sum_motion(&md->sys, &md->motion) : QN_OK;
}

qn_status md_check_conservation(md_state *md, const md_audit *audit, const md_tally *tally) {
    md_energies now;
    bool anchored; /* atoms that stay put take up any momentum */
    bool driven = false;
    QN_TRY(collect_gains(md));
    if (has_friction(md)) QN_TRY(md_has_belts(&md->context, &driven));
    QN_TRY(find_energies(md, tally, &now));
    QN_TRY(md_moves_only_some(&md->context, &anchored));
    qn_check(md->sys.app, "atom_count", md->motion.atoms + (double)(md->ghosts.lost - audit->atoms),
             0);
    qn_check(md->sys.app, "finite_energy",
             md->tally.energy + md->tally.bond_energy + kinetic_energy(md, &md->motion), DBL_MAX);
    if (audit->atoms > 0 && !driven) check_energy(md, audit, &now);
    if (md->ghosts.lost == 0 && !anchored && !md->context.gains.momentum_unknown)
        check_momentum(md, audit);
    return QN_OK;
}
