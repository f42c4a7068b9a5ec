/* New atoms, from the lattice. They get the IDs that LAMMPS gives on one rank. */
#include <inttypes.h>

#include "commands/commands.h"
#include "system/matrix.h"

/* Cells that may be searched for each site kept: a thin slab of a tilted lattice needs many. */
static const double searched_cell_limit = 1e11;

typedef struct {
    const md_lattice *lattice;
    const qn_region *region; /* NULL for the whole box */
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
        const double margin = 1e-6 * md->sys.box.length[axis];
        lo[axis] = fill->lo[axis] = md->sys.box.lo[axis] - margin;
        hi[axis] = fill->hi[axis] = md->sys.box.hi[axis] - 2 * margin;
        if (fill->region != NULL && !fill->region->outside) {
            lo[axis] = fmin(fmax(lo[axis], fill->region->lo[axis]), hi[axis]);
            hi[axis] = fmax(fmin(hi[axis], fill->region->hi[axis]), lo[axis]);
        }
        atoms *= (hi[axis] - lo[axis]) / lattice->scale;
    }
    QN_TRY(md_require_room(&md->sys, atoms));

    md_map_block(lattice, md_box_to_lattice, lo, hi);
    for (int axis = 0; axis < 3; axis++) {
        cells *= hi[axis] - lo[axis] + 3;
        if (!(cells / md->sys.app->ranks < searched_cell_limit) || fabs(lo[axis]) > 1e15)
            return qn_fail(QN_BAD_INPUT, "the lattice is too fine for this box; change either");
        fill->cells.lo[axis] = (int64_t)floor(lo[axis]) - 1;
        fill->cells.hi[axis] = (int64_t)floor(hi[axis]) + 2;
    }
    return QN_OK;
}

static bool keeps(const filling *fill, const double x[3]) {
    for (int axis = 0; axis < 3; axis++)
        if (x[axis] < fill->lo[axis] || x[axis] >= fill->hi[axis]) return false;
    return fill->region == NULL || qn_region_contains(fill->region, x);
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

qn_status md_require_ids(double largest) {
    if (largest < (double)MD_COUNT_LIMIT) return QN_OK;
    return qn_fail(QN_BAD_INPUT, "the new atoms' IDs would pass 2^53");
}

static qn_status fill_cells(md_state *md, const filling *fill) {
    const qn_span cells =
        qn_even_share(qn_box_volume(fill->cells), md->sys.app->rank, md->sys.app->ranks);
    const int64_t count = visit_sites(fill, cells, NULL);
    int64_t largest, created;
    const int64_t before = qn_comm_offset(md->sys.comm, count, &created);
    QN_TRY(md_largest_id(&md->sys, &largest));
    QN_TRY(md_require_ids((double)largest + (double)created));

    md_atom_1d atoms;
    QN_TRY(qn_view_create(md->sys.exec, &atoms, "new atoms", QN_HOST | QN_UNINITIALIZED, count));
    visit_sites(fill, cells, atoms.data);
    for (int64_t n = 0; n < count; n++) atoms.data[n].id = largest + before + n + 1;
    QN_TRY(md_add_atoms_to_owners(&md->sys, atoms.data, count, sizeof(md_atom)));
    qn_view_free(md->sys.exec, &atoms);
    qn_print(md->sys.app, "Created %" PRId64 " atoms\n", created);
    return QN_OK;
}

qn_status md_create_atoms_command(void *state, qn_args *args) {
    md_state *md = state;
    QN_TRY(qn_require_box(&md->script, args));
    filling fill = {.lattice = &md->lattice};
    const int type = md_arg_type(args, &md->sys.labels, md->sys.types);
    if (qn_arg_choice(args, "create_atoms style", "box|region") == 1)
        fill.region = qn_arg_named(args, "region", md->script.regions);
    QN_TRY(qn_args_status(args));
    if (md->lattice.sites == 0)
        return qn_fail(QN_BAD_INPUT, "create_atoms needs a lattice; put a lattice command first");

    for (int site = 0; site < md->lattice.sites; site++) fill.type[site] = type;
    while (qn_args_left(args)) {
        if (qn_arg_is(args, "basis")) {
            const int64_t site = qn_arg_int(args, "basis atom", 1, md->lattice.sites);
            fill.type[site - 1] = md_arg_type(args, &md->sys.labels, md->sys.types);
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
