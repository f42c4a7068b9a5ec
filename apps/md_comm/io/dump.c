/* What LAMMPS's text dumps can show of an atom. */
#include "io/io.h"

/* After the first three, attributes come in threes: one for each axis. */
enum { ID, TYPE, MASS, X, XS = X + 3, XU = XS + 3, XSU = XU + 3, IX = XSU + 3, VX = IX + 3 };

/* Those of the atom style follow. */
enum { OWN = VX + 6, OMEGA = OWN, TORQUE = OMEGA + 3, RADIUS = TORQUE + 3 };

#define COMMON "id|type|mass|x|y|z|xs|ys|zs|xu|yu|zu|xsu|ysu|zsu|ix|iy|iz|vx|vy|vz|fx|fy|fz"
static const char *const attributes[] = {[MD_ATOMIC] = COMMON,
                                         [MD_BONDED] = COMMON "|mol",
                                         [MD_SPHERES] = COMMON
                                         "|omegax|omegay|omegaz|tqx|tqy|tqz|radius|diameter"};

static double sphere_attribute(const md_sphere *sphere, int which) {
    if (which < RADIUS) return (which < TORQUE ? sphere->omega : sphere->torque)[which % 3];
    return which == RADIUS ? sphere->radius : 2 * sphere->radius;
}

static double attribute(void *state, const void *record, QN_UNUSED int64_t slot, int which) {
    const md_system *sys = &((md_state *)state)->sys;
    if (which >= OWN)
        return sys->style == MD_SPHERES ? sphere_attribute(record, which)
                                        : (double)((const md_bonded_atom *)record)->molecule;
    const md_atom *atom = record;
    const int axis = which % 3;
    const double scaled = (atom->x[axis] - sys->box.lo[axis]) * (1 / sys->box.length[axis]);
    switch (which - axis) {
    case ID:
        return which == ID     ? (double)atom->id
               : which == TYPE ? atom->type
                               : md_record_mass(sys, atom);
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
    return (qn_scope){.noun = "atom",
                      .heading = "ATOMS",
                      .set = &sys->set,
                      .has_records = true,
                      .attributes = attributes[sys->style],
                      .integers = 1 << ID | 1 << TYPE | 7 << IX | (sys->style == MD_BONDED) << OWN,
                      .attribute = attribute};
}

qn_status md_fix_atom_style(md_state *md) {
    md->atoms = md_atom_scope(&md->sys);
    return md_add_style_fields(&md->sys);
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
