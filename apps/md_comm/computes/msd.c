/* compute msd: the mean square of how far a group's atoms have moved along x, y and z and in all,
 * since the compute or the atom was made. */
#include "computes/origins.h"
#include "computes/styles.h"

typedef struct {
    double squares[3], atoms;
} md_squares;

QN_INLINE void md_squares_init(md_squares *sum) {
    sum->squares[0] = sum->squares[1] = sum->squares[2] = sum->atoms = 0;
}

QN_INLINE void md_squares_join(md_squares *sum, const md_squares *other) {
    for (int axis = 0; axis < 3; axis++) sum->squares[axis] += other->squares[axis];
    sum->atoms += other->atoms;
}

typedef struct {
    md_atom_arrays atoms;
    md_box box;
    qn_const_i32_1d mask;
    int group;
    qn_f64_2d origin;
    double centre[3];
} md_add_squares_args;
QN_DECLARE_REDUCE(md_add_squares, md_squares);

QN_REDUCE_KERNEL(md_add_squares, k, i, sum, md_squares) {
    if (qn_at(k->atoms.type, i) == 0) return;
    double d[3];
    for (int axis = 0; axis < 3; axis++)
        d[axis] = md_unwrapped(&k->atoms, &k->box, i, axis) - k->centre[axis];
    md_subtract_origin(&k->origin, i, d);
    if (!qn_in_group(k->mask, k->group, i)) return;
    for (int axis = 0; axis < 3; axis++) sum->squares[axis] += d[axis] * d[axis];
    sum->atoms += 1;
}

#if QN_PASS_HOST
typedef struct {
    qn_source source;
    bool from_centre;
    qn_f64_2d origin;
} msd;

static qn_status add_squares(qn_context *context, const msd *compute, md_squares *sum) {
    const md_system *sys = context->sys;
    md_add_squares_args args = {.box = sys->box,
                                .mask = sys->script->groups.mask.ro,
                                .group = compute->source.group,
                                .origin = compute->origin};
    if (compute->from_centre) {
        QN_TRY(md_need_masses(context));
        QN_TRY(md_find_centre(sys, args.group, args.centre));
    }
    args.atoms = sys->atoms;
    return qn_reduce_with(sys->exec, md_add_squares, sys->set.count, sum, QN_HOST, args);
}

static qn_status note_new_atoms(qn_context *context, void *self) {
    md_squares unused;
    return add_squares(context, self, &unused);
}

static qn_status update(qn_context *context, void *self) {
    double *mean = ((qn_source *)self)->vector;
    md_squares sum;
    QN_TRY(add_squares(context, self, &sum));
    qn_comm_reduce(context->sys->comm, QN_OP_SUM, QN_F64, &sum, sizeof sum / sizeof(double));
    for (int axis = 0; axis < 3; axis++) mean[axis] = sum.squares[axis] / fmax(sum.atoms, 1);
    mean[3] = md_trace(mean);
    return QN_OK;
}

static qn_status define(qn_context *context, void *self, qn_args *args) {
    msd *compute = self;
    compute->source.columns = 4;
    while (qn_args_left(args)) {
        if (qn_arg_is(args, "com"))
            compute->from_centre = qn_arg_yes_no(args, "com");
        else if (!qn_arg_is(args, "average"))
            qn_arg_unknown(args, "keyword");
        else if (qn_arg_yes_no(args, "average"))
            qn_args_fail(args, "`average yes` is not supported");
    }
    QN_TRY(qn_args_status(args));
    QN_TRY(md_add_origins(context->sys, self, &compute->origin));
    return note_new_atoms(context, self);
}

static void destroy(qn_context *context, void *self) {
    qn_columns_remove(&context->sys->set, &((msd *)self)->origin);
}

const qn_style md_compute_msd = {.bytes = sizeof(msd),
                                 .define = define,
                                 .update = update,
                                 .at[MD_SETUP] = note_new_atoms,
                                 .destroy = destroy};
#endif
