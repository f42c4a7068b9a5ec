/* The displace_atoms command. */
#include "commands/draws.h"
#include "commands/edit.h"
#include "system/matrix.h"

typedef struct {
    enum { MOVE, RAMP, RANDOM, ROTATE } style;
    double vector[3]; /* the shift, its largest size, or a point of the axis */
    md_ramp ramp;
    int64_t seed;
    double axis[3], sine, cosine;
    const double *unit;
} motion;

static void read_rotation(qn_args *args, motion *m) {
    for (int axis = 0; axis < 3; axis++) m->axis[axis] = qn_arg_real(args, "direction");
    const double length = sqrt(md_dot(m->axis, m->axis));
    if (!isnormal(length)) qn_args_fail(args, "the axis of rotation needs a direction");
    for (int axis = 0; axis < 3; axis++) m->axis[axis] /= length;
    const double angle = M_PI * qn_arg_real(args, "angle") / 180;
    m->sine = sin(angle);
    m->cosine = cos(angle);
}

static bool leaves_plane(const motion *m) {
    if (m->style == ROTATE) return m->axis[0] != 0 || m->axis[1] != 0;
    return m->vector[2] != 0 || m->ramp.axis == 2;
}

static qn_status read_motion(md_state *md, qn_args *args, motion *m) {
    m->style = qn_arg_choice(args, "displace_atoms style", "move|ramp|random|rotate");
    for (int axis = 0; axis < 3 && m->style != RAMP; axis++)
        QN_TRY(md_arg_value(md, args, m->style == ROTATE ? "point" : "shift", &m->vector[axis]));
    if (m->style == RAMP) m->ramp = md_arg_ramp(args, "x|y|z");
    if (m->style == RANDOM) m->seed = md_arg_seed(args);
    if (m->style == ROTATE) read_rotation(args, m);
    if (md->sys.box.dimension == 2 && leaves_plane(m))
        qn_args_fail(args, "in two dimensions atoms must stay at z = 0");
    m->unit = qn_arg_is(args, "units") ? md_arg_units(md, args) : md->script.lattice_spacing;
    if (qn_args_left(args)) qn_arg_unknown(args, "keyword");
    for (int axis = 0; axis < 3; axis++) m->vector[axis] *= m->unit[axis];
    return qn_args_end(args);
}

static void rotate(const md_box *box, const motion *m, md_atom *atom) {
    double arm[3], across[3], ahead[3];
    for (int axis = 0; axis < 3; axis++) {
        arm[axis] = atom->x[axis] + atom->image[axis] * box->length[axis] - m->vector[axis];
        atom->image[axis] = 0;
    }
    const double along = md_dot(arm, m->axis);
    for (int axis = 0; axis < 3; axis++) across[axis] = arm[axis] - along * m->axis[axis];
    md_cross(m->axis, across, ahead);
    for (int axis = 0; axis < 3; axis++)
        atom->x[axis] = m->vector[axis] + along * m->axis[axis] +
                        (across[axis] * m->cosine + ahead[axis] * m->sine);
}

static void displace(const md_box *box, const motion *m, md_atom *atom) {
    if (m->style == MOVE) {
        for (int axis = 0; axis < 3; axis++) atom->x[axis] += m->vector[axis];
    } else if (m->style == RAMP) {
        atom->x[m->ramp.axis] += md_ramp_at(&m->ramp, m->unit, atom->x);
    } else if (m->style == RANDOM) {
        int64_t stream = md_stream_at_position(m->seed, atom->x);
        for (int axis = 0; axis < 3; axis++)
            atom->x[axis] += m->vector[axis] * 2 * (md_park_miller(&stream) - 0.5);
    } else {
        rotate(box, m, atom);
    }
}

qn_status md_displace_atoms_command(void *state, qn_args *args) {
    md_state *md = state;
    md_system *sys = &md->sys;
    QN_TRY(qn_require_box(&md->script, args));
    const md_selection selection = {.group = qn_arg_group(&md->script, args)};
    motion m = {0};
    QN_TRY(read_motion(md, args, &m));
    qn_records atoms, members;
    QN_TRY(md_mirror_selection(sys, &selection, &atoms, &members));
    for (int64_t n = 0; n < members.extent[0]; n++) displace(&sys->box, &m, md_atom_at(members, n));
    QN_TRY(md_replace_moved_atoms(sys, atoms));
    qn_view_free(sys->exec, &atoms);
    return QN_OK;
}
