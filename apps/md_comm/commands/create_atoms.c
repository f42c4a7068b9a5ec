/* New atoms: on the lattice, at random or at one place. They get the IDs that LAMMPS gives on one
 * rank. */
#include <inttypes.h>

#include "commands/draws.h"
#include "commands/edit.h"
#include "system/matrix.h"

/* Cells that may be searched for each site kept: a thin slab of a tilted lattice needs many. */
static const double searched_cell_limit = 1e11;

/* Points in a row that may miss the region of `random`, before it counts as empty. */
enum { MISS_LIMIT = 1000000 };

typedef enum { BOX, REGION, SINGLE, RANDOM } placing;

typedef struct {
    const md_lattice *lattice;
    const qn_region *region; /* NULL for the whole box */
    double lo[3], hi[3];     /* keeps one of two sites that are periodic images */
    int type[MD_BASIS_LIMIT];
    qn_box cells;
} filling;

static void set_limits(const md_box *box, filling *fill) {
    for (int axis = 0; axis < 3; axis++) {
        const double margin = box->periodic[axis] ? 1e-6 * box->length[axis] : 0;
        fill->lo[axis] = axis < box->dimension ? box->lo[axis] - margin : -INFINITY;
        fill->hi[axis] = axis < box->dimension ? box->hi[axis] - 2 * margin : INFINITY;
    }
}

/* The part of the box that bounds the region. In two dimensions it is flat. */
static void find_bounds(const md_box *box, const qn_region *region, double lo[3], double hi[3]) {
    for (int axis = 0; axis < 3; axis++) {
        lo[axis] = axis < box->dimension ? box->lo[axis] : 0;
        hi[axis] = axis < box->dimension ? box->hi[axis] : 0;
        if (region == NULL || region->outside) continue;
        lo[axis] = fmin(fmax(lo[axis], region->lo[axis]), hi[axis]);
        hi[axis] = fmax(fmin(hi[axis], region->hi[axis]), lo[axis]);
    }
}

static bool keeps(const filling *fill, const double x[3]) {
    for (int axis = 0; axis < 3; axis++)
        if (x[axis] < fill->lo[axis] || x[axis] >= fill->hi[axis]) return false;
    return fill->region == NULL || qn_region_contains(fill->region, x);
}

qn_status md_require_ids(double largest) {
    if (largest < (double)MD_COUNT_LIMIT) return QN_OK;
    return qn_fail(QN_BAD_INPUT, "the new atoms' IDs would pass 2^53");
}

static qn_status make_room(md_system *sys, int64_t count, md_atom_1d *atoms) {
    return qn_view_create(sys->exec, atoms, "new atoms", QN_HOST | QN_UNINITIALIZED, count);
}

/* Numbers the atoms in the order of the ranks, adds them to the system and frees them. */
static qn_status add_atoms(md_system *sys, md_atom_1d *atoms) {
    const int64_t count = atoms->extent[0];
    int64_t largest, created;
    const int64_t before = qn_comm_offset(sys->comm, count, &created);
    QN_TRY(md_largest_id(sys, &largest));
    QN_TRY(md_require_ids((double)largest + (double)created));
    for (int64_t n = 0; n < count; n++) atoms->data[n].id = largest + before + n + 1;
    QN_TRY(md_add_atoms_to_owners(sys, atoms->data, count, sizeof(md_atom)));
    qn_view_free(sys->exec, atoms);
    qn_print(sys->app, "Created %" PRId64 " atoms\n", created);
    return QN_OK;
}

/* ---- On the lattice ---- */

/* About how much of its bounds a region fills. That of a few far drops is next to nothing. */
static double filled_share(const qn_region *region, const double lo[3], const double hi[3]) {
    enum { SIDE = 16, POINTS = SIDE * SIDE * SIDE };
    if (region == NULL) return 1;
    int inside = 0;
    for (int n = 0; n < POINTS; n++) {
        const int point[3] = {n % SIDE, n / SIDE % SIDE, n / (SIDE * SIDE)};
        double x[3];
        for (int axis = 0; axis < 3; axis++)
            x[axis] = lo[axis] + (point[axis] + 0.5) / SIDE * (hi[axis] - lo[axis]);
        inside += qn_region_contains(region, x);
    }
    return (double)inside / POINTS;
}

/* Finds the cells to search, and refuses at once far more atoms than will fit. */
static qn_status choose_cells(md_state *md, filling *fill) {
    const md_lattice *lattice = fill->lattice;
    const md_box *box = &md->sys.box;
    double lo[3], hi[3], cells = 1;
    find_bounds(box, fill->region, lo, hi);
    double atoms =
        filled_share(fill->region, lo, hi) * lattice->sites / fabs(md_determinant(lattice->cell));
    for (int axis = 0; axis < box->dimension; axis++) {
        atoms *= (hi[axis] - lo[axis]) / lattice->scale;
        if (lo[axis] == box->lo[axis]) lo[axis] = fill->lo[axis];
    }
    QN_TRY(md_require_room(&md->sys, atoms));

    md_map_block(lattice, md_box_to_lattice, lo, hi);
    fill->cells = qn_box_of_size(1, 1, 1);
    for (int axis = 0; axis < box->dimension; axis++) {
        cells *= hi[axis] - lo[axis] + 3;
        if (!(cells / md->sys.app->ranks < searched_cell_limit) || fabs(lo[axis]) > 1e15)
            return qn_fail(QN_BAD_INPUT, "the lattice is too fine for this box; change either");
        fill->cells.lo[axis] = (int64_t)floor(lo[axis]) - 1;
        fill->cells.hi[axis] = (int64_t)floor(hi[axis]) + 2;
    }
    return QN_OK;
}

/* Counts the sites kept in some consecutive cells, and stores them unless `atoms` is NULL. */
static int64_t visit_sites(const filling *fill, qn_span cells, md_atom *atoms) {
    int64_t count = 0;
    for (int64_t number = cells.begin; number < cells.end; number++) {
        int64_t cell[3];
        qn_box_cell(fill->cells, number, cell);
        for (int site = 0; site < fill->lattice->sites; site++) {
            double place[3], x[3];
            for (int axis = 0; axis < 3; axis++)
                place[axis] = (double)cell[axis] + fill->lattice->basis[site][axis];
            md_lattice_to_box(fill->lattice, place, x);
            if (!keeps(fill, x)) continue;
            if (atoms != NULL)
                atoms[count] = (md_atom){.x = {x[0], x[1], x[2]}, .type = fill->type[site]};
            count++;
        }
    }
    return count;
}

static qn_status fill_cells(md_state *md, filling *fill) {
    QN_TRY(choose_cells(md, fill));
    const qn_span cells =
        qn_even_share(qn_box_volume(fill->cells), md->sys.app->rank, md->sys.app->ranks);
    const int64_t count = visit_sites(fill, cells, NULL);
    QN_TRY(md_require_room(&md->sys, (double)qn_comm_reduce_i64(md->sys.comm, QN_OP_SUM, count)));
    md_atom_1d atoms;
    QN_TRY(make_room(&md->sys, count, &atoms));
    visit_sites(fill, cells, atoms.data);
    return add_atoms(&md->sys, &atoms);
}

/* ---- Elsewhere ---- */

static qn_status place_one(md_system *sys, const filling *fill, md_atom atom, bool remap) {
    if (sys->box.dimension == 2 && atom.x[2] != 0)
        return qn_fail(QN_BAD_INPUT, "in two dimensions an atom's z must be 0");
    if (remap && !md_remap(&sys->box, atom.x, (int32_t[3]){0}))
        return qn_fail(QN_BAD_INPUT, "the atom is too far from the box");
    md_atom_1d atoms;
    QN_TRY(make_room(sys, sys->app->rank == 0 && keeps(fill, atom.x), &atoms));
    if (atoms.extent[0] > 0) atoms.data[0] = atom;
    return add_atoms(sys, &atoms);
}

/* Only the misses before a point tell where its numbers lie in the stream, so every rank draws all
 * the points, and keeps a share. */
static qn_status place_at_random(md_system *sys, const filling *fill, int64_t count, int64_t seed) {
    QN_TRY(md_require_room(sys, (double)count));
    const qn_span mine = qn_even_share(count, sys->app->rank, sys->app->ranks);
    md_atom_1d atoms;
    QN_TRY(make_room(sys, mine.end - mine.begin, &atoms));
    double lo[3], hi[3];
    find_bounds(&sys->box, fill->region, lo, hi);
    int64_t state = md_park_miller_ahead(seed, 30);
    for (int64_t n = 0, misses = 0; n < count;) {
        md_atom atom = {.type = fill->type[0]};
        for (int axis = 0; axis < 3; axis++)
            atom.x[axis] = lo[axis] + md_park_miller(&state) * (hi[axis] - lo[axis]);
        if (fill->region == NULL || qn_region_contains(fill->region, atom.x)) {
            if (n >= mine.begin && n < mine.end) atoms.data[n - mine.begin] = atom;
            misses = 0;
            n++;
        } else if (++misses == MISS_LIMIT) {
            return qn_fail(QN_BAD_INPUT, "region %s holds next to nothing of the box",
                           fill->region->id.name);
        }
    }
    return add_atoms(sys, &atoms);
}

qn_status md_create_atoms_command(void *state, qn_args *args) {
    md_state *md = state;
    md_system *sys = &md->sys;
    QN_TRY(qn_require_box(&md->script, args));
    filling fill = {.lattice = &md->lattice};
    md_atom one = {.type = md_arg_type(args, &sys->labels, sys->types)};
    const placing style = qn_arg_choice(args, "create_atoms style", MD_CREATE_ATOMS_STYLES);
    for (int axis = 0; axis < 3 && style == SINGLE; axis++)
        one.x[axis] = qn_arg_real(args, "coordinate");
    const int64_t count = style == RANDOM ? qn_arg_int(args, "count", 0, MD_COUNT_LIMIT) : 0;
    const int64_t seed = style == RANDOM ? md_arg_seed(args) : 0;
    if (style == REGION || (style == RANDOM && !qn_arg_is(args, "NULL")))
        fill.region = qn_arg_named(args, "region", md->script.regions);
    QN_TRY(qn_args_status(args));
    if (style <= REGION && md->lattice.sites == 0)
        return qn_fail(QN_BAD_INPUT, "create_atoms needs a lattice; put a lattice command first");

    for (int site = 0; site < MD_BASIS_LIMIT; site++) fill.type[site] = one.type;
    const double *unit = md->script.lattice_spacing;
    bool remap = false;
    while (qn_args_left(args)) {
        if (style <= REGION && qn_arg_is(args, "basis")) {
            const int64_t site = qn_arg_int(args, "basis atom", 1, md->lattice.sites);
            fill.type[site - 1] = md_arg_type(args, &sys->labels, sys->types);
        } else if (style == SINGLE && qn_arg_is(args, "remap")) {
            remap = qn_arg_yes_no(args, "remap");
        } else if (qn_arg_is(args, "units")) {
            unit = md_arg_units(md, args);
        } else {
            qn_arg_unknown(args, "keyword");
        }
    }
    QN_TRY(qn_args_end(args));
    set_limits(&sys->box, &fill);
    for (int axis = 0; axis < 3; axis++) one.x[axis] *= unit[axis];
    if (style == SINGLE) return place_one(sys, &fill, one, remap);
    return style == RANDOM ? place_at_random(sys, &fill, count, seed) : fill_cells(md, &fill);
}
