#include "setup/create_atoms.h"

#include <inttypes.h>

#include <quern/boxes.h>

#include "md.h"
#include "setup/matrix.h"

/* Cells that may be searched for each site kept: a thin slab of a tilted lattice needs many. */
static const double searched_cell_limit = 1e11;

typedef struct {
    const md_lattice *lattice;
    const md_region *region; /* NULL for the whole box */
    double lo[3], hi[3];     /* keeps one of two sites that are periodic images */
    int type[MD_BASIS_LIMIT];
    qn_box cells;
} filling;

/* Finds the cells to search, and refuses more atoms than will fit. */
static qn_status choose_cells(md_state *md, filling *fill) {
    const md_lattice *lattice = fill->lattice;
    double lo[3], hi[3], cells = 1;
    double atoms = lattice->sites / fabs(md_determinant(lattice->cell));
    for (int axis = 0; axis < 3; axis++) {
        const double margin = 1e-6 * md->box.length[axis];
        lo[axis] = fill->lo[axis] = md->box.lo[axis] - margin;
        hi[axis] = fill->hi[axis] = md->box.hi[axis] - 2 * margin;
        if (fill->region != NULL && !fill->region->outside) {
            lo[axis] = fmin(fmax(lo[axis], fill->region->lo[axis]), hi[axis]);
            hi[axis] = fmax(fmin(hi[axis], fill->region->hi[axis]), lo[axis]);
        }
        atoms *= (hi[axis] - lo[axis]) / lattice->scale;
    }
    QN_TRY(md_require_room(md, atoms));

    md_map_block(lattice, md_box_to_lattice, lo, hi);
    for (int axis = 0; axis < 3; axis++) {
        cells *= hi[axis] - lo[axis] + 3;
        if (!(cells / md->app->ranks < searched_cell_limit) || fabs(lo[axis]) > 1e15)
            return qn_fail(QN_BAD_INPUT, "the lattice is too fine for this box; change either");
        fill->cells.lo[axis] = (int64_t)floor(lo[axis]) - 1;
        fill->cells.hi[axis] = (int64_t)floor(hi[axis]) + 2;
    }
    return QN_OK;
}

static bool keeps(const filling *fill, const double x[3]) {
    for (int axis = 0; axis < 3; axis++)
        if (x[axis] < fill->lo[axis] || x[axis] >= fill->hi[axis]) return false;
    return fill->region == NULL || md_region_contains(fill->region, x);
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

static qn_status require_ids(double largest) {
    if (largest < (double)MD_COUNT_LIMIT) return QN_OK;
    return qn_fail(QN_BAD_INPUT, "the new atoms' IDs would pass 2^53");
}

static qn_status fill_cells(md_state *md, const filling *fill) {
    const qn_span cells = qn_even_share(qn_box_volume(fill->cells), md->app->rank, md->app->ranks);
    const int64_t count = visit_sites(fill, cells, NULL);
    int64_t largest, created;
    const int64_t before = qn_comm_offset(md->comm, count, &created);
    QN_TRY(md_largest_id(md, &largest));
    QN_TRY(require_ids((double)largest + (double)created));

    md_atom_1d atoms;
    QN_TRY(qn_view_create(md->exec, &atoms, "new atoms", QN_HOST | QN_UNINITIALIZED, count));
    visit_sites(fill, cells, atoms.data);
    for (int64_t n = 0; n < count; n++) atoms.data[n].id = largest + before + n + 1;
    QN_TRY(md_atoms_add(md, atoms.data, count));
    qn_view_free(md->exec, &atoms);
    qn_print(md->app, "Created %" PRId64 " atoms\n", created);
    return QN_OK;
}

qn_status md_create_atoms_command(void *state, qn_args *args) {
    md_state *md = state;
    QN_TRY(md_require_box(md, args));
    filling fill = {.lattice = &md->lattice};
    const int type = (int)qn_arg_int(args, "atom type", 1, md->types);
    if (qn_arg_choice(args, "create_atoms style", "box|region") == 1)
        fill.region = md_arg_region(md, args);
    QN_TRY(qn_args_status(args));
    if (md->lattice.sites == 0)
        return qn_fail(QN_BAD_INPUT, "create_atoms needs a lattice; put a lattice command first");

    for (int site = 0; site < md->lattice.sites; site++) fill.type[site] = type;
    while (qn_args_left(args)) {
        if (qn_arg_is(args, "basis")) {
            const int64_t site = qn_arg_int(args, "basis atom", 1, md->lattice.sites);
            fill.type[site - 1] = (int)qn_arg_int(args, "atom type", 1, md->types);
        } else if (qn_arg_is(args, "units")) { /* only other styles have coordinates */
            qn_arg_choice(args, "units", "lattice|box");
        } else {
            qn_arg_unknown(args, "keyword");
        }
    }
    QN_TRY(qn_args_end(args));
    QN_TRY(choose_cells(md, &fill));
    return fill_cells(md, &fill);
}

/* Copies are numbered with x fastest. An atom is unwrapped in the old box and wrapped in the new.
 */
static bool copy_atom(const md_box *before, const md_box *after, qn_box tiles, int64_t copy,
                      int64_t id_step, md_atom *atom) {
    int64_t tile[3];
    qn_box_cell(tiles, copy, tile);
    atom->id += copy * id_step;
    for (int axis = 0; axis < 3; axis++) {
        atom->x[axis] += atom->image[axis] * before->length[axis];
        atom->x[axis] += (double)tile[axis] * before->length[axis];
        atom->image[axis] = 0;
    }
    return md_remap(after, atom->x, atom->image);
}

qn_status md_replicate_command(void *state, qn_args *args) {
    md_state *md = state;
    QN_TRY(md_require_box(md, args));
    const md_box before = md->box;
    qn_box tiles = qn_box_of_size(0, 0, 0);
    double copies = 1, hi[3];
    for (int axis = 0; axis < 3; axis++) {
        tiles.hi[axis] = qn_arg_int(args, "number of copies", 1, 1000000);
        copies *= (double)tiles.hi[axis];
        hi[axis] = before.lo[axis] + (double)tiles.hi[axis] * before.length[axis];
    }
    QN_TRY(qn_args_end(args));
    int64_t largest, count;
    QN_TRY(md_require_room(md, copies * (double)md->atoms.total));
    QN_TRY(md_largest_id(md, &largest));
    QN_TRY(require_ids(copies * (double)largest));
    QN_TRY(md_set_box(md, md->types, before.lo, hi));

    md_atom_1d old, atoms;
    QN_TRY(md_atoms_read_all(md, &old));
    count = old.extent[0] * qn_box_volume(tiles);
    QN_TRY(qn_view_create(md->exec, &atoms, "new atoms", QN_HOST | QN_UNINITIALIZED, count));
    bool near = true;
    for (int64_t n = 0; n < count; n++) {
        atoms.data[n] = old.data[n % old.extent[0]];
        near &= copy_atom(&before, &md->box, tiles, n / old.extent[0], largest, &atoms.data[n]);
    }
    if (qn_comm_any(md->comm, !near))
        return qn_fail(QN_BAD_INPUT, "an atom's image flags are too large to replicate it");
    QN_TRY(md_atoms_replace(md, atoms.data, count));
    qn_view_free(md->exec, &atoms);
    qn_view_free(md->exec, &old);
    qn_print(md->app, "  %" PRId64 " atoms\n", md->atoms.total);
    return QN_OK;
}
