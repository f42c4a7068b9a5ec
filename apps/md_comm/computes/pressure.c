/* compute pressure: from the virial of all atoms, and the motion that a temperature measures. */
#include "computes/styles.h"
#include "computes/tallied.h"

static qn_status define(qn_context *context, void *self, qn_args *args) {
    md_tallied_compute *compute = self;
    compute->source.has_scalar = true;
    compute->source.columns = 6;
    if (compute->source.group != 0)
        return qn_fail(QN_BAD_INPUT, "compute pressure must have the group all");
    if (args) QN_TRY(md_take_stress_temperature(context, compute, args));
    compute->terms = md_arg_terms(args, true);
    if (args && compute->terms & MD_TERM_KE && !compute->temperature[0])
        qn_args_fail(args, "the kinetic term needs a temperature; name one, or write `virial`");
    return QN_OK;
}

static qn_status update(qn_context *context, void *self) {
    const md_system *sys = context->sys;
    md_tallied_compute *compute = self;
    bool potential;
    md_reading motion = {0};
    QN_TRY(md_require_tally(context, compute->source.id.name));
    QN_TRY(md_counts_potential(context, compute, &potential));
    if (compute->terms & MD_TERM_KE)
        QN_TRY(md_recall_temperature(context, compute->temperature, &motion));

    const int dimension = sys->box.dimension;
    const double volume = md_box_volume(&sys->box), scale = sys->units.nktv2p / volume;
    const double tail = context->pair->potential.tail_virial / volume;
    double trace = motion.freedom * sys->units.boltzmann * motion.value;
    for (int n = 0; n < 6; n++) {
        const bool exists = dimension == 3 || n == 0 || n == 1 || n == 3;
        const double virial = potential ? context->tally->virial[n] + (n < 3 ? tail : 0) : 0;
        compute->source.vector[n] = exists ? (motion.kinetic[n] + virial) * scale : 0;
        if (n < dimension) trace += virial;
    }
    compute->source.scalar = trace / dimension * scale;
    return QN_OK;
}

const qn_style md_compute_pressure = {
    .bytes = sizeof(md_tallied_compute), .define = define, .update = update};
