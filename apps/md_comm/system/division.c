#include "system/division.h"

#include <stdlib.h>
#include <string.h>

#include <quern/route.h>

#include "system/system.h"

enum { MOST_PLANES = 1 << 30 };

static qn_box whole_of(const md_box *box) {
    return qn_box_of_size(box->planes[0], box->planes[1], box->planes[2]);
}

/* ---- Bricks ---- */

static void take_brick(md_box *box, int rank) {
    md_division *division = &box->division;
    for (int axis = 2; axis >= 0; rank /= division->grid[axis--]) {
        box->mine.lo[axis] = division->brick_planes[axis][rank % division->grid[axis]];
        box->mine.hi[axis] = division->brick_planes[axis][rank % division->grid[axis] + 1];
    }
    division->bisected = false;
    qn_pruned_free(&division->known);
}

void md_place_cuts(md_box *box, int rank, int axis, const double *fractions) {
    const int bricks = box->division.grid[axis], planes = box->planes[axis];
    int64_t *cuts = box->division.brick_planes[axis];
    for (int n = 1; n < bricks; n++)
        cuts[n] = fractions ? llround(fractions[n - 1] * planes) : (int64_t)(planes / bricks) * n;
    cuts[bricks] = planes;
    take_brick(box, rank);
}

static void make_even_bricks(md_box *box, int rank) {
    for (int axis = 0; axis < 3; axis++) md_place_cuts(box, rank, axis, NULL);
}

void md_return_to_bricks(md_box *box, int rank) {
    if (box->division.bisected) make_even_bricks(box, rank);
}

qn_status md_divide_box(md_system *sys) {
    md_box *box = &sys->box;
    md_division_free(&box->division);
    int *grid = box->division.grid;
    for (int axis = 0; axis < 3; axis++)
        grid[axis] = axis < box->dimension ? sys->processors[axis] : 1;
    QN_TRY(qn_brick_grid(sys->app->ranks, box->length, grid));
    for (int axis = 0; axis < 3; axis++) {
        box->planes[axis] = axis < box->dimension ? MOST_PLANES / grid[axis] * grid[axis] : 1;
        QN_TRY(qn_calloc("the bricks", grid[axis] + 1, sizeof(int64_t),
                         &box->division.brick_planes[axis]));
    }
    make_even_bricks(box, sys->app->rank);
    return QN_OK;
}

void md_division_free(md_division *division) {
    for (int axis = 0; axis < 3; axis++) free(division->brick_planes[axis]);
    qn_pruned_free(&division->known);
    *division = (md_division){0};
}

/* How many of some rising numbers, `stride` apart, are below a plane. */
static int64_t count_below(const int64_t *planes, int64_t stride, int64_t count, int64_t plane) {
    int64_t low = 0;
    for (int64_t high = count; low < high;) {
        const int64_t middle = (low + high) / 2;
        if (planes[middle * stride] < plane)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int md_brick_with(const md_box *box, const int64_t cell[3]) {
    const md_division *division = &box->division;
    int brick[3];
    for (int axis = 0; axis < 3; axis++)
        brick[axis] = (int)count_below(division->brick_planes[axis] + 1, 1,
                                       division->grid[axis] - 1, cell[axis] + 1);
    return qn_brick_rank(division->grid, brick[0], brick[1], brick[2]);
}

/* ---- Shifting the bricks' cuts ---- */

enum { SECTIONS = 16 }; /* into which an iteration divides the planes among which a cut lies */

enum { PLANE, WEIGHT, PAIR };

static int compare_first(const void *a, const void *b) {
    const int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;
    return (x > y) - (x < y);
}

/* Rows of a plane and the weight before that row, in rising order, and a last row for the total. */
static void accumulate(qn_points atoms, int axis, int64_t (*rows)[PAIR]) {
    for (int64_t n = 0; n < atoms.count; n++) {
        rows[n][PLANE] = atoms.of[n].cell[axis];
        rows[n][WEIGHT] = atoms.of[n].weight;
    }
    qsort(rows, (size_t)atoms.count, sizeof *rows, compare_first);
    for (int64_t n = 0, before = 0; n <= atoms.count; n++) {
        const int64_t weight = rows[n][WEIGHT];
        rows[n][WEIGHT] = before;
        before += weight;
    }
}

/* `cuts` has the lower ends of windows of `width` planes. Each moves to the section that holds its
 * share of the weight, or in the last iteration to the nearer end of that. */
static void refine_cuts(qn_comm *comm, const int64_t (*rows)[PAIR], int64_t count, int bricks,
                        int64_t width, bool last, int64_t *cuts, int64_t (*below)[SECTIONS + 1]) {
    const int64_t step = qn_ceil_div(width, SECTIONS);
    memset(below, 0, (size_t)bricks * sizeof *below);
    below[0][0] = rows[count][WEIGHT];
    for (int cut = 1; cut < bricks; cut++)
        for (int n = 0; n <= SECTIONS; n++)
            below[cut][n] = rows[count_below(rows[0], PAIR, count, cuts[cut] + n * step)][WEIGHT];
    qn_comm_reduce(comm, QN_OP_SUM, QN_I64, below, (int64_t)bricks * (SECTIONS + 1));
    for (int cut = 1; cut < bricks; cut++) {
        const double share = (double)below[0][0] * cut / bricks;
        int n = 0;
        while (n + 1 < SECTIONS && (double)below[cut][n + 1] < share) n++;
        n += last && (double)below[cut][n + 1] - share < share - (double)below[cut][n];
        cuts[cut] = QN_MIN(cuts[cut] + n * step, cuts[bricks]);
    }
}

qn_status md_shift_cuts(md_system *sys, int axis, qn_points atoms, int most, int *iterations) {
    md_box *box = &sys->box;
    const int bricks = box->division.grid[axis];
    if (bricks == 1) return QN_OK;
    int64_t(*rows)[PAIR], (*below)[SECTIONS + 1] = NULL, *cuts = box->division.brick_planes[axis];
    QN_TRY(qn_calloc("the atoms' planes", atoms.count + 1, sizeof *rows, &rows));
    const qn_status status = qn_calloc("the slabs' weights", bricks, sizeof *below, &below);
    if (status == QN_OK) {
        accumulate(atoms, axis, rows);
        memset(cuts, 0, (size_t)bricks * sizeof *cuts);
        for (int64_t width = MOST_PLANES; width > 1 && most-- > 0; ++*iterations) {
            refine_cuts(sys->comm, (const int64_t(*)[PAIR])rows, atoms.count, bricks, width,
                        most == 0 || width <= SECTIONS, cuts, below);
            width = qn_ceil_div(width, SECTIONS);
        }
        take_brick(box, sys->app->rank);
    }
    free(rows);
    free(below);
    return status;
}

/* ---- Tiles, and what serves both ---- */

qn_status md_bisect_box(md_system *sys, qn_points atoms) {
    md_box *box = &sys->box;
    double spacing[3] = {0};
    for (int axis = 0; axis < box->dimension; axis++)
        spacing[axis] = box->length[axis] / box->planes[axis];
    qn_pruned_free(&box->division.known);
    QN_TRY(qn_pruned_points(sys->comm, whole_of(box), spacing, atoms, &box->division.known));
    box->division.bisected = true;
    box->mine = box->division.known.mine;
    return QN_OK;
}

qn_status md_learn_cuts(md_system *sys, const int64_t reach[3], bool *changed) {
    md_division *division = &sys->box.division;
    const int64_t *known = division->known.reach;
    int64_t wanted[3];
    *changed = false;
    for (int axis = 0; axis < 3; axis++) {
        *changed |= known[axis] < reach[axis] || known[axis] > 2 * reach[axis];
        wanted[axis] = reach[axis] + (md_box_shrinks(sys) ? reach[axis] / 8 : 0);
    }
    if (!*changed) return QN_OK;
    if (division->bisected)
        return qn_pruned_revisit(sys->comm, wanted, (qn_points){0}, &division->known);
    qn_pruned_free(&division->known);
    return qn_pruned_bricks(division->grid, (const int64_t *const *)division->brick_planes,
                            sys->app->rank, wanted, &division->known);
}

qn_point md_point_at(const md_box *box, const double x[3]) {
    double wrapped[3] = {x[0], x[1], x[2]};
    md_remap(box, wrapped, (int32_t[3]){0});
    qn_point point = {0};
    for (int axis = 0; axis < 3; axis++)
        point.cell[axis] = md_plane_below(box, axis, wrapped[axis]);
    return point;
}

typedef struct {
    int64_t owner, weight;
} load;

static qn_span address_of(QN_UNUSED const void *context, const void *item) {
    const int64_t owner = ((const load *)item)->owner;
    return (qn_span){owner, owner + 1};
}

/* Makes one load for each owner. Atoms that follow each other mostly have the same. */
static int64_t sum_by_owner(const md_box *box, qn_points atoms, load *loads) {
    const md_division *division = &box->division;
    int64_t runs = 0, count = 0;
    for (int64_t n = 0; n < atoms.count; n++) {
        const int owner = division->bisected ? qn_pruned_owner(&division->known, atoms.of[n].cell)
                                             : md_brick_with(box, atoms.of[n].cell);
        if (runs == 0 || loads[runs - 1].owner != owner) loads[runs++].owner = owner;
        loads[runs - 1].weight += atoms.of[n].weight;
    }
    qsort(loads, (size_t)runs, sizeof *loads, compare_first);
    for (int64_t n = 0; n < runs; n++) {
        if (count > 0 && loads[count - 1].owner == loads[n].owner)
            loads[count - 1].weight += loads[n].weight;
        else
            loads[count++] = loads[n];
    }
    return count;
}

qn_status md_weigh_subdomain(md_system *sys, qn_points atoms, int64_t *weight) {
    md_division *division = &sys->box.division;
    if (division->bisected)
        QN_TRY(qn_pruned_revisit(sys->comm, (const int64_t[3]){0}, atoms, &division->known));
    qn_parcels loads = {.item_bytes = sizeof(load)};
    QN_TRY(qn_calloc("the ranks' loads", atoms.count + 1, sizeof(load), &loads.items));
    loads.count = sum_by_owner(&sys->box, atoms, loads.items);
    const qn_status status = qn_comm_route(sys->comm, &loads, address_of, NULL);
    *weight = 0;
    for (int64_t n = 0; status == QN_OK && n < loads.count; n++)
        *weight += ((const load *)loads.items)[n].weight;
    free(loads.items);
    return status;
}
