/* Start velocities. They are LAMMPS's on one rank, and have the same bits on any number. */
#include <string.h>

#include <quern/sum.h>

#include "commands/commands.h"
#include "commands/draws.h"
#include "system/matrix.h"

typedef struct {
    double temperature;
    md_drawing drawing;
    bool no_momentum, no_rotation, add;
} request;

/* ---- Sums over all atoms, which are exact so that the rank count leaves no trace ---- */

enum { TERM_LIMIT = 12 };

/* An atom's terms, given its mass and its unwrapped position from some centre. */
typedef void atom_terms(double m, const double r[3], const double v[3], double terms[]);

static void position_from(const md_system *sys, const md_atom *atom, const double centre[3],
                          double r[3]) {
    for (int axis = 0; axis < 3; axis++)
        r[axis] = atom->x[axis] + atom->image[axis] * sys->box.length[axis] - centre[axis];
}

static void sum_terms(const md_system *sys, qn_records atoms, const double centre[3],
                      atom_terms *terms_of, int count, double totals[]) {
    qn_exact_sum sums[TERM_LIMIT] = {0};
    for (int64_t n = 0; n < atoms.extent[0]; n++) {
        double r[3], terms[TERM_LIMIT];
        position_from(sys, md_atom_at(atoms, n), centre, r);
        terms_of(sys->mass[md_atom_at(atoms, n)->type], r, md_atom_at(atoms, n)->v, terms);
        for (int t = 0; t < count; t++) qn_exact_sum_add(&sums[t], terms[t]);
    }
    qn_comm_sum_exact(sys->comm, sums, count);
    for (int t = 0; t < count; t++) totals[t] = qn_exact_sum_value(&sums[t]);
}

static const double zero[3] = {0, 0, 0};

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

static void twice_kinetic(double m, QN_UNUSED const double r[3], const double v[3],
                          double terms[]) {
    terms[0] = m * md_dot(v, v);
}

void md_remove_momentum(const md_system *sys, qn_records atoms) {
    double sum[4];
    sum_terms(sys, atoms, zero, mass_momentum_and_moment, 4, sum);
    for (int64_t n = 0; n < atoms.extent[0]; n++)
        for (int axis = 0; axis < 3; axis++)
            md_atom_at(atoms, n)->v[axis] -= sum[1 + axis] / sum[0];
}

static void remove_rotation(const md_system *sys, qn_records atoms) {
    double sum[TERM_LIMIT], centre[3], omega[3];
    sum_terms(sys, atoms, zero, mass_momentum_and_moment, 7, sum);
    for (int axis = 0; axis < 3; axis++) centre[axis] = sum[4 + axis] / sum[0];
    sum_terms(sys, atoms, centre, spin_and_inertia, 12, sum);

    /* Atoms on a line have the same inertia about every axis across it, and none about it. */
    const double *inertia = sum + 3, across = (inertia[0] + inertia[4] + inertia[8]) / 2;
    if (md_determinant(inertia) > 1e-12 * across * across * across)
        md_solve(inertia, sum, omega);
    else
        for (int axis = 0; axis < 3; axis++) omega[axis] = across > 0 ? sum[axis] / across : 0;

    for (int64_t n = 0; n < atoms.extent[0]; n++) {
        double r[3], turning[3];
        position_from(sys, md_atom_at(atoms, n), centre, r);
        md_cross(omega, r, turning);
        for (int axis = 0; axis < 3; axis++) md_atom_at(atoms, n)->v[axis] -= turning[axis];
    }
}

qn_status md_scale_temperature(const md_system *sys, qn_records atoms, double temperature) {
    double sum;
    sum_terms(sys, atoms, zero, twice_kinetic, 1, &sum);
    const double now = md_temperature(sys, sys->natoms, sum);
    if (now == 0 && temperature > 0)
        return qn_fail(QN_BAD_INPUT, "a temperature of zero cannot be scaled; it takes two or more "
                                     "atoms in motion");
    const double factor = temperature > 0 ? sqrt(temperature / now) : 0;
    for (int64_t n = 0; n < atoms.extent[0]; n++)
        for (int axis = 0; axis < 3; axis++) md_atom_at(atoms, n)->v[axis] *= factor;
    return QN_OK;
}

/* ---- The command ---- */

static qn_status create(md_system *sys, const request *want, qn_records atoms) {
    if (want->drawing.loop != MD_LOOP_GEOM) {
        int64_t largest;
        QN_TRY(md_largest_id(sys, &largest));
        if (largest != sys->natoms)
            return qn_fail(QN_BAD_INPUT, "`loop all` and `loop local` need atom IDs without gaps; "
                                         "use `loop geom`");
    }

    qn_f64_2d before;
    const int64_t kept = want->add ? atoms.extent[0] : 0;
    QN_TRY(qn_view_create(sys->exec, &before, "earlier velocities", QN_HOST, kept, 3));
    for (int64_t n = 0; n < kept; n++)
        memcpy(&qn_at(before, n, 0), md_atom_at(atoms, n)->v, sizeof zero);

    QN_TRY(md_draw_for_atoms(sys, want->drawing, atoms));
    for (int64_t n = 0; n < atoms.extent[0]; n++) {
        const double factor = 1 / sqrt(sys->mass[md_atom_at(atoms, n)->type]);
        for (int axis = 0; axis < 3; axis++) md_atom_at(atoms, n)->v[axis] *= factor;
    }
    if (want->no_momentum) md_remove_momentum(sys, atoms);
    if (want->no_rotation) remove_rotation(sys, atoms);
    QN_TRY(md_scale_temperature(sys, atoms, want->temperature));
    for (int64_t n = 0; n < kept; n++)
        for (int axis = 0; axis < 3; axis++)
            md_atom_at(atoms, n)->v[axis] += qn_at(before, n, axis);
    qn_view_free(sys->exec, &before);
    return QN_OK;
}

static void read_keywords(qn_args *args, request *want) {
    while (qn_args_left(args)) {
        if (qn_arg_is(args, "dist"))
            want->drawing.gaussian = qn_arg_choice(args, "distribution", "uniform|gaussian") == 1;
        else if (qn_arg_is(args, "mom"))
            want->no_momentum = qn_arg_yes_no(args, "mom");
        else if (qn_arg_is(args, "rot"))
            want->no_rotation = qn_arg_yes_no(args, "rot");
        else if (qn_arg_is(args, "sum"))
            want->add = qn_arg_yes_no(args, "sum");
        else if (qn_arg_is(args, "loop"))
            want->drawing.loop = qn_arg_choice(args, "loop style", "all|local|geom");
        else if (qn_arg_is(args, "bias"))
            qn_arg_choice(args, "bias", "no|off|false");
        else if (qn_arg_is(args, "units")) /* only other styles have lengths */
            qn_arg_choice(args, "units", "lattice|box");
        else
            qn_arg_unknown(args, "keyword");
    }
}

qn_status md_velocity_command(void *state, qn_args *args) {
    md_state *md = state;
    QN_TRY(qn_require_box(&md->script, args));
    if (qn_arg_group(&md->script, args) != 0)
        qn_args_fail(args, "velocity supports only the group all");
    const bool creating = qn_arg_choice(args, "velocity style", "create|scale") == 0;
    request want = {.temperature = qn_arg_nonnegative(args, "temperature"), .no_momentum = true};
    if (creating) want.drawing.seed = qn_arg_int(args, "seed", 1, INT32_MAX - 1);
    read_keywords(args, &want);
    QN_TRY(qn_args_end(args));
    if (md->sys.natoms == 0)
        return qn_fail(QN_BAD_INPUT, "velocity needs atoms; create them first");
    QN_TRY(md_prepare_masses(&md->sys));

    md_system *sys = &md->sys;
    const bool forces_current = sys->forces_current; /* the positions stay */
    qn_records atoms;
    QN_TRY(md_mirror_atoms(sys, &atoms));
    QN_TRY(creating ? create(sys, &want, atoms)
                    : md_scale_temperature(sys, atoms, want.temperature));
    md_clear_atoms(sys);
    QN_TRY(md_add_atoms(sys, atoms.data, atoms.extent[0], atoms.extent[1]));
    qn_view_free(sys->exec, &atoms);
    sys->forces_current = forces_current;
    md->counted = sys->natoms;
    return QN_OK;
}
