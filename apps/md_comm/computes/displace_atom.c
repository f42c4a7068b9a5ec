/* compute displace/atom: how far each atom has moved along x, y and z and in all, through any
 * periodic faces, since the compute or the atom was made. */
#include "computes/origins.h"
#include "computes/styles.h"

typedef struct {
    md_atom_arrays atoms;
    md_box box;
    qn_const_i32_1d mask;
    int group;
    qn_f64_2d origin, values; /* the second may be without data */
} md_displace_atoms_args;
QN_DECLARE_KERNEL(md_displace_atoms);

QN_KERNEL(md_displace_atoms, k, i) {
    const bool member = qn_at(k->atoms.type, i) != 0 && qn_in_group(k->mask, k->group, i);
    double d[4];
    for (int axis = 0; axis < 3; axis++) d[axis] = md_unwrapped(&k->atoms, &k->box, i, axis);
    md_subtract_origin(&k->origin, i, d);
    d[3] = sqrt(d[0] * d[0] + d[1] * d[1] + d[2] * d[2]);
    for (int n = 0; k->values.data && n < 4; n++) qn_at(k->values, i, n) = member ? d[n] : 0;
}

#if QN_PASS_HOST
typedef struct {
    qn_source source;
    qn_f64_2d origin;
} displace;

static qn_status update(qn_context *context, void *self) {
    const displace *compute = self;
    const md_system *sys = context->sys;
    return qn_launch(sys->exec, md_displace_atoms, sys->set.count, .atoms = sys->atoms,
                     .box = sys->box, .mask = sys->script->groups.mask.ro,
                     .group = compute->source.group, .origin = compute->origin,
                     .values = compute->source.values);
}

static qn_status define(qn_context *context, void *self, QN_UNUSED qn_args *args) {
    displace *compute = self;
    compute->source.scope = context->atoms;
    compute->source.columns = 4;
    QN_TRY(md_add_origins(context->sys, self, &compute->origin));
    return update(context, self);
}

static void destroy(qn_context *context, void *self) {
    qn_columns_remove(&context->sys->set, &((displace *)self)->origin);
}

const qn_style md_compute_displace_atom = {.bytes = sizeof(displace),
                                           .define = define,
                                           .update = update,
                                           .at[MD_SETUP] = update,
                                           .destroy = destroy};
#endif
