/* What LAMMPS's text dumps can show of an atom. */
#include "io/io.h"

/* After the first three, attributes come in threes: one for each axis. */
enum { ID, TYPE, MASS, X, XS = X + 3, XU = XS + 3, XSU = XU + 3, IX = XSU + 3, VX = IX + 3 };

static double attribute(void *state, const void *record, QN_UNUSED int64_t slot, int which) {
    const md_system *sys = &((md_state *)state)->sys;
    const md_atom *atom = record;
    const int axis = which % 3;
    const double scaled = (atom->x[axis] - sys->box.lo[axis]) * (1 / sys->box.length[axis]);
    switch (which - axis) {
    case ID:
        return which == ID ? (double)atom->id : which == TYPE ? atom->type : sys->mass[atom->type];
    case X: return atom->x[axis];
    case XS: return scaled;
    case XU: return atom->x[axis] + atom->image[axis] * sys->box.length[axis];
    case XSU: return scaled + atom->image[axis];
    case IX: return atom->image[axis];
    case VX: return atom->v[axis];
    default: return atom->f[axis];
    }
}

qn_scope md_atom_scope(md_system *sys) {
    return (qn_scope){
        .noun = "atom",
        .heading = "ATOMS",
        .set = &sys->set,
        .has_records = true,
        .attributes = "id|type|mass|x|y|z|xs|ys|zs|xu|yu|zu|xsu|ysu|zsu|ix|iy|iz|vx|vy|vz|fx|fy|fz",
        .integers = 1 << ID | 1 << TYPE | 7 << IX,
        .attribute = attribute};
}

qn_status md_dump_command(void *state, qn_args *args) {
    md_state *md = state;
    char name[QN_NAME_LIMIT];
    QN_TRY(qn_require_box(&md->script, args));
    qn_arg_new_id(args, "dump ID", false, name);
    const int group = qn_arg_group(&md->script, args);
    const bool atom_style = qn_arg_choice(args, "dump style", "atom|custom") == 0;
    return qn_dump_define(&md->script, name, &md->atoms, group, atom_style, args);
}
