/* Named blocks of space. LAMMPS's dialect also has lattice units, `side out`, `delete`, and prisms,
 * which are blocks if they have no tilts. */
#include <math.h>

#include "parts.h"

const char *qn_face_name(int face) {
    static const char *const names[] = {"xlo", "xhi", "ylo", "yhi", "zlo", "zhi"};
    return names[face];
}

bool qn_region_contains(const qn_region *region, const double x[3]) {
    bool inside = true;
    for (int axis = 0; axis < 3; axis++)
        inside &= x[axis] >= region->lo[axis] && x[axis] <= region->hi[axis];
    return inside != region->outside;
}

qn_status qn_require_right_angles(const double length[3], const double tilt[3]) {
    static const char *const names[] = {"xy", "xz", "yz"};
    for (int n = 0; n < 3; n++)
        if (fabs(tilt[n]) > 1e-14 * fabs(length[QN_MIN(n + 1, 2)]))
            return qn_fail(QN_BAD_INPUT,
                           "the tilt %s is %g, and triclinic boxes are supported only with right "
                           "angles",
                           names[n], tilt[n]);
    return QN_OK;
}

/* Says whether the bound is a number, which `units lattice` scales. */
static bool read_bound(const qn_script *script, qn_args *args, int face, double *bound) {
    const bool at_edge = qn_arg_is(args, "EDGE");
    if (!at_edge && !qn_arg_is(args, "INF")) {
        *bound = qn_arg_real(args, qn_face_name(face));
        return true;
    }
    if (!script->box.exists && (at_edge || qn_speaks_lammps(script)))
        qn_args_fail(args, "%s needs a box; give a number", at_edge ? "EDGE" : "INF");
    const double *edge = face % 2 ? script->box.hi : script->box.lo;
    *bound = at_edge ? edge[face / 2] : face % 2 ? INFINITY : -INFINITY;
    return false;
}

static qn_status read_block(const qn_script *script, qn_args *args, bool prism, qn_region *region) {
    bool scales[6], lattice_units = true;
    double *const bounds[] = {region->lo, region->hi}, tilt[3] = {0, 0, 0}, length[3];
    for (int face = 0; face < 6; face++)
        scales[face] = read_bound(script, args, face, &bounds[face % 2][face / 2]);
    for (int n = 0; prism && n < 3; n++) tilt[n] = qn_arg_real(args, "tilt");
    while (qn_args_left(args)) {
        if (qn_speaks_lammps(script) && qn_arg_is(args, "units"))
            lattice_units = qn_arg_choice(args, "units", "lattice|box") == 0;
        else if (qn_arg_is(args, "side"))
            region->outside = qn_arg_choice(args, "side", "in|out") == 1;
        else
            qn_arg_unknown(args, "region keyword");
    }
    QN_TRY(qn_args_end(args));
    if (region->outside && !qn_speaks_lammps(script))
        return qn_fail(QN_BAD_INPUT, "region side out is not supported; use several blocks");

    /* A prism that reaches to INF has no length that its tilts could be small against. */
    for (int axis = 0; axis < 3; axis++)
        length[axis] =
            scales[2 * axis] && scales[2 * axis + 1] ? region->hi[axis] - region->lo[axis] : 0;
    QN_TRY(qn_require_right_angles(length, tilt));
    for (int face = 0; face < 6 && lattice_units; face++)
        if (scales[face]) bounds[face % 2][face / 2] *= script->lattice_spacing[face / 2];
    for (int axis = 0; axis < 3; axis++)
        if (region->lo[axis] > region->hi[axis])
            return qn_fail(QN_BAD_INPUT, "the region's %s is above its %s", qn_face_name(2 * axis),
                           qn_face_name(2 * axis + 1));
    return QN_OK;
}

qn_status qn_region_command(void *state, qn_args *args) {
    enum { BLOCK, PRISM, DELETE };
    qn_script *script = state;
    const bool lammps = qn_speaks_lammps(script);
    qn_region region = {0};
    qn_arg_new_id(args, "region ID", !lammps, region.id.name);
    const int style = qn_arg_style(args, "region style", lammps ? "block|prism|delete" : "block");
    QN_TRY(qn_args_status(args));
    if (style != DELETE) {
        QN_TRY(read_block(script, args, style == PRISM, &region));
        return qn_named_add(&script->regions, "region", &region, sizeof region, NULL);
    }
    qn_region *found = qn_named_find(script->regions, region.id.name);
    if (!found) return qn_fail(QN_BAD_INPUT, "there is no region '%s'", region.id.name);
    qn_named_remove(&script->regions, found);
    return QN_OK;
}
