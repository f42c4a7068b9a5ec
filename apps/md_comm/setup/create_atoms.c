#include "setup/create_atoms.h"

#include <inttypes.h>
#include <stdlib.h>

#include <quern/boxes.h>

#include "md.h"
#include "setup/matrix.h"

/* Long loops go in pieces, so that they can heed a signal between them. */
enum { PIECE = 1 << 16 };

/* Collective: ranks with a short span go through empty pieces at the end. */
static int64_t count_pieces(md_state *md, qn_span span) {
    return qn_comm_reduce_i64(md->comm, QN_OP_MAX, (span.end - span.begin + PIECE - 1) / PIECE);
}

static qn_span piece_of(qn_span span, int64_t piece) {
    const int64_t begin = QN_MIN(span.begin + piece * PIECE, span.end);
    return (qn_span){begin, QN_MIN(begin + PIECE, span.end)};
}

/* ---- Filling a lattice ---- */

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
    const int type = md_arg_type(args, &md->labels, md->types);
    if (qn_arg_choice(args, "create_atoms style", "box|region") == 1)
        fill.region = md_arg_region(md, args);
    QN_TRY(qn_args_status(args));
    if (md->lattice.sites == 0)
        return qn_fail(QN_BAD_INPUT, "create_atoms needs a lattice; put a lattice command first");

    for (int site = 0; site < md->lattice.sites; site++) fill.type[site] = type;
    while (qn_args_left(args)) {
        if (qn_arg_is(args, "basis")) {
            const int64_t site = qn_arg_int(args, "basis atom", 1, md->lattice.sites);
            fill.type[site - 1] = md_arg_type(args, &md->labels, md->types);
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

typedef struct {
    md_box before;
    qn_box tiles;
    int64_t id_step;

    /* This rank makes the new atoms `mine`, which are numbered by copy and then by old atom. */
    const md_atom *old;
    int64_t old_count;
    qn_span mine;
} tiling;

/* Copies are numbered with x fastest. An atom is unwrapped in the old box and wrapped in the new.
 */
static bool copy_atom(const tiling *plan, const md_box *after, int64_t number, md_atom *atom) {
    const int64_t copy = number / plan->old_count;
    int64_t tile[3];
    qn_box_cell(plan->tiles, copy, tile);
    *atom = plan->old[number % plan->old_count];
    atom->id += copy * plan->id_step;
    for (int axis = 0; axis < 3; axis++) {
        atom->x[axis] += atom->image[axis] * plan->before.length[axis];
        atom->x[axis] += (double)tile[axis] * plan->before.length[axis];
        atom->image[axis] = 0;
    }
    return md_remap(after, atom->x, atom->image);
}

static qn_status add_copies(md_state *md, const tiling *plan) {
    const int64_t count = plan->mine.end - plan->mine.begin, pieces = count_pieces(md, plan->mine);
    md_atom_1d atoms;
    QN_TRY(qn_view_create(md->exec, &atoms, "new atoms", QN_HOST | QN_UNINITIALIZED,
                          QN_MIN(count, PIECE)));
    md_atoms_clear(md);
    QN_TRY(md_atoms_reserve(md, count, count));
    for (int64_t p = 0; p < pieces; p++) {
        const qn_span piece = piece_of(plan->mine, p);
        bool near = true;
        for (int64_t n = piece.begin; n < piece.end; n++)
            near &= copy_atom(plan, &md->box, n, &atoms.data[n - piece.begin]);
        if (qn_comm_any(md->comm, !near))
            return qn_fail(QN_BAD_INPUT, "an atom's image flags are too large to replicate it");
        QN_TRY(md_atoms_add(md, atoms.data, piece.end - piece.begin));
    }
    qn_view_free(md->exec, &atoms);
    return QN_OK;
}

/* A small system may lie on one rank, so all ranks get it whole and share the copies evenly. A
 * large one is spread already, and each rank copies its own part. */
static qn_status tile(md_state *md, tiling *plan) {
    enum { SMALL_SYSTEM = 1 << 20 };
    const int64_t copies = qn_box_volume(plan->tiles), total = md->atoms.total;
    md_atom_1d own;
    void *all = NULL;
    QN_TRY(md_atoms_read_all(md, &own));
    plan->old = own.data;
    plan->old_count = own.extent[0];
    plan->mine = (qn_span){0, copies * own.extent[0]};
    if (total <= SMALL_SYSTEM && copies >= md->app->ranks) {
        int64_t bytes = own.extent[0] * (int64_t)sizeof(md_atom);
        QN_TRY(qn_comm_gather_blocks(md->comm, own.data, bytes, &all, &bytes));
        plan->old = all;
        plan->old_count = total;
        plan->mine = qn_even_share(copies * total, md->app->rank, md->app->ranks);
    }
    const qn_status status = add_copies(md, plan);
    free(all);
    qn_view_free(md->exec, &own);
    return status;
}

qn_status md_replicate_command(void *state, qn_args *args) {
    md_state *md = state;
    QN_TRY(md_require_box(md, args));
    tiling plan = {.before = md->box, .tiles = qn_box_of_size(0, 0, 0)};
    double copies = 1, hi[3];
    for (int axis = 0; axis < 3; axis++) {
        plan.tiles.hi[axis] = qn_arg_int(args, "number of copies", 1, 1000000);
        copies *= (double)plan.tiles.hi[axis];
        hi[axis] = md->box.lo[axis] + (double)plan.tiles.hi[axis] * md->box.length[axis];
    }
    qn_arg_is(args, "bbox"); /* another way to the same atoms */
    QN_TRY(qn_args_end(args));
    QN_TRY(md_require_room(md, copies * (double)md->atoms.total));
    QN_TRY(md_largest_id(md, &plan.id_step));
    QN_TRY(require_ids(copies * (double)plan.id_step));
    QN_TRY(md_set_box(md, md->types, plan.before.lo, hi));
    QN_TRY(tile(md, &plan));
    qn_print(md->app, "  %" PRId64 " atoms\n", md->atoms.total);
    return QN_OK;
}
