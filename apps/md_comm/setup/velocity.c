#include "setup/velocity.h"

#include <stdlib.h>
#include <string.h>

#include <quern/elementary.h>
#include <quern/sum.h>

#include "md.h"
#include "setup/matrix.h"

/* ---- Random numbers ---- */

typedef struct {
    int64_t state;
    bool gaussian, has_spare;
    double spare;
} stream;

static stream start_stream(int64_t seed, int discarded, bool gaussian) {
    stream s = {.state = seed, .gaussian = gaussian};
    for (int n = 0; n < discarded; n++) md_park_miller(&s.state);
    return s;
}

/* Uniform around zero, or Gaussian by the polar method. */
static double draw(stream *s) {
    if (!s->gaussian) return md_park_miller(&s->state) - 0.5;
    s->has_spare = !s->has_spare;
    if (!s->has_spare) return s->spare;
    double p, q, w;
    do {
        p = 2 * md_park_miller(&s->state) - 1;
        q = 2 * md_park_miller(&s->state) - 1;
        w = p * p + q * q;
    } while (w >= 1 || w == 0);
    const double factor = sqrt(-2 * log(w) / w);
    s->spare = p * factor;
    return q * factor;
}

/* Jenkins's one-at-a-time hash, over little-endian bytes taken as signed on every machine. */
static uint32_t hash_bytes(uint32_t hash, uint64_t bits, int bytes) {
    for (int n = 0; n < bytes; n++, bits >>= 8) {
        hash += (uint32_t)(bits & 0x7f) - (uint32_t)(bits & 0x80);
        hash += hash << 10;
        hash ^= hash >> 6;
    }
    return hash;
}

static int64_t seed_of_position(int64_t seed, const double x[3]) {
    uint32_t hash = hash_bytes(0, (uint64_t)seed, 4);
    for (int axis = 0; axis < 3; axis++) hash = hash_bytes(hash, qn_bits_of_f64(x[axis]), 8);
    hash += hash << 3;
    hash ^= hash >> 11;
    hash += hash << 15;
    return QN_MAX(hash & 0x7ffffff, 1);
}

typedef enum { LOOP_ALL, LOOP_LOCAL, LOOP_GEOM } loop_style;

typedef struct {
    double temperature;
    int64_t seed;
    loop_style loop;
    bool gaussian, no_momentum, no_rotation, add;
} request;

/* The atoms are in ID order, unless the loop is by geometry. */
static void draw_velocities(const md_state *md, const request *want, md_atom_1d atoms) {
    stream s = start_stream(want->seed, want->loop == LOOP_LOCAL ? 100 : 0, want->gaussian);
    int64_t next_id = 1;
    for (int64_t n = 0; n < atoms.extent[0]; n++, next_id++) {
        md_atom *atom = &atoms.data[n];
        if (want->loop == LOOP_GEOM)
            s = start_stream(seed_of_position(want->seed, atom->x), 5, want->gaussian);
        for (; want->loop != LOOP_GEOM && next_id < atom->id; next_id++)
            for (int axis = 0; axis < 3; axis++) draw(&s);
        const double factor = 1 / sqrt(md->mass[atom->type]);
        for (int axis = 0; axis < 3; axis++) atom->v[axis] = draw(&s) * factor;
    }
}

/* ---- Sums over all atoms, which are exact so that the rank count leaves no trace ---- */

enum { TERM_LIMIT = 12 };

/* An atom's terms, given its mass and its unwrapped position from some centre. */
typedef void atom_terms(double m, const double r[3], const double v[3], double terms[]);

static void position_from(const md_state *md, const md_atom *atom, const double centre[3],
                          double r[3]) {
    for (int axis = 0; axis < 3; axis++)
        r[axis] = atom->x[axis] + atom->image[axis] * md->box.length[axis] - centre[axis];
}

static void sum_terms(md_state *md, md_atom_1d atoms, const double centre[3], atom_terms *terms_of,
                      int count, double totals[]) {
    qn_exact_sum sums[TERM_LIMIT] = {0};
    for (int64_t n = 0; n < atoms.extent[0]; n++) {
        double r[3], terms[TERM_LIMIT];
        position_from(md, &atoms.data[n], centre, r);
        terms_of(md->mass[atoms.data[n].type], r, atoms.data[n].v, terms);
        for (int t = 0; t < count; t++) qn_exact_sum_add(&sums[t], terms[t]);
    }
    qn_comm_sum_exact(md->comm, sums, count);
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

void md_remove_momentum(md_state *md, md_atom_1d atoms) {
    double sum[4];
    sum_terms(md, atoms, zero, mass_momentum_and_moment, 4, sum);
    for (int64_t n = 0; n < atoms.extent[0]; n++)
        for (int axis = 0; axis < 3; axis++) atoms.data[n].v[axis] -= sum[1 + axis] / sum[0];
}

static void remove_rotation(md_state *md, md_atom_1d atoms) {
    double sum[TERM_LIMIT], centre[3], omega[3];
    sum_terms(md, atoms, zero, mass_momentum_and_moment, 7, sum);
    for (int axis = 0; axis < 3; axis++) centre[axis] = sum[4 + axis] / sum[0];
    sum_terms(md, atoms, centre, spin_and_inertia, 12, sum);

    /* Atoms on a line have the same inertia about every axis across it, and none about it. */
    const double *inertia = sum + 3, across = (inertia[0] + inertia[4] + inertia[8]) / 2;
    if (md_determinant(inertia) > 1e-12 * across * across * across)
        md_solve(inertia, sum, omega);
    else
        for (int axis = 0; axis < 3; axis++) omega[axis] = across > 0 ? sum[axis] / across : 0;

    for (int64_t n = 0; n < atoms.extent[0]; n++) {
        double r[3], turning[3];
        position_from(md, &atoms.data[n], centre, r);
        md_cross(omega, r, turning);
        for (int axis = 0; axis < 3; axis++) atoms.data[n].v[axis] -= turning[axis];
    }
}

qn_status md_scale_temperature(md_state *md, md_atom_1d atoms, double temperature) {
    double sum;
    sum_terms(md, atoms, zero, twice_kinetic, 1, &sum);
    const double now = md_temperature(&md->units, md->atoms.total, sum);
    if (now == 0 && temperature > 0)
        return qn_fail(QN_BAD_INPUT, "a temperature of zero cannot be scaled; it takes two or more "
                                     "atoms in motion");
    const double factor = temperature > 0 ? sqrt(temperature / now) : 0;
    for (int64_t n = 0; n < atoms.extent[0]; n++)
        for (int axis = 0; axis < 3; axis++) atoms.data[n].v[axis] *= factor;
    return QN_OK;
}

/* ---- The command ---- */

static qn_status create(md_state *md, const request *want, md_atom_1d atoms) {
    if (want->loop != LOOP_GEOM) {
        int64_t largest;
        QN_TRY(md_largest_id(md, &largest));
        if (largest != md->atoms.total)
            return qn_fail(QN_BAD_INPUT, "`loop all` and `loop local` need atom IDs without gaps; "
                                         "use `loop geom`");
        qsort(atoms.data, (size_t)atoms.extent[0], sizeof(md_atom), md_compare_ids);
    }

    qn_f64_2d before;
    const int64_t kept = want->add ? atoms.extent[0] : 0;
    QN_TRY(qn_view_create(md->exec, &before, "earlier velocities", QN_HOST, kept, 3));
    for (int64_t n = 0; n < kept; n++) memcpy(&qn_at(before, n, 0), atoms.data[n].v, sizeof zero);

    draw_velocities(md, want, atoms);
    if (want->no_momentum) md_remove_momentum(md, atoms);
    if (want->no_rotation) remove_rotation(md, atoms);
    QN_TRY(md_scale_temperature(md, atoms, want->temperature));
    for (int64_t n = 0; n < kept; n++)
        for (int axis = 0; axis < 3; axis++) atoms.data[n].v[axis] += qn_at(before, n, axis);
    qn_view_free(md->exec, &before);
    return QN_OK;
}

static void read_keywords(qn_args *args, request *want) {
    while (qn_args_left(args)) {
        if (qn_arg_is(args, "dist"))
            want->gaussian = qn_arg_choice(args, "distribution", "uniform|gaussian") == 1;
        else if (qn_arg_is(args, "mom"))
            want->no_momentum = qn_arg_yes_no(args, "mom");
        else if (qn_arg_is(args, "rot"))
            want->no_rotation = qn_arg_yes_no(args, "rot");
        else if (qn_arg_is(args, "sum"))
            want->add = qn_arg_yes_no(args, "sum");
        else if (qn_arg_is(args, "loop"))
            want->loop = qn_arg_choice(args, "loop style", "all|local|geom");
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
    QN_TRY(md_require_box(md, args));
    md_arg_group(args);
    const bool creating = qn_arg_choice(args, "velocity style", "create|scale") == 0;
    request want = {.temperature = qn_arg_nonnegative(args, "temperature"), .no_momentum = true};
    if (creating) want.seed = qn_arg_int(args, "seed", 1, INT32_MAX - 1);
    read_keywords(args, &want);
    QN_TRY(qn_args_end(args));
    if (md->atoms.total == 0)
        return qn_fail(QN_BAD_INPUT, "velocity needs atoms; create them first");
    QN_TRY(md_require_masses(md));

    const bool measured = md->run.measured;
    md_atom_1d atoms;
    QN_TRY(md_atoms_read_all(md, &atoms));
    QN_TRY(creating ? create(md, &want, atoms) : md_scale_temperature(md, atoms, want.temperature));
    QN_TRY(md_atoms_replace(md, atoms.data, atoms.extent[0]));
    qn_view_free(md->exec, &atoms);
    md->run.measured = measured; /* the positions are the same */
    return QN_OK;
}
