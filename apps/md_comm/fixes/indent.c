/* fix indent: a sphere, cylinder or plane that repels an atom at a depth d in it by K d^2. */
#include "fixes/gains.h"
#include "fixes/styles.h"

typedef struct {
    md_subjects of;
    double stiffness, centre[3], radius;
    double period[3]; /* 0 along an axis that has no images */
    bool counts[3];   /* the axes along which the distance is measured */
    bool flat;
    double side; /* 1 if atoms belong beyond the surface, and -1 if short of it */
} md_indent_args;
QN_DECLARE_REDUCE(md_indent, md_entry);

QN_REDUCE_KERNEL(md_indent, k, i, sum, md_entry) {
    if (!md_is_subject(&k->of, i)) return;
    double d[3];
    for (int axis = 0; axis < 3; axis++) {
        const double period = k->period[axis];
        d[axis] = k->counts[axis] ? qn_at(k->of.atoms.x, i, axis) - k->centre[axis] : 0;
        if (period > 0 && fabs(d[axis]) > 0.5 * period) d[axis] -= period * rint(d[axis] / period);
    }
    const double r = k->flat ? d[0] + d[1] + d[2] : sqrt(d[0] * d[0] + d[1] * d[1] + d[2] * d[2]);
    const double depth = k->side * (k->radius - r);
    if (!(depth > 0)) return;
    sum->scalar += k->stiffness / 3 * depth * depth * depth;
    for (int axis = 0; axis < 3 && r != 0; axis++) { /* the very centre has no way out */
        const double force = k->side * k->stiffness * depth * depth * d[axis] / r;
        sum->vector[axis] -= force;
        md_add_force(sum, &k->of, i, axis, force);
    }
}

#if QN_PASS_HOST
enum { SPHERE, CYLINDER, PLANE };

typedef struct {
    md_fix base;
    md_indent_args shape; /* what no variable can change */
    md_number centre[3], radius;
} indent;

static void read_shape(indent *fix, qn_args *args) {
    md_indent_args *shape = &fix->shape;
    const int kind = qn_arg_choice(args, "indenter", "sphere|cylinder|plane");
    const int own_axis = kind == SPHERE ? -1 : qn_arg_choice(args, "axis", "x|y|z");
    shape->flat = kind == PLANE;
    shape->side = 1;
    for (int axis = 0; axis < 3; axis++) {
        shape->counts[axis] = (axis == own_axis) == shape->flat;
        if (shape->counts[axis]) fix->centre[axis] = md_arg_number(args, "position", 1);
    }
    if (shape->flat)
        shape->side = qn_arg_choice(args, "side", "lo|hi") == 0 ? 1 : -1;
    else
        fix->radius = md_arg_number(args, "radius", 1);
    if (fix->radius.value < 0) qn_args_fail(args, "an indenter's radius cannot be negative");
}

static qn_status define(qn_context *context, void *self, qn_args *args) {
    indent *fix = self;
    qn_source *source = self;
    source->traits = MD_ADDS_FORCES | MD_HAS_ENERGY;
    source->has_scalar = source->extensive = true;
    source->columns = 3;
    fix->shape.stiffness = qn_arg_nonnegative(args, "force constant");
    read_shape(fix, args);
    bool on_lattice = true;
    while (qn_args_left(args)) {
        if (qn_arg_is(args, "units")) {
            on_lattice = qn_arg_choice(args, "units", "lattice|box") == 0;
        } else if (qn_arg_is(args, "side")) {
            const bool inside = qn_arg_choice(args, "side", "out|in") == 1;
            if (!fix->shape.flat) fix->shape.side = inside ? -1 : 1;
        } else {
            qn_arg_unknown(args, "keyword");
        }
    }
    if (!on_lattice) return QN_OK;
    const double *spacing = context->sys->script->lattice_spacing;
    for (int axis = 0; axis < 3; axis++) fix->centre[axis].value *= spacing[axis];
    fix->radius.value *= spacing[0];
    return QN_OK;
}

static qn_status post_force(qn_context *context, void *self) {
    const md_system *sys = context->sys;
    const indent *fix = self;
    md_indent_args args = fix->shape;
    md_entry *entry;
    for (int axis = 0; axis < 3; axis++) {
        QN_TRY(md_number_now(context, &fix->centre[axis], &args.centre[axis]));
        if (!args.flat && sys->script->box.boundary[2 * (size_t)axis] == 'p')
            args.period[axis] = sys->box.length[axis];
    }
    QN_TRY(md_number_now(context, &fix->radius, &args.radius));
    QN_TRY(md_begin_forcing(context, self, &args.of, &entry));
    return qn_reduce_with(sys->exec, md_indent, sys->set.count, entry, QN_DEVICE, args);
}

const qn_style md_fix_indent = {.bytes = sizeof(indent),
                                .define = define,
                                .update = md_update_from_ledger,
                                .at[MD_POST_FORCE] = post_force};
#endif
