/* The command that names regions. LAMMPS's dialect also has lattice units, `delete`, and prisms
 * that have no tilts. */
#include <math.h>
#include <string.h>

#include "parts.h"

const char *qn_face_name(int face) {
    static const char *const names[] = {"xlo", "xhi", "ylo", "yhi", "zlo", "zhi"};
    return names[face];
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

/* Gives what lengths along each axis are multiplied by. */
static const double *read_keywords(const qn_script *script, qn_args *args, bool *outside) {
    static const double box_units[3] = {1, 1, 1};
    bool lattice_units = qn_speaks_lammps(script);
    while (qn_args_left(args)) {
        if (qn_speaks_lammps(script) && qn_arg_is(args, "units"))
            lattice_units = qn_arg_choice(args, "units", "lattice|box") == 0;
        else if (qn_arg_is(args, "side"))
            *outside = qn_arg_choice(args, "side", "in|out") == 1;
        else
            qn_arg_unknown(args, "region keyword");
    }
    return lattice_units ? script->lattice_spacing : box_units;
}

static qn_status read_block(const qn_script *script, qn_args *args, bool prism, qn_region *region) {
    bool scales[6];
    double *const bounds[] = {region->lo, region->hi}, tilt[3] = {0, 0, 0}, length[3];
    for (int face = 0; face < 6; face++)
        scales[face] = read_bound(script, args, face, &bounds[face % 2][face / 2]);
    for (int n = 0; prism && n < 3; n++) tilt[n] = qn_arg_real(args, "tilt");
    const double *unit = read_keywords(script, args, &region->outside);
    QN_TRY(qn_args_end(args));

    /* A prism that reaches to INF has no length that its tilts could be small against. */
    for (int axis = 0; axis < 3; axis++)
        length[axis] =
            scales[2 * axis] && scales[2 * axis + 1] ? region->hi[axis] - region->lo[axis] : 0;
    QN_TRY(qn_require_right_angles(length, tilt));
    for (int face = 0; face < 6; face++)
        if (scales[face]) bounds[face % 2][face / 2] *= unit[face / 2];
    for (int axis = 0; axis < 3; axis++)
        if (region->lo[axis] > region->hi[axis])
            return qn_fail(QN_BAD_INPUT, "the region's %s is above its %s", qn_face_name(2 * axis),
                           qn_face_name(2 * axis + 1));
    return QN_OK;
}

static void set_bounds(qn_region *region, double lo, double hi) {
    for (int axis = 0; axis < 3; axis++) {
        region->lo[axis] = lo;
        region->hi[axis] = hi;
    }
}

static qn_status append_part(qn_region *region, qn_region_part part) {
    if (region->parts == QN_REGION_PART_LIMIT)
        return qn_fail(QN_BAD_INPUT, "a region can be made of at most %d shapes and joins",
                       QN_REGION_PART_LIMIT);
    region->part[region->parts++] = part;
    return QN_OK;
}

static qn_status append_region(qn_region *region, const qn_region *other) {
    for (int n = 0; n < other->parts; n++) QN_TRY(append_part(region, other->part[n]));
    if (other->parts) return QN_OK;
    qn_region_part block = {.shape = QN_REGION_BLOCK, .outside = other->outside};
    memcpy(block.point, other->lo, sizeof block.point);
    memcpy(block.far, other->hi, sizeof block.far);
    return append_part(region, block);
}

static qn_status read_join(const qn_script *script, qn_args *args, qn_region_part *join,
                           qn_region *region) {
    const bool unites = join->shape == QN_REGION_UNION;
    join->joined = (int8_t)qn_arg_int(args, "number of regions", 2, QN_REGION_PART_LIMIT - 1);
    if (unites) set_bounds(region, INFINITY, -INFINITY);
    for (int n = 0; n < join->joined; n++) {
        const qn_region *other = qn_arg_named(args, "region", script->regions);
        QN_TRY(qn_args_status(args));
        QN_TRY(append_region(region, other));
        for (int axis = 0; axis < 3; axis++) {
            const double lo = other->outside ? -INFINITY : other->lo[axis];
            const double hi = other->outside ? INFINITY : other->hi[axis];
            region->lo[axis] = (unites ? fmin : fmax)(region->lo[axis], lo);
            region->hi[axis] = (unites ? fmax : fmin)(region->hi[axis], hi);
        }
    }
    read_keywords(script, args, &join->outside);
    return QN_OK;
}

/* LAMMPS compares distances, not their squares, so this is the last number whose root is within. */
static double largest_square(double radius) {
    double square = radius * radius;
    while (isnormal(square) && sqrt(nextafter(square, INFINITY)) <= radius)
        square = nextafter(square, INFINITY);
    return square;
}

static void read_round_shape(const qn_script *script, qn_args *args, qn_region_part *part,
                             qn_region *region) {
    const int along = part->shape == QN_REGION_CYLINDER ? qn_arg_choice(args, "axis", "x|y|z") : -1;
    part->axis = (int8_t)along;
    for (int axis = 0; axis < 3; axis++)
        if (axis != along) part->point[axis] = qn_arg_real(args, "centre");
    double radius = qn_arg_positive(args, "radius"), ends[2];
    bool scales[2];
    for (int end = 0; end < 2 && along >= 0; end++)
        scales[end] = read_bound(script, args, 2 * along + end, &ends[end]);
    const double *unit = read_keywords(script, args, &part->outside);

    radius *= unit[along == 0];
    part->radius_squared = qn_speaks_lammps(script) ? largest_square(radius) : radius * radius;
    for (int axis = 0; axis < 3; axis++) {
        part->point[axis] = fma(part->point[axis], unit[axis], 0.0);
        region->lo[axis] = part->point[axis] - radius;
        region->hi[axis] = part->point[axis] + radius;
    }
    if (along < 0) return;
    part->point[along] = region->lo[along] = ends[0] * (scales[0] ? unit[along] : 1);
    part->far[along] = region->hi[along] = ends[1] * (scales[1] ? unit[along] : 1);
    if (region->lo[along] > region->hi[along])
        qn_args_fail(args, "the cylinder's lower end is above its upper one");
}

static void read_plane(const qn_script *script, qn_args *args, qn_region_part *part) {
    double *normal = part->far, squared = 0;
    for (int axis = 0; axis < 3; axis++) part->point[axis] = qn_arg_real(args, "point");
    for (int axis = 0; axis < 3; axis++) normal[axis] = qn_arg_real(args, "normal");
    const double *unit = read_keywords(script, args, &part->outside);
    for (int axis = 0; axis < 3; axis++) {
        part->point[axis] *= unit[axis];
        normal[axis] *= unit[axis];
        squared += fma(normal[axis], normal[axis], 0.0);
    }
    if (squared == 0) qn_args_fail(args, "the plane's normal must not be zero");

    /* LAMMPS's unit normal decides the side of a site that lies in the plane. */
    for (int axis = 0; axis < 3 && qn_speaks_lammps(script); axis++) normal[axis] /= sqrt(squared);
}

static qn_status read_shape(const qn_script *script, qn_args *args, qn_region_shape shape,
                            qn_region *region) {
    qn_region_part part = {.shape = shape};
    set_bounds(region, -INFINITY, INFINITY);
    if (shape >= QN_REGION_UNION)
        QN_TRY(read_join(script, args, &part, region));
    else if (shape == QN_REGION_PLANE)
        read_plane(script, args, &part);
    else
        read_round_shape(script, args, &part, region);
    QN_TRY(qn_args_end(args));
    if (part.outside) set_bounds(region, -INFINITY, INFINITY);
    return append_part(region, part);
}

/* In SPARTA's dialect `lo` and `hi` always bound the region, so a block's outside is a part. */
static qn_status make_outside_a_part(qn_region *region) {
    const qn_region block = *region;
    region->outside = false;
    set_bounds(region, -INFINITY, INFINITY);
    return append_region(region, &block);
}

static qn_status delete_region(qn_script *script, const char *name) {
    qn_region *found = qn_named_find(script->regions, name);
    if (!found) return qn_fail(QN_BAD_INPUT, "there is no region '%s'", name);
    qn_named_remove(&script->regions, found);
    return QN_OK;
}

qn_status qn_region_command(void *state, qn_args *args) {
    enum { PRISM = QN_REGION_INTERSECT + 1, DELETE };
    qn_script *script = state;
    const bool lammps = qn_speaks_lammps(script);
    qn_region region = {0};
    qn_arg_new_id(args, "region ID", !lammps, region.id.name);
    const int style = qn_arg_style(args, "region style",
                                   lammps ? QN_REGION_SHAPES "|prism|delete" : QN_REGION_SHAPES);
    QN_TRY(qn_args_status(args));
    if (style == DELETE) return delete_region(script, region.id.name);
    QN_TRY(style == QN_REGION_BLOCK || style == PRISM
               ? read_block(script, args, style == PRISM, &region)
               : read_shape(script, args, (qn_region_shape)style, &region));
    if (region.outside && !lammps) QN_TRY(make_outside_a_part(&region));
    return qn_named_add(&script->regions, "region", &region, sizeof region, NULL);
}
