/* fix viscous: drags each atom of a group with the force -gamma v, as a fluid at rest would. */
#include "fixes/gains.h"
#include "fixes/styles.h"

typedef struct {
    md_atom_arrays atoms;
    md_verlet verlet;
    qn_const_i32_1d mask;
    int group;
    qn_const_f64_1d gamma;
} md_add_drag_args;
QN_DECLARE_REDUCE(md_add_drag, md_added);

QN_REDUCE_KERNEL(md_add_drag, k, i, sum, md_added) {
    const int type = qn_at(k->atoms.type, i);
    if (type == 0 || !qn_in_group(k->mask, k->group, i)) return;
    for (int axis = 0; axis < 3; axis++)
        md_add_force(sum, &k->atoms, &k->verlet, i, axis,
                     -qn_at(k->gamma, type) * qn_at(k->atoms.v, i, axis));
}

#if QN_PASS_HOST
typedef struct {
    qn_source source;
    qn_f64_1d gamma; /* by type */
} viscous;

static qn_status define(qn_context *context, void *self, qn_args *args) {
    const md_system *sys = context->sys;
    viscous *fix = self;
    const double gamma = qn_arg_real(args, "gamma");
    double by_type[MD_TYPE_LIMIT + 1];
    for (int type = 0; type <= MD_TYPE_LIMIT; type++) by_type[type] = gamma;
    while (qn_arg_is(args, "scale")) {
        const int type = md_arg_type(args, &sys->labels, sys->types);
        by_type[type] = gamma * qn_arg_real(args, "ratio");
    }
    QN_TRY(qn_args_end(args));
    QN_TRY(qn_view_create(sys->exec, &fix->gamma, "gamma", QN_DEVICE, QN_COUNT_OF(by_type)));
    return qn_copy_bytes(sys->exec, fix->gamma.data, QN_DEVICE, by_type, QN_HOST, sizeof by_type);
}

static qn_status post_force(qn_context *context, void *self) {
    const md_system *sys = context->sys;
    const viscous *fix = self;
    md_added added;
    QN_TRY(qn_reduce(sys->exec, md_add_drag, sys->set.count, &added, .atoms = sys->atoms,
                     .verlet = md_context_verlet(context), .mask = sys->script->groups.mask.ro,
                     .group = fix->source.group, .gamma = fix->gamma.ro));
    md_count_gains(context, &added);
    return QN_OK;
}

static void destroy(qn_context *context, void *self) {
    qn_view_free(context->sys->exec, &((viscous *)self)->gamma);
}

const qn_style md_fix_viscous = {.bytes = sizeof(viscous),
                                 .define = define,
                                 .at[MD_POST_FORCE] = post_force,
                                 .destroy = destroy};
#endif
