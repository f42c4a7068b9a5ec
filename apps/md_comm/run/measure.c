/* The sums that output needs. */
#include "run/run.h"

qn_status md_measure(md_state *md) {
    md_system *sys = &md->sys;
    /* Atoms that a run loses as it is set up do not count in its degrees of freedom. */
    if (md->ghosts.lost > 0 && md->script.clock.step == md->script.run.first)
        QN_TRY(qn_run_stage(md->script.computes, MD_SETUP));
    qn_comm_reduce(sys->comm, QN_OP_SUM, QN_F64, &md->tally, sizeof md->tally / sizeof(double));
    QN_TRY(md_sum_motion(sys, &md->motion));
    sys->forces_current = true;
    md->context.tally = &md->tally;
    md->context.tally_age = md->script.clock.age;
    md->script.clock.version++;
    md_warn_beyond_table(&md->pair, &md->tally);
    double sum = md->tally.energy + md->tally.bond_energy;
    for (int axis = 0; axis < 3; axis++) sum += md->tally.virial[axis] + md->motion.kinetic[axis];
    return isfinite(sum) ? QN_OK : md_require_finite_atoms(sys);
}
