/* compute stress/atom: each atom's share of the pressure tensor, times minus the volume. */
#include "computes/styles.h"
#include "computes/tallied.h"

typedef struct {
    md_atom_arrays atoms;
    qn_const_i32_1d mask;
    int group;
    md_bias bias;
    double mvv2e, nktv2p; /* the first is 0 without the kinetic term */
    qn_const_f64_2d shares;
    qn_f64_2d values;
} md_atom_stresses_args;
QN_DECLARE_KERNEL(md_atom_stresses);

QN_KERNEL(md_atom_stresses, k, i) {
    const bool member = qn_at(k->atoms.type, i) != 0 && qn_in_group(k->mask, k->group, i);
    const double m = k->mvv2e * md_mass_of(&k->atoms, i);
    const double x = md_thermal(&k->bias, 0, qn_at(k->atoms.v, i, 0)),
                 y = md_thermal(&k->bias, 1, qn_at(k->atoms.v, i, 1)),
                 z = md_thermal(&k->bias, 2, qn_at(k->atoms.v, i, 2));
    const double squares[6] = {x * x, y * y, z * z, x * y, x * z, y * z};
    for (int n = 0; n < 6; n++)
        qn_at(k->values, i, n) =
            member ? -k->nktv2p * (m * squares[n] + qn_at(k->shares, i, MD_SHARE_VIRIAL + n)) : 0;
}

#if QN_PASS_HOST
static qn_status define(qn_context *context, void *self, qn_args *args) {
    md_tallied_compute *compute = self;
    compute->source.scope = context->atoms;
    compute->source.columns = 6;
    QN_TRY(md_take_stress_temperature(context, compute, args));
    compute->terms = md_arg_terms(args, true);
    return QN_OK;
}

static qn_status update(qn_context *context, void *self) {
    md_system *sys = context->sys;
    const md_tallied_compute *compute = self;
    const bool kinetic = compute->terms & MD_TERM_KE;
    md_reading motion = {0};
    if (kinetic && compute->temperature[0])
        QN_TRY(md_recall_temperature(context, compute->temperature, &motion));
    qn_f64_2d shares = {0};
    qn_status status = md_find_shares(context, compute, &shares);
    if (status == QN_OK)
        status = qn_launch(sys->exec, md_atom_stresses, sys->set.count, .atoms = sys->atoms,
                           .mask = sys->script->groups.mask.ro, .group = compute->source.group,
                           .bias = motion.bias, .mvv2e = kinetic ? sys->units.mvv2e : 0,
                           .nktv2p = sys->units.nktv2p, .shares = shares.ro,
                           .values = compute->source.values);
    qn_columns_remove(&sys->set, &shares);
    return status;
}

const qn_style md_compute_stress_atom = {.bytes = sizeof(md_tallied_compute),
                                         .define = define,
                                         .update = update,
                                         .at[MD_SETUP] = md_ask_for_shares};
#endif
