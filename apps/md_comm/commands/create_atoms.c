/* New atoms, from the lattice or by tiling. They get the IDs that LAMMPS gives on one rank. */
#include <inttypes.h>
#include <stdlib.h>

#include "commands/commands.h"
#include "system/matrix.h"

/* ---- Filling a lattice ---- */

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

static qn_status require_ids(double largest) {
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
    QN_TRY(require_ids((double)largest + (double)created));

    md_atom_1d atoms;
    QN_TRY(qn_view_create(md->sys.exec, &atoms, "new atoms", QN_HOST | QN_UNINITIALIZED, count));
    visit_sites(fill, cells, atoms.data);
    for (int64_t n = 0; n < count; n++) atoms.data[n].id = largest + before + n + 1;
    QN_TRY(md_add_atoms(&md->sys, atoms.data, count, sizeof(md_atom)));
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

/* ---- Tiling ---- */

enum { PIECE = 1 << 16 }; /* of the new atoms, that are on the host at once */

typedef struct {
    md_box before;
    qn_box tiles;
    int64_t id_step;

    /* This rank makes the new atoms `mine`, which are numbered by copy and then by old atom. */
    qn_records old;
    qn_span mine;
} tiling;

/* Copies are numbered with x fastest. An atom is unwrapped in the old box and wrapped in the new.
 */
static bool copy_atom(const tiling *plan, const md_box *after, int64_t number, md_atom *atom) {
    const int64_t copy = number / plan->old.extent[0];
    int64_t tile[3];
    qn_box_cell(plan->tiles, copy, tile);
    memcpy(atom, qn_record(plan->old, number % plan->old.extent[0]), (size_t)plan->old.extent[1]);
    atom->id += copy * plan->id_step;
    for (int axis = 0; axis < 3; axis++) {
        atom->x[axis] += atom->image[axis] * plan->before.length[axis];
        atom->x[axis] += (double)tile[axis] * plan->before.length[axis];
        atom->image[axis] = 0;
    }
    return md_remap(after, atom->x, atom->image);
}

static qn_status add_copies(md_system *sys, const tiling *plan) {
    const int64_t bytes = plan->old.extent[1];
    qn_records atoms;
    QN_TRY(
        qn_view_create(sys->exec, &atoms, "new atoms", QN_HOST | QN_UNINITIALIZED, PIECE, bytes));
    md_clear_atoms(sys);
    sys->nlocal = plan->mine.end - plan->mine.begin;
    QN_TRY(qn_columns_reserve(&sys->set, sys->nlocal, 0));
    bool near = true;
    for (int64_t first = plan->mine.begin; first < plan->mine.end; first += PIECE) {
        const int64_t count = QN_MIN(plan->mine.end - first, PIECE);
        for (int64_t n = 0; n < count; n++)
            near &= copy_atom(plan, &sys->box, first + n, md_atom_at(atoms, n));
        QN_TRY(qn_columns_append(&sys->set, atoms.data, count, bytes));
    }
    qn_view_free(sys->exec, &atoms);
    md_count_atoms(sys);
    if (!qn_comm_any(sys->comm, !near)) return QN_OK;
    return qn_fail(QN_BAD_INPUT, "an atom's image flags are too large to replicate it");
}

/* A small system may lie on one rank, so all ranks get it whole and share the copies evenly. A
 * large one is spread already, and each rank copies its own part. */
static qn_status tile(md_system *sys, tiling *plan) {
    enum { SMALL_SYSTEM = 1 << 20 };
    const int64_t copies = qn_box_volume(plan->tiles), total = sys->natoms;
    qn_records own;
    void *all = NULL;
    QN_TRY(md_mirror_atoms(sys, &own));
    plan->old = own;
    plan->mine = (qn_span){0, copies * own.extent[0]};
    if (total <= SMALL_SYSTEM && copies >= sys->app->ranks) {
        int64_t bytes = qn_view_size(own);
        QN_TRY(qn_comm_gather_blocks(sys->comm, own.data, bytes, &all, &bytes));
        QN_TRY(qn_view_wrap(sys->exec, &plan->old, "atoms", QN_HOST, (uint8_t *)all, total,
                            own.extent[1]));
        plan->mine = qn_even_share(copies * total, sys->app->rank, sys->app->ranks);
    }
    const qn_status status = add_copies(sys, plan);
    free(all);
    qn_view_free(sys->exec, &own);
    return status;
}

qn_status md_replicate_command(void *state, qn_args *args) {
    md_state *md = state;
    QN_TRY(qn_require_box(&md->script, args));
    tiling plan = {.before = md->sys.box, .tiles = qn_box_of_size(0, 0, 0)};
    double copies = 1, hi[3];
    for (int axis = 0; axis < 3; axis++) {
        plan.tiles.hi[axis] = qn_arg_int(args, "number of copies", 1, 1000000);
        copies *= (double)plan.tiles.hi[axis];
        hi[axis] = md->sys.box.lo[axis] + (double)plan.tiles.hi[axis] * md->sys.box.length[axis];
    }
    qn_arg_is(args, "bbox"); /* another way to the same atoms */
    QN_TRY(qn_args_end(args));
    for (const qn_field *field = md->sys.set.fields; field != NULL; field = field->next)
        if (field->flags & QN_OPTIONAL && field->block != md->script.groups.mask.data)
            return qn_fail(QN_BAD_INPUT,
                           "atoms cannot be replicated while a fix or compute keeps `%s` for "
                           "each; put replicate first",
                           field->name);
    QN_TRY(md_require_room(&md->sys, copies * (double)md->sys.natoms));
    QN_TRY(md_largest_id(&md->sys, &plan.id_step));
    QN_TRY(require_ids(copies * (double)plan.id_step));
    QN_TRY(md_set_box(&md->sys, md->sys.types, plan.before.lo, hi));
    QN_TRY(tile(&md->sys, &plan));
    qn_print(md->sys.app, "  %" PRId64 " atoms\n", md->sys.natoms);
    return QN_OK;
}
