/* compute ke/atom: each atom's kinetic energy. */
#include "computes/styles.h"

typedef struct {
    md_atom_arrays atoms;
    qn_const_i32_1d mask;
    int group;
    double mvv2e;
    qn_f64_2d values;
} md_kinetic_energies_args;
QN_DECLARE_KERNEL(md_kinetic_energies);

QN_KERNEL(md_kinetic_energies, k, i) {
    double v2 = 0;
    for (int axis = 0; axis < 3; axis++)
        v2 += qn_at(k->atoms.v, i, axis) * qn_at(k->atoms.v, i, axis);
    const bool member = qn_at(k->atoms.type, i) != 0 && qn_in_group(k->mask, k->group, i);
    qn_at(k->values, i, 0) = member ? 0.5 * k->mvv2e * md_mass_of(&k->atoms, i) * v2 : 0;
}

#if QN_PASS_HOST
static qn_status define(qn_context *context, void *self, QN_UNUSED qn_args *args) {
    qn_source *compute = self;
    compute->scope = context->atoms;
    compute->columns = 1;
    return QN_OK;
}

static qn_status update(qn_context *context, void *self) {
    const md_system *sys = context->sys;
    const qn_source *compute = self;
    QN_TRY(md_need_masses(context));
    return qn_launch(sys->exec, md_kinetic_energies, sys->set.count, .atoms = sys->atoms,
                     .mask = sys->script->groups.mask.ro, .group = compute->group,
                     .mvv2e = sys->units.mvv2e, .values = compute->values);
}

const qn_style md_compute_ke_atom = {.define = define, .update = update};
#endif
