/* fix viscous: drags each atom of a group with the force -gamma v, as a fluid at rest would. */
#include "fixes/gains.h"
#include "fixes/styles.h"

typedef struct {
    md_subjects of;
    qn_const_f64_1d gamma;
} md_add_drag_args;
QN_DECLARE_REDUCE(md_add_drag, md_entry);

QN_REDUCE_KERNEL(md_add_drag, k, i, sum, md_entry) {
    if (!md_is_subject(&k->of, i)) return;
    const double gamma = qn_at(k->gamma, qn_at(k->of.atoms.type, i));
    for (int axis = 0; axis < 3; axis++)
        md_add_force(sum, &k->of, i, axis, -gamma * qn_at(k->of.atoms.v, i, axis));
}

#if QN_PASS_HOST
typedef struct {
    md_fix base;
    qn_f64_1d gamma; /* by type */
} viscous;

static qn_status define(qn_context *context, void *self, qn_args *args) {
    const md_system *sys = context->sys;
    viscous *fix = self;
    fix->base.source.traits = MD_ADDS_FORCES;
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
    viscous *fix = self;
    md_subjects of;
    md_entry *entry;
    QN_TRY(md_begin_forcing(context, &fix->base, &of, &entry));
    return qn_reduce_device(sys->exec, md_add_drag, sys->set.count, entry, .of = of,
                            .gamma = fix->gamma.ro);
}

static void destroy(qn_context *context, void *self) {
    qn_view_free(context->sys->exec, &((viscous *)self)->gamma);
}

const qn_style md_fix_viscous = {.bytes = sizeof(viscous),
                                 .define = define,
                                 .at[MD_POST_FORCE] = post_force,
                                 .destroy = destroy};
#endif
