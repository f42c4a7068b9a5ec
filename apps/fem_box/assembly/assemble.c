/* Galerkin assembly: each element's matrix and load are added into the rows of its nodes.
 *
 * The elements are cut into tiles of eight colours, and a colour's tiles, which share no node, are
 * one workset. One thread takes a tile's elements in order, so no sum needs an atomic. A tile is a
 * block that stays in cache on the CPU, and a single element on the GPU. */
#include "assembly/assemble.h"

#include <quern/kernel.h>

#include "assembly/integrate.h"
#include "basis/basis.h"
#include "mesh/numbering.h"

typedef struct {
    fem_line_basis basis;
    int order;
    qn_f64_3d shapes;
} tabulate_shapes_args;
QN_DECLARE_KERNEL(tabulate_shapes);

QN_KERNEL_2D(tabulate_shapes, k, point, node) {
    double product[FEM_SHAPE_QUANTITIES] = {1, 1, 1, 1, 1};
    for (int axis = 0; axis < 3; axis++) {
        const int q = fem_lexicographic_step(k->order, (int)point, axis);
        const int a = fem_lexicographic_step(k->order, (int)node, axis);
        for (int quantity = FEM_SHAPE_SLOPE; quantity <= FEM_SHAPE_VALUE; quantity++)
            product[quantity] *=
                quantity == axis ? k->basis.slope.of[q][a] : k->basis.value.of[q][a];
        product[FEM_SHAPE_WEIGHT] *= k->basis.weight[q];
    }
    for (int quantity = 0; quantity < FEM_SHAPE_QUANTITIES; quantity++)
        qn_at(k->shapes, point, node, quantity) = product[quantity];
}

/* One colour's tiles. Each has `slots` places in the workset, of which the last may be unused. */
typedef struct {
    qn_box elements, tiles; /* both counted from zero */
    int64_t side[3], parity[3], slots;
    fem_numbering numbering;
} tile_set;

typedef struct {
    tile_set set;
    qn_i32_1d cells;
} list_cells_args;
QN_DECLARE_KERNEL(list_cells);

QN_KERNEL_3D(list_cells, k, tile_z, tile_y, tile_x) {
    const tile_set *set = &k->set;
    const int64_t place[3] = {tile_x, tile_y, tile_z};
    qn_box tile;
    FEM_EACH_AXIS(axis) {
        tile.lo[axis] = (2 * place[axis] + set->parity[axis]) * set->side[axis];
        tile.hi[axis] = QN_MIN(tile.lo[axis] + set->side[axis], set->elements.hi[axis]);
    }
    int64_t slot = qn_box_number(set->tiles, tile_x, tile_y, tile_z) * set->slots;
    const int64_t end = slot + set->slots;
    for (int64_t z = tile.lo[2]; z < tile.hi[2]; z++)
        for (int64_t y = tile.lo[1]; y < tile.hi[1]; y++)
            for (int64_t x = tile.lo[0]; x < tile.hi[0]; x++)
                qn_at(k->cells, slot++) =
                    (int32_t)fem_element_number(set->numbering, set->elements, x, y, z);
    while (slot < end) qn_at(k->cells, slot++) = -1;
}

typedef struct {
    int64_t slots;
    qn_const_i32_1d cells;
    qn_const_i32_2d cell_nodes, node_grid;
    qn_const_f64_2d coordinates;
    qn_const_f64_3d shapes;
    int8_t place_of[FEM_MAX_ELEMENT_NODES]; /* in the table, of each lexicographic node */
    fem_node_lattice lattice;
    fem_equation equation;
    fem_matrix_wanted wanted;
    fem_operator_form form;
    fem_sparse_matrix sparse;
    qn_f64_2d diagonals;
    qn_const_f64_1d state;
    qn_f64_1d load, diagonal;
} workset_args;

typedef workset_args assemble_hex8_args, assemble_hex27_args, assemble_searching_hex8_args,
    assemble_searching_hex27_args;
QN_DECLARE_KERNEL(assemble_hex8);
QN_DECLARE_KERNEL(assemble_hex27);
QN_DECLARE_KERNEL(assemble_searching_hex8);
QN_DECLARE_KERNEL(assemble_searching_hex27);

/* Where an element's first node is in the lattice, and the element in the workset. */
typedef struct {
    int64_t grid[3], index, cell;
    bool searches; /* for entries, in slices or in a numbered space; a constant in each kernel */
} element_site;

QN_KERNEL_INLINE int64_t node_index(int order, const workset_args *k, const element_site *site,
                                    int a) {
    return site->index + fem_lexicographic_step(order, a, 0) +
           k->lattice.line * fem_lexicographic_step(order, a, 1) +
           k->lattice.plane * fem_lexicographic_step(order, a, 2);
}

/* Where one of the element's nodes is in a vector of either kind. */
QN_KERNEL_INLINE int64_t row_of(int order, const workset_args *k, const element_site *site, int a) {
    return site->searches && k->lattice.ids.extent[0] > 0
               ? qn_at(k->cell_nodes, site->cell, k->place_of[a])
               : node_index(order, k, site, a);
}

/* Lanes from `count` on repeat the last element, so that they compute nothing harmful. */
QN_KERNEL_INLINE void gather(int order, const workset_args *k, int64_t slot, int count,
                             element_site *sites, fem_element_batch *batch) {
    const int nodes = fem_element_node_count(order);
    for (int lane = 0; lane < QN_PACK; lane++) {
        const int64_t cell = slot + QN_MIN(lane, count - 1);
        const int32_t first = qn_at(k->cell_nodes, cell, 0);
        int64_t *grid = sites[lane].grid;
        FEM_EACH_AXIS(d) grid[d] = qn_at(k->node_grid, first, d);
        sites[lane].index = fem_lattice_index(&k->lattice, grid[0], grid[1], grid[2]);
        sites[lane].cell = cell;
        FEM_EACH_FROM(a, 0, nodes) {
            const int32_t node = qn_at(k->cell_nodes, cell, k->place_of[a]);
            FEM_EACH_AXIS(d) qn_pack_lane(batch->node[a][d], lane) = qn_at(k->coordinates, node, d);
        }
    }
    batch->has_state = false;
    if (k->state.extent[0] > 0) {
        for (int lane = 0; lane < QN_PACK; lane++) {
            FEM_EACH_FROM(a, 0, nodes) {
                const double value = qn_at(k->state, row_of(order, k, &sites[lane], a));
                qn_pack_lane(batch->state[a], lane) = value;
                batch->has_state |= value != 0;
            }
        }
    }
    FEM_EACH_AXIS(d) batch->origin[d] = batch->node[0][d];
    FEM_EACH_FROM(a, 0, nodes) {
        FEM_EACH_AXIS(d) batch->node[a][d] -= batch->origin[d];
    }
}

QN_KERNEL_INLINE bool box_holds_element(int order, qn_box box, const element_site *site) {
    const int64_t *at = site->grid;
    return qn_box_contains(box, at[0], at[1], at[2]) &&
           qn_box_contains(box, at[0] + order, at[1] + order, at[2] + order);
}

QN_KERNEL_INLINE bool box_holds_node(int order, qn_box box, const element_site *site, int a) {
    return qn_box_contains(box, site->grid[0] + fem_lexicographic_step(order, a, 0),
                           site->grid[1] + fem_lexicographic_step(order, a, 1),
                           site->grid[2] + fem_lexicographic_step(order, a, 2));
}

QN_KERNEL_INLINE void drop_dirichlet_nodes(int order, const workset_args *k,
                                           const element_site *site, int lane,
                                           fem_element_batch *batch) {
    const int nodes = fem_element_node_count(order);
    for (int a = 0; a < nodes; a++) {
        if (box_holds_node(order, k->lattice.unknown, site, a)) continue;
        qn_pack_lane(batch->load[a], lane) = 0;
        for (int b = 0; b < nodes; b++)
            qn_pack_lane(batch->matrix[fem_triangle_entry(nodes, a, b)], lane) = 0;
    }
}

/* A row's columns are a box of nodes, so an entry's place follows without a search. */
QN_KERNEL_INLINE void scatter_to_csr(int order, const workset_args *k, const element_site *site,
                                     int lane, const fem_element_batch *batch) {
    const int nodes = fem_element_node_count(order);
    const bool has_all_rows = box_holds_element(order, k->lattice.rows, site);
    int64_t width[3][FEM_MAX_LINE_NODES], skipped[3][FEM_MAX_LINE_NODES];
    FEM_EACH_AXIS(d) {
        FEM_EACH_FROM(step, 0, order + 1) {
            const qn_span reach = fem_lattice_reach(&k->lattice, d, site->grid[d] + step);
            width[d][step] = reach.end - reach.begin;
            skipped[d][step] = site->grid[d] - reach.begin;
        }
    }
    FEM_EACH_FROM(a, 0, nodes) {
        if (!has_all_rows && !box_holds_node(order, k->lattice.rows, site, a)) continue;
        const int ax = fem_lexicographic_step(order, a, 0),
                  ay = fem_lexicographic_step(order, a, 1),
                  az = fem_lexicographic_step(order, a, 2);
        const int64_t line = width[0][ax], plane = line * width[1][ay];
        const int64_t first = qn_at(k->sparse.offsets, node_index(order, k, site, a)) +
                              skipped[0][ax] + line * skipped[1][ay] + plane * skipped[2][az];
        FEM_EACH_FROM(b, 0, nodes) {
            qn_at(k->sparse.values, first + fem_lexicographic_step(order, b, 0) +
                                        line * fem_lexicographic_step(order, b, 1) +
                                        plane * fem_lexicographic_step(order, b, 2)) +=
                qn_pack_lane(batch->matrix[fem_triangle_entry(nodes, a, b)], lane);
        }
    }
}

/* In slices, or in a numbered space, it takes one. */
QN_KERNEL_INLINE void scatter_by_search(int order, const workset_args *k, const element_site *site,
                                        int lane, const fem_element_batch *batch) {
    const int nodes = fem_element_node_count(order);
    const bool has_all_rows = box_holds_element(order, k->lattice.rows, site);
    int32_t rows[FEM_MAX_ELEMENT_NODES];
    int64_t entries[FEM_MAX_ELEMENT_NODES];
    FEM_EACH_FROM(a, 0, nodes) rows[a] = (int32_t)row_of(order, k, site, a);
    FEM_EACH_FROM(a, 0, nodes) {
        if (!has_all_rows && !box_holds_node(order, k->lattice.rows, site, a)) continue;
        const fem_sparse_row row = fem_sparse_row_of(&k->sparse, rows[a]);
        fem_sparse_find(&k->sparse, &row, nodes, rows, entries);
        FEM_EACH_FROM(b, 0, nodes) {
            qn_at(k->sparse.values, entries[b]) +=
                qn_pack_lane(batch->matrix[fem_triangle_entry(nodes, a, b)], lane);
        }
    }
}

QN_KERNEL_INLINE int diagonal_from_first(int order, int a) {
    return fem_diagonal_number(order, fem_lexicographic_step(order, a, 0),
                               fem_lexicographic_step(order, a, 1),
                               fem_lexicographic_step(order, a, 2));
}

QN_KERNEL_INLINE void scatter_to_diagonals(int order, const workset_args *k,
                                           const element_site *site, int lane,
                                           const fem_element_batch *batch) {
    const int nodes = fem_element_node_count(order);
    FEM_EACH_FROM(a, 0, nodes) {
        const int64_t row = node_index(order, k, site, a);
        FEM_EACH_FROM(b, a, nodes) {
            const int d = diagonal_from_first(order, b) - diagonal_from_first(order, a);
            qn_at(k->diagonals, d, row) +=
                qn_pack_lane(batch->matrix[fem_triangle_entry(nodes, a, b)], lane);
        }
    }
}

QN_KERNEL_INLINE void scatter(int order, const workset_args *k, const element_site *site, int lane,
                              fem_element_batch *batch) {
    const int nodes = fem_element_node_count(order);
    if (!box_holds_element(order, k->lattice.unknown, site))
        drop_dirichlet_nodes(order, k, site, lane, batch);
    if (k->load.extent[0] > 0) {
        FEM_EACH_FROM(a, 0, nodes) {
            qn_at(k->load, row_of(order, k, site, a)) += qn_pack_lane(batch->load[a], lane);
        }
    }
    if (k->diagonal.extent[0] > 0) {
        FEM_EACH_FROM(a, 0, nodes) {
            qn_at(k->diagonal, row_of(order, k, site, a)) +=
                qn_pack_lane(batch->matrix[fem_triangle_entry(nodes, a, a)], lane);
        }
    }
    if (k->wanted != FEM_WANT_MATRIX) return;
    if (site->searches) {
        scatter_by_search(order, k, site, lane, batch);
    } else if (k->form == FEM_FORM_CSR) {
        scatter_to_csr(order, k, site, lane, batch);
    } else {
        scatter_to_diagonals(order, k, site, lane, batch);
    }
}

QN_KERNEL_INLINE void assemble_tile(int order, bool searches, const workset_args *k, int64_t tile) {
    const int64_t end = (tile + 1) * k->slots;
    for (int64_t slot = tile * k->slots; slot < end; slot += QN_PACK) {
        int count = (int)QN_MIN(end - slot, (int64_t)QN_PACK);
        while (count > 0 && qn_at(k->cells, slot + count - 1) < 0) count--;
        if (count == 0) return;
        element_site sites[QN_PACK];
        QN_EACH_LANE(lane) sites[lane].searches = searches;
        fem_element_batch batch;
        gather(order, k, slot, count, sites, &batch);
        fem_integrate(fem_element_node_count(order), k->equation, k->wanted, k->shapes.data,
                      &batch);
        for (int lane = 0; lane < count; lane++) scatter(order, k, &sites[lane], lane, &batch);
    }
}

QN_KERNEL(assemble_hex8, k, tile) {
    assemble_tile(1, false, k, tile);
}

QN_KERNEL(assemble_hex27, k, tile) {
    assemble_tile(2, false, k, tile);
}

QN_KERNEL(assemble_searching_hex8, k, tile) {
    assemble_tile(1, true, k, tile);
}

QN_KERNEL(assemble_searching_hex27, k, tile) {
    assemble_tile(2, true, k, tile);
}

#if QN_PASS_HOST

enum { COLOURS = 8, TABLE = QN_DEVICE | QN_LAYOUT_NATIVE | QN_UNINITIALIZED };

static tile_set tiles_of_colour(const fem_node_space *space, int colour) {
    const int64_t largest[FEM_MAX_ORDER][3] = {{256, 8, 8}, {32, 2, 2}};
    tile_set set = {.slots = 1, .numbering = space->layout.spec.numbering};
    for (int axis = 0; axis < 3; axis++) {
        const int64_t count = qn_box_length(space->layout.elements, axis);
        const int64_t limit =
            qn_exec_is_host(space->exec) ? largest[space->lattice.order - 1][axis] : 1;
        set.elements.hi[axis] = count;
        set.side[axis] = count > 0 ? qn_ceil_div(count, qn_ceil_div(count, limit)) : 1;
        set.parity[axis] = colour >> axis & 1;
        set.tiles.hi[axis] = (qn_ceil_div(count, set.side[axis]) + 1 - set.parity[axis]) / 2;
        set.slots *= set.side[axis];
    }
    return set;
}

static workset_args describe(const fem_box_fixture *fixture, const fem_assembly_job *job) {
    const fem_operator *op = job->op;
    const bool has_matrix =
        job->matrix && (fem_form_is_sparse(op->form) || op->form == FEM_FORM_DIAGONALS);
    workset_args args = {.node_grid = fixture->node_grid.ro,
                         .coordinates = fixture->coordinates.ro,
                         .lattice = op->space->lattice,
                         .equation = op->equation,
                         .wanted =
                             job->diagonal.extent[0] > 0 ? FEM_WANT_DIAGONAL : FEM_WANT_NO_MATRIX,
                         .form = op->form,
                         .sparse = op->sparse,
                         .diagonals = op->diagonals,
                         .state = job->state,
                         .load = job->load,
                         .diagonal = job->diagonal};
    if (has_matrix) args.wanted = FEM_WANT_MATRIX;
    for (int place = 0; place < fem_element_node_count(args.lattice.order); place++)
        args.place_of[fem_element_lexicographic(args.lattice.order, place)] = (int8_t)place;
    return args;
}

typedef struct {
    qn_f64_3d shapes;
    qn_i32_1d cells;
    qn_i32_2d cell_nodes;
} workset_buffers;

static qn_status launch_workset(const fem_node_space *space, qn_shape tiles,
                                const workset_args *args) {
    qn_exec *exec = space->exec;
    const bool linear = space->lattice.order == 1;
    if (space->fixture || args->form == FEM_FORM_SLICED)
        return linear ? qn_launch_with(exec, assemble_searching_hex8, tiles, *args)
                      : qn_launch_with(exec, assemble_searching_hex27, tiles, *args);
    return linear ? qn_launch_with(exec, assemble_hex8, tiles, *args)
                  : qn_launch_with(exec, assemble_hex27, tiles, *args);
}

static qn_status assemble_worksets(const fem_box_fixture *fixture, const fem_assembly_job *job,
                                   workset_buffers *buffers) {
    const fem_node_space *space = job->op->space;
    qn_exec *exec = space->exec;
    const int order = space->lattice.order, nodes = fem_element_node_count(order);
    const tile_set largest = tiles_of_colour(space, 0);
    const int64_t capacity = qn_box_volume(largest.tiles) * largest.slots;
    QN_TRY(qn_view_create(exec, &buffers->cells, "workset cells", TABLE, capacity));
    QN_TRY(qn_view_create(exec, &buffers->cell_nodes, "workset nodes", TABLE, capacity, nodes));
    QN_TRY(qn_view_create(exec, &buffers->shapes, "shape functions", QN_DEVICE | QN_UNINITIALIZED,
                          nodes, nodes, FEM_SHAPE_QUANTITIES));
    QN_TRY(qn_launch(exec, tabulate_shapes, qn_range_2d(nodes, nodes),
                     .basis = fem_basis_of_order(order), .order = order,
                     .shapes = buffers->shapes));

    workset_args args = describe(fixture, job);
    args.shapes = buffers->shapes.ro;
    args.cell_nodes = buffers->cell_nodes.ro;
    args.slots = largest.slots;
    for (int colour = 0; colour < COLOURS; colour++) {
        const tile_set set = tiles_of_colour(space, colour);
        const int64_t tiles = qn_box_volume(set.tiles);
        if (tiles == 0) continue;
        const qn_i32_1d cells = qn_view_range(buffers->cells, 0, tiles * set.slots);
        QN_TRY(qn_launch(exec, list_cells, fem_box_shape(set.tiles), .set = set, .cells = cells));
        QN_TRY(fem_fixture_gather(exec, fixture, cells.ro, buffers->cell_nodes));
        args.cells = cells.ro;
        QN_TRY(launch_workset(space, qn_uneven(qn_range(0, tiles)), &args));
    }
    return QN_OK;
}

qn_status fem_assemble(const fem_box_fixture *fixture, const fem_assembly_job *job) {
    const fem_node_space *space = job->op->space;
    workset_buffers buffers = {0};
    const qn_status status = assemble_worksets(fixture, job, &buffers);
    qn_view_free(space->exec, &buffers.shapes);
    qn_view_free(space->exec, &buffers.cells);
    qn_view_free(space->exec, &buffers.cell_nodes);
    QN_TRY(status);
    if (job->load.extent[0] > 0) QN_TRY(fem_space_complete(space, job->load));
    if (job->diagonal.extent[0] > 0) QN_TRY(fem_space_complete(space, job->diagonal));
    return QN_OK;
}

#endif
