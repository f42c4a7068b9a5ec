/* The force on one atom as the numerical gradient of SNAP's energy, which is found from its
 * definition: without lists, ghosts, moments or derivatives. Each lane of a pack has the atom at
 * another place. */
#include "snap/snap.h"

/* An image of an atom, from where the sample is. */
typedef struct {
    double x[3];
    uint64_t exclusions;
    int64_t element;
} md_snap_site;

QN_DECLARE_VIEWS(md, snap_site, md_snap_site);

typedef struct {
    md_box box;
    md_atom_arrays atoms;
    qn_const_i32_1d element_of;
    md_exclusions exclusions;
    md_atom sample;
    double range;
    md_snap_site_1d sites;
    qn_i64_1d count;
} md_snap_find_sites_args;
QN_DECLARE_KERNEL(md_snap_find_sites);

/* Counts the images within range, but for the sample itself, and stores those that fit. */
QN_KERNEL(md_snap_find_sites, k, j) {
    md_snap_site site = {{0, 0, 0}, 0, qn_at(k->element_of, qn_at(k->atoms.type, j))};
    if (site.element == 0) return;
    if (k->exclusions.word.data) site.exclusions = (uint64_t)qn_at(k->exclusions.word, j);
    double offset[3];
    int first[3], count[3];
    for (int axis = 0; axis < 3; axis++) {
        const double length = k->box.length[axis];
        const bool periodic = k->box.periodic[axis];
        offset[axis] = qn_at(k->atoms.x, j, axis) - k->sample.x[axis];
        first[axis] = periodic ? (int)ceil((offset[axis] - k->range) / length) : 0;
        count[axis] =
            periodic ? (int)floor((offset[axis] + k->range) / length) + 1 - first[axis] : 1;
        if (count[axis] <= 0) return;
    }
    for (int image = 0; image < count[0] * count[1] * count[2]; image++) {
        double r2 = 0;
        for (int axis = 0, rest = image; axis < 3; rest /= count[axis++]) {
            site.x[axis] = offset[axis] - (first[axis] + rest % count[axis]) * k->box.length[axis];
            r2 += site.x[axis] * site.x[axis];
        }
        if (!(r2 < k->range * k->range) || (r2 == 0 && qn_at(k->atoms.id, j) == k->sample.id))
            continue;
        const int64_t place = qn_atomic_add(&qn_at(k->count, 0), 1);
        if (place < k->sites.extent[0]) qn_at(k->sites, place) = site;
    }
}

#if QN_PASS_HOST
#include <float.h>
#include <stdlib.h>

#include "pair/pair.h"
#include "snap/complex.h"
#include "snap/coupling.h"

enum { SIDE = MD_TWOJMAX_LIMIT + 1, ELEMENTS = SIDE * (SIDE + 1) * (2 * SIDE + 1) / 6 };

/* The sample moves 1 to 4 steps each way. The weights of a central difference of order 8 give the
 * slope, and its distance from that of order 6 bounds what they miss. */
enum { PLACES = 8 };
static const double steps_to[PLACES] = {1, -1, 2, -2, 3, -3, 4, -4};
static const double order8[PLACES / 2] = {4.0 / 5, -1.0 / 5, 4.0 / 105, -1.0 / 280};
static const double order6[PLACES / 2] = {3.0 / 4, -3.0 / 20, 1.0 / 60, 0};

typedef struct {
    const md_snap_files *files;
    int components;
    md_triple triples[MD_COMPONENT_LIMIT];
    double coupling[MD_COMPONENT_LIMIT][SIDE][SIDE], root[SIDE][SIDE]; /* sqrt(a / b) */

    md_snap_site sample;
    md_snap_site *sites;
    int64_t count;
    double distance_error;

    /* One neighbour's matrices, the sum for those that stay where they are, and that for all. */
    md_complex u[ELEMENTS], still[ELEMENTS], all[ELEMENTS];
} workspace;

static double distance(const md_snap_site *a, const md_snap_site *b) {
    const double d[3] = {a->x[0] - b->x[0], a->x[1] - b->x[1], a->x[2] - b->x[2]};
    return sqrt(d[0] * d[0] + d[1] * d[1] + d[2] * d[2]);
}

static const md_snap_element *element_at(const workspace *w, const md_snap_site *site) {
    return &w->files->element[site->element - 1];
}

static double cutoff_of(const workspace *w, const md_snap_site *a, const md_snap_site *b) {
    return w->files->parameters.rcutfac * (element_at(w, a)->radius + element_at(w, b)->radius);
}

/* Who sees whom is settled before the sample moves, so that the energy is smooth. */
static bool sees(const workspace *w, const md_snap_site *a, const md_snap_site *b, double margin) {
    const double r = distance(a, b);
    return r < cutoff_of(w, a, b) + margin && r * r > MD_SNAP_LEAST_R2 &&
           !md_words_exclude(a->exclusions, b->exclusions);
}

/* Wigner's matrices by recursion, with the lower rows by symmetry. */
static void add_matrices(workspace *w, md_complex a, md_complex b, qn_pack weight,
                         md_complex *sum) {
    const int twojmax = w->files->parameters.twojmax;
    w->u[0] = md_real(1);
    for (int j = 1; j <= twojmax; j++) {
        for (int m = 0; 2 * m <= j; m++) {
            const md_complex *above = &w->u[md_element_place(j - 1, m, 0)];
            for (int n = 0; n <= j; n++) {
                md_complex u = md_real(0);
                if (n < j) u = md_scaled(qn_pack_of(w->root[j - n][j - m]), md_times(a, above[n]));
                if (n > 0)
                    u = md_plus_scaled(u, qn_pack_of(-w->root[n][j - m]),
                                       md_times(b, above[n - 1]));
                w->u[md_element_place(j, j - m, j - n)] =
                    md_scaled(qn_pack_of((m + n) % 2 ? -1 : 1), md_conjugate(u));
                w->u[md_element_place(j, m, n)] = u;
            }
        }
    }
    for (int n = 0; n < md_element_place(twojmax + 1, 0, 0); n++)
        sum[n] = md_plus_scaled(sum[n], weight, w->u[n]);
}

/* The neighbour has moved by `shifts` along an axis, or not at all if they are NULL. */
static void add_neighbor(workspace *w, const md_snap_site *centre, const md_snap_site *neighbor,
                         int axis, const double *shifts, md_complex *sum) {
    const md_snap_parameters *with = &w->files->parameters;
    const double span = cutoff_of(w, centre, neighbor) - with->rmin0;
    const bool inside = distance(centre, neighbor) < with->rmin0;
    double part[5][QN_PACK];
    for (int lane = 0; lane < (shifts ? QN_PACK : 1); lane++) {
        double d[3];
        for (int n = 0; n < 3; n++)
            d[n] = neighbor->x[n] - centre->x[n] + (shifts && n == axis ? shifts[lane] : 0);
        const double r = sqrt(d[0] * d[0] + d[1] * d[1] + d[2] * d[2]),
                     p = (r - with->rmin0) / span;
        const double angle = with->rfac0 * M_PI * p, side = inside ? -1 : 1;
        part[0][lane] = side * cos(angle);
        for (int n = 0; n < 3; n++) part[1 + n][lane] = side * sin(angle) * d[2 - n] / r;
        part[4][lane] = element_at(w, neighbor)->weight *
                        (with->switched && !inside ? (1 + cos(M_PI * p)) / 2 : 1);
    }
    qn_pack of[5];
    for (int n = 0; n < 5; n++) of[n] = shifts ? qn_pack_load(part[n]) : qn_pack_of(part[n][0]);
    add_matrices(w, md_complex_of(of[0], of[1]), md_complex_of(of[2], of[3]), of[4], sum);
}

/* The lower rows add as much as the upper ones. */
static qn_pack component(const workspace *w, int l) {
    const int j1 = w->triples[l].j1, j2 = w->triples[l].j2, j = w->triples[l].j;
    const int lost = (j1 + j2 - j) / 2;
    qn_pack sum = qn_pack_of(0);
    for (int m = 0; 2 * m <= j; m++) {
        for (int m1 = QN_MAX(m + lost - j2, 0); m1 <= QN_MIN(m + lost, j1); m1++) {
            const md_complex *row = &w->all[md_element_place(j, m, 0)],
                             *row1 = &w->all[md_element_place(j1, m1, 0)],
                             *row2 = &w->all[md_element_place(j2, m + lost - m1, 0)];
            qn_pack of_rows = qn_pack_of(0);
            for (int n1 = 0; n1 <= j1; n1++)
                for (int n2 = QN_MAX(lost - n1, 0); n2 <= QN_MIN(j + lost - n1, j2); n2++)
                    of_rows +=
                        w->coupling[l][n1][n2] * md_plus_dot(qn_pack_of(0), row[n1 + n2 - lost],
                                                             md_times(row1[n1], row2[n2]));
            sum += (2 * m < j ? 2 : 1) * w->coupling[l][m1][m + lost - m1] * of_rows;
        }
    }
    return sum;
}

/* Without its constant. `size` gets that of its terms, with each component taken to be at least as
 * large as an element of its matrices makes it. */
static qn_pack energy_of(const workspace *w, const md_snap_site *centre, double *size) {
    const md_snap_parameters *with = &w->files->parameters;
    const double *coeff = element_at(w, centre)->coeffs + 1;
    qn_pack b[MD_COMPONENT_LIMIT], energy = qn_pack_of(0);
    double b_size[MD_COMPONENT_LIMIT];
    *size = 0;
    for (int l = 0; l < w->components; l++, coeff++) {
        b[l] = component(w, l) - (with->bzero ? w->triples[l].j + 1.0 : 0);
        b_size[l] = fabs(b[l][0]) + (w->triples[l].j + 1) * (1 + fabs(w->all[0].re[0]));
        energy += *coeff * b[l];
        *size += fabs(*coeff) * b_size[l];
    }
    for (int l = 0; with->quadratic && l < w->components; l++) {
        qn_pack row = qn_pack_of(0);
        for (int m = l; m < w->components; m++, coeff++) {
            row += (m == l ? 0.5 : 1) * *coeff * b[m];
            *size += fabs(*coeff) * b_size[l] * b_size[m];
        }
        energy += row * b[l];
    }
    return energy;
}

/* The sample's neighbours all move the other way. Another atom's have only the sample to add. */
static qn_pack moved_energy(workspace *w, const md_snap_site *centre, int axis,
                            const double *shifts, double *size) {
    memcpy(w->all, w->still,
           md_element_place(w->files->parameters.twojmax + 1, 0, 0) * sizeof(md_complex));
    if (centre != &w->sample) add_neighbor(w, centre, &w->sample, axis, shifts, w->all);
    double back[QN_PACK];
    qn_pack_store(back, -qn_pack_load(shifts));
    for (int64_t n = 0; centre == &w->sample && n < w->count; n++)
        if (sees(w, centre, &w->sites[n], 0))
            add_neighbor(w, centre, &w->sites[n], axis, back, w->all);
    return energy_of(w, centre, size);
}

/* Whether rounding decides if the pair counts, or on which side of rmin0 it is, and that matters.
 */
static bool is_at_a_jump(const workspace *w, const md_snap_site *a, const md_snap_site *b) {
    const md_snap_parameters *with = &w->files->parameters;
    return sees(w, a, b, w->distance_error) &&
           (fabs(distance(a, b) - with->rmin0) < w->distance_error ||
            (!with->switched && !sees(w, a, b, -w->distance_error)));
}

/* Adds the force that one atom's energy puts on the sample. */
static void add_centre(workspace *w, const md_snap_site *centre, md_direct *force) {
    const int twojmax = w->files->parameters.twojmax;
    const bool is_sample = centre == &w->sample;
    double nearest = is_sample ? cutoff_of(w, centre, centre) : distance(centre, &w->sample);
    bool jumps = false;
    memset(w->still, 0, md_element_place(twojmax + 1, 0, 0) * sizeof(md_complex));
    add_matrices(w, md_real(1), md_real(0), qn_pack_of(1), w->still);
    for (const md_snap_site *site = w->sites; site < w->sites + w->count; site++) {
        jumps |= is_at_a_jump(w, centre, site);
        if (!sees(w, centre, site, 0)) continue;
        if (is_sample) nearest = fmin(nearest, distance(centre, site));
        if (!is_sample) add_neighbor(w, centre, site, 0, NULL, w->still);
    }
    const double span = cutoff_of(w, centre, &w->sample) - w->files->parameters.rmin0;
    const double step = fmin(nearest, span / 2) / (64 * (twojmax + 2));

    for (int axis = 0; axis < 3; axis++) {
        double shifts[PLACES], energy[PLACES], size = 0, slope = 0, rougher = 0;
        for (int n = 0; n < PLACES; n++) shifts[n] = step * steps_to[n];
        for (int n = 0; n < PLACES; n += QN_PACK)
            qn_pack_store(energy + n, moved_energy(w, centre, axis, shifts + n, &size));
        for (int n = 0; n < PLACES; n += 2) {
            slope += order8[n / 2] * (energy[n] - energy[n + 1]) / step;
            rougher += order6[n / 2] * (energy[n] - energy[n + 1]) / step;
        }
        const double stiffness =
            (energy[2] + energy[3] - energy[0] - energy[1]) / (3 * step * step);
        force->value[axis] -= slope;
        force->uncertainty += fabs(slope - rougher) + fabs(stiffness) * w->distance_error +
                              (jumps ? 1 : 2 * DBL_EPSILON) * size / step;
    }
}

static int by_bytes(const void *a, const void *b) {
    return memcmp(a, b, sizeof(md_snap_site));
}

/* Into pinned memory, which the caller frees. */
static qn_status find_own_sites(const md_pair *pair, md_snap_find_sites_args *args) {
    qn_exec *exec = pair->sys->exec;
    QN_TRY(qn_view_create(exec, &args->sites, "SNAP sites", QN_PINNED, 512));
    QN_TRY(qn_view_create(exec, &args->count, "SNAP site count", QN_DEVICE, 1));
    while (true) {
        int64_t count;
        QN_TRY(qn_view_fill(exec, args->count, 0));
        QN_TRY(qn_launch_with(exec, md_snap_find_sites, pair->sys->set.count, *args));
        QN_TRY(qn_copy_bytes(exec, &count, QN_HOST, args->count.data, QN_DEVICE, sizeof count));
        const bool fit = count <= args->sites.extent[0];
        QN_TRY(qn_view_resize(exec, &args->sites, count));
        if (fit) return qn_fence(exec);
    }
}

/* Gives all ranks the atoms within two cutoffs of the sample, in one order. */
static qn_status find_sites(const md_pair *pair, const md_atom *sample, workspace *w) {
    const md_snap *snap = pair->potential.state;
    const md_system *sys = pair->sys;
    md_snap_find_sites_args args = {.box = sys->box,
                                    .atoms = sys->atoms,
                                    .element_of = snap->tables.element_of.ro,
                                    .exclusions = pair->lists->request.exclusions,
                                    .sample = *sample,
                                    .range = 2 * (pair->field.cutoff + w->distance_error)};
    void *all = NULL;
    int64_t bytes = 0;
    qn_status status = qn_comm_agree(sys->comm, find_own_sites(pair, &args));
    if (status == QN_OK)
        status =
            qn_comm_gather_blocks(sys->comm, args.sites.data,
                                  args.sites.extent[0] * (int64_t)sizeof *w->sites, &all, &bytes);
    qn_view_free(sys->exec, &args.sites);
    qn_view_free(sys->exec, &args.count);
    w->sites = all;
    w->count = bytes / (int64_t)sizeof *w->sites;
    if (w->count > 0) qsort(w->sites, (size_t)w->count, sizeof *w->sites, by_bytes);
    return status;
}

static void fill_constants(workspace *w) {
    w->components = md_list_triples(w->files->parameters.twojmax, w->triples);
    for (int l = 0; l < w->components; l++)
        for (int m1 = 0; m1 <= w->triples[l].j1; m1++)
            for (int m2 = 0; m2 <= w->triples[l].j2; m2++)
                w->coupling[l][m1][m2] = md_clebsch_gordan(w->triples[l], m1, m2);
    for (int a = 1; a < SIDE; a++)
        for (int b = 1; b < SIDE; b++) w->root[a][b] = sqrt((double)a / b);
}

/* The ranks take turns at the atoms whose energies depend on the sample. */
static qn_status sum_centres(md_pair *pair, const md_atom *sample, workspace *w, md_direct *force) {
    const md_snap *snap = pair->potential.state;
    const md_system *sys = pair->sys;
    w->files = &snap->files;
    w->sample =
        (md_snap_site){.exclusions = md_record_exclusions(sys, &pair->lists->rules.exclude, sample),
                       .element = snap->element_of[sample->type]};
    w->distance_error = 64 * DBL_EPSILON * (md_box_extent(&sys->box) + pair->field.cutoff);
    QN_TRY(find_sites(pair, sample, w));
    fill_constants(w);
    int centres = 0;
    for (int64_t n = -1; n < w->count; n++) {
        const md_snap_site *centre = n < 0 ? &w->sample : &w->sites[n];
        if (n >= 0 && !sees(w, centre, &w->sample, 0)) continue;
        if (centres++ % sys->app->ranks == sys->app->rank) add_centre(w, centre, force);
    }
    qn_comm_reduce(sys->comm, QN_OP_SUM, QN_F64, force, sizeof *force / sizeof(double));
    force->uncertainty += 2 * centres * qn_comm_reduce_f64(sys->comm, QN_OP_MAX, snap->unit);
    return QN_OK;
}

qn_status md_snap_direct_force(md_pair *pair, const md_atom *sample, md_direct *force) {
    const md_snap *snap = pair->potential.state;
    md_direct_init(force);
    if (snap->element_of[sample->type] == 0) return QN_OK;
    workspace *w = aligned_alloc(_Alignof(workspace), sizeof *w);
    if (w == NULL) return qn_fail(QN_SYSTEM_FAILED, "out of memory for checking SNAP's forces");
    w->sites = NULL;
    const qn_status status = sum_centres(pair, sample, w, force);
    free(w->sites);
    free(w);
    return status;
}
#endif
