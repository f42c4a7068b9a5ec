/* Start velocities. They are LAMMPS's on one rank, and have the same bits on any number. */
#include <string.h>

#include <quern/sum.h>

#include "commands/directory.h"
#include "commands/draws.h"
#include "commands/edit.h"
#include "computes/temperature.h"
#include "system/matrix.h"

typedef enum { CREATE, SCALE, SET, RAMP, ZERO } velocity_style;

typedef struct {
    velocity_style style;
    int group;
    double temperature;
    md_thermometer thermometer;
    md_drawing drawing;
    bool no_momentum, no_rotation, add;
    double v[3]; /* of `set`; NaN keeps a component */
    md_ramp ramp;
    const double *unit;
} request;

/* ---- Sums over all atoms, which are exact so that the rank count leaves no trace ---- */

enum { TERM_LIMIT = 12 };

/* An atom's terms, given its mass, and its unwrapped position and velocity in some frame. */
typedef void atom_terms(double m, const double r[3], const double v[3], double terms[]);

/* Which atoms count, and the position and the velocity from which theirs are taken. */
typedef struct {
    int group;
    double centre[3], drift[3];
} frame;

static void position_from(const md_system *sys, const md_atom *atom, const double centre[3],
                          double r[3]) {
    for (int axis = 0; axis < 3; axis++)
        r[axis] = atom->x[axis] + atom->image[axis] * sys->box.length[axis] - centre[axis];
}

static void sum_terms(const md_system *sys, qn_records atoms, const frame *from,
                      atom_terms *terms_of, int count, double totals[]) {
    qn_exact_sum sums[TERM_LIMIT] = {0};
    for (int64_t n = 0; n < atoms.extent[0]; n++) {
        const md_atom *atom = md_atom_at(atoms, n);
        if (!qn_group_has(sys->script, from->group, atom)) continue;
        double r[3], v[3], terms[TERM_LIMIT];
        position_from(sys, atom, from->centre, r);
        for (int axis = 0; axis < 3; axis++) v[axis] = atom->v[axis] - from->drift[axis];
        terms_of(md_record_mass(sys, atom), r, v, terms);
        for (int t = 0; t < count; t++) qn_exact_sum_add(&sums[t], terms[t]);
    }
    qn_comm_sum_exact(sys->comm, sums, count);
    for (int t = 0; t < count; t++) totals[t] = qn_exact_sum_value(&sums[t]);
}

static void mass_momentum_and_moment(double m, const double r[3], const double v[3],
                                     double terms[]) {
    terms[0] = m;
    for (int axis = 0; axis < 3; axis++) {
        terms[1 + axis] = m * v[axis];
        terms[4 + axis] = m * r[axis];
    }
}

static void spin_and_inertia(double m, const double r[3], const double v[3], double terms[]) {
    md_cross(r, v, terms);
    for (int a = 0; a < 3; a++) {
        terms[a] *= m;
        for (int b = 0; b < 3; b++)
            terms[3 + 3 * a + b] = m * ((a == b) * md_dot(r, r) - r[a] * r[b]);
    }
}

static void twice_kinetic_and_one(double m, QN_UNUSED const double r[3], const double v[3],
                                  double terms[]) {
    for (int axis = 0; axis < 3; axis++) terms[axis] = m * v[axis] * v[axis];
    terms[3] = 1;
}

void md_remove_momentum(const md_system *sys, qn_records atoms) {
    double sum[4];
    sum_terms(sys, atoms, &(frame){0}, mass_momentum_and_moment, 4, sum);
    for (int64_t n = 0; n < atoms.extent[0]; n++)
        for (int axis = 0; axis < 3; axis++)
            md_atom_at(atoms, n)->v[axis] -= sum[1 + axis] / sum[0];
}

static void remove_rotation(const md_system *sys, qn_records atoms) {
    double sum[TERM_LIMIT], omega[3];
    frame from = {0};
    sum_terms(sys, atoms, &from, mass_momentum_and_moment, 7, sum);
    for (int axis = 0; axis < 3; axis++) from.centre[axis] = sum[4 + axis] / sum[0];
    sum_terms(sys, atoms, &from, spin_and_inertia, 12, sum);
    md_angular_velocity(sum + 3, sum, omega);
    for (int64_t n = 0; n < atoms.extent[0]; n++) {
        double r[3], turning[3];
        position_from(sys, md_atom_at(atoms, n), from.centre, r);
        md_cross(omega, r, turning);
        for (int axis = 0; axis < 3; axis++) md_atom_at(atoms, n)->v[axis] -= turning[axis];
    }
}

static double measure(const md_system *sys, const md_thermometer *thermometer, qn_records atoms) {
    frame from = {.group = thermometer->group};
    double sum[4], twice_kinetic = 0;
    if (thermometer->follows_drift) {
        sum_terms(sys, atoms, &from, mass_momentum_and_moment, 4, sum);
        for (int axis = 0; axis < 3; axis++) from.drift[axis] = sum[1 + axis] / sum[0];
    }
    sum_terms(sys, atoms, &from, twice_kinetic_and_one, 4, sum);
    for (int axis = 0; axis < 3; axis++)
        twice_kinetic += thermometer->ignores[axis] ? 0 : sum[axis];
    const double freedom = md_freedom(sys, thermometer, sum[3]);
    return freedom > 0 ? twice_kinetic * (sys->units.mvv2e / (freedom * sys->units.boltzmann)) : 0;
}

static qn_status rescale(qn_records atoms, double now, double temperature) {
    if (now == 0 && temperature > 0)
        return qn_fail(QN_BAD_INPUT, "a temperature of zero cannot be scaled; it takes two or more "
                                     "atoms in motion");
    const double factor = temperature > 0 ? sqrt(temperature / now) : 0;
    for (int64_t n = 0; n < atoms.extent[0]; n++)
        for (int axis = 0; axis < 3; axis++) md_atom_at(atoms, n)->v[axis] *= factor;
    return QN_OK;
}

qn_status md_scale_temperature(const md_system *sys, qn_records atoms, double temperature) {
    return rescale(atoms, measure(sys, &(md_thermometer){0}, atoms), temperature);
}

/* ---- The styles. Each gets this rank's atoms, of which the group's members come first. ---- */

static qn_status scale(md_state *md, const request *want, qn_records atoms, qn_records members) {
    return rescale(members, measure(&md->sys, &want->thermometer, atoms), want->temperature);
}

/* `loop local` draws for the members alone, so for a while they are numbered among themselves. */
static qn_status draw_for_members(md_system *sys, md_drawing drawing, qn_records members) {
    qn_i64_1d ids, places;
    QN_TRY(md_copy_ids(sys, members, &ids));
    QN_TRY(md_copy_ids(sys, members, &places));
    QN_TRY(md_place_in_order(sys, places));
    for (int64_t n = 0; n < members.extent[0]; n++) md_atom_at(members, n)->id = places.data[n];
    QN_TRY(md_draw_for_atoms(sys, drawing, members));
    for (int64_t n = 0; n < members.extent[0]; n++) md_atom_at(members, n)->id = ids.data[n];
    qn_view_free(sys->exec, &ids);
    qn_view_free(sys->exec, &places);
    return QN_OK;
}

/* This may also overwrite the velocities of the other atoms. */
static qn_status draw(md_system *sys, const request *want, qn_records atoms, qn_records members) {
    if (want->drawing.loop == MD_LOOP_GEOM) return md_draw_for_atoms(sys, want->drawing, members);
    int64_t largest;
    QN_TRY(md_largest_id(sys, &largest));
    const bool gaps = largest != sys->natoms;
    if (want->drawing.loop == MD_LOOP_LOCAL && (gaps || want->group != 0))
        return draw_for_members(sys, want->drawing, members);
    if (gaps)
        return qn_fail(QN_BAD_INPUT, "`loop all` needs atom IDs without gaps; use `loop geom`");
    return md_draw_for_atoms(sys, want->drawing, atoms);
}

static qn_status create(md_state *md, const request *want, qn_records atoms, qn_records members) {
    md_system *sys = &md->sys;
    qn_f64_2d before;
    const int64_t kept = want->add || want->group != 0 ? atoms.extent[0] : 0;
    QN_TRY(qn_view_create(sys->exec, &before, "earlier velocities", QN_HOST, kept, 3));
    for (int64_t n = 0; n < kept; n++)
        memcpy(&qn_at(before, n, 0), md_atom_at(atoms, n)->v, sizeof(double[3]));
    QN_TRY(draw(sys, want, atoms, members));
    for (int64_t n = members.extent[0]; n < kept; n++)
        memcpy(md_atom_at(atoms, n)->v, &qn_at(before, n, 0), sizeof(double[3]));

    for (int64_t n = 0; n < members.extent[0]; n++) {
        md_atom *atom = md_atom_at(members, n);
        const double factor = 1 / sqrt(md_record_mass(sys, atom));
        for (int axis = 0; axis < 3; axis++)
            atom->v[axis] = axis < sys->box.dimension ? atom->v[axis] * factor : 0;
    }
    if (want->no_momentum) md_remove_momentum(sys, members);
    if (want->no_rotation) remove_rotation(sys, members);
    QN_TRY(scale(md, want, atoms, members));
    for (int64_t n = 0; want->add && n < members.extent[0]; n++)
        for (int axis = 0; axis < 3; axis++)
            md_atom_at(members, n)->v[axis] += qn_at(before, n, axis);
    qn_view_free(sys->exec, &before);
    return QN_OK;
}

static void assign(const request *want, md_atom *atom) {
    for (int axis = 0; axis < 3; axis++) {
        double v = want->v[axis] * want->unit[axis];
        if (want->style == RAMP && axis == want->ramp.axis)
            v = md_ramp_at(&want->ramp, want->unit, atom->x);
        if (!isnan(v)) atom->v[axis] = want->add ? atom->v[axis] + v : v;
    }
}

static qn_status apply(md_state *md, const request *want, qn_records atoms, qn_records members) {
    if (want->style == SET || want->style == RAMP) {
        for (int64_t n = 0; n < members.extent[0]; n++) assign(want, md_atom_at(members, n));
        return QN_OK;
    }
    QN_TRY(md_prepare_masses(&md->sys));
    if (want->style == CREATE) return create(md, want, atoms, members);
    if (want->style == SCALE) return scale(md, want, atoms, members);
    (want->no_rotation ? remove_rotation : md_remove_momentum)(&md->sys, members);
    return QN_OK;
}

/* ---- The command ---- */

static qn_status read_style(md_state *md, qn_args *args, request *want) {
    want->style = qn_arg_choice(args, "velocity style", MD_VELOCITY_STYLES);
    if (want->style <= SCALE) want->temperature = qn_arg_nonnegative(args, "temperature");
    if (want->style == CREATE) want->drawing.seed = md_arg_seed(args);
    for (int axis = 0; axis < 3 && want->style == SET; axis++)
        if (!qn_arg_is(args, "NULL")) QN_TRY(md_arg_value(md, args, "velocity", &want->v[axis]));
    if (want->style == RAMP) want->ramp = md_arg_ramp(args, "vx|vy|vz");
    if (want->style == ZERO)
        want->no_rotation = qn_arg_choice(args, "momentum", "linear|angular") == 1;
    if (md->sys.box.dimension == 2 && (fabs(want->v[2]) > 0 || want->ramp.axis == 2))
        qn_args_fail(args, "in two dimensions vz must be 0");
    return QN_OK;
}

static void read_thermometer(const md_state *md, qn_args *args, md_thermometer *thermometer) {
    md_temperature_compute *compute;
    if (md_find_temperature(&md->context, qn_arg_word(args, "compute"), &compute) == QN_OK)
        *thermometer = compute->thermometer;
    else
        qn_args_fail(args, "%s", qn_error_message());
}

static void read_keywords(md_state *md, qn_args *args, request *want) {
    while (qn_args_left(args)) {
        if (qn_arg_is(args, "dist"))
            want->drawing.gaussian = qn_arg_choice(args, "distribution", "uniform|gaussian") == 1;
        else if (want->style != ZERO && qn_arg_is(args, "mom"))
            want->no_momentum = qn_arg_yes_no(args, "mom");
        else if (want->style != ZERO && qn_arg_is(args, "rot"))
            want->no_rotation = qn_arg_yes_no(args, "rot");
        else if (qn_arg_is(args, "sum"))
            want->add = qn_arg_yes_no(args, "sum");
        else if (qn_arg_is(args, "loop"))
            want->drawing.loop = qn_arg_choice(args, "loop style", "all|local|geom");
        else if (qn_arg_is(args, "temp"))
            read_thermometer(md, args, &want->thermometer);
        else if (qn_arg_is(args, "bias"))
            qn_arg_only(args, "bias", false);
        else if (qn_arg_is(args, "units"))
            want->unit = md_arg_units(md, args);
        else
            qn_arg_unknown(args, "keyword");
    }
}

qn_status md_velocity_command(void *state, qn_args *args) {
    md_state *md = state;
    md_system *sys = &md->sys;
    QN_TRY(qn_require_box(&md->script, args));
    request want = {.group = qn_arg_group(&md->script, args),
                    .no_momentum = true,
                    .v = {NAN, NAN, NAN},
                    .unit = md->script.lattice_spacing};
    want.thermometer.group = want.group;
    QN_TRY(read_style(md, args, &want));
    read_keywords(md, args, &want);
    QN_TRY(qn_args_end(args));
    if (sys->natoms == 0) return qn_fail(QN_BAD_INPUT, "velocity needs atoms; create them first");

    const bool forces_current = sys->forces_current; /* the positions stay */
    qn_records atoms, members;
    QN_TRY(md_mirror_selection(sys, &(md_selection){.group = want.group}, &atoms, &members));
    QN_TRY(apply(md, &want, atoms, members));
    QN_TRY(md_replace_atoms(sys, atoms));
    qn_view_free(sys->exec, &atoms);
    sys->forces_current = forces_current;
    return QN_OK;
}
