/* Laying the cells over a rank's atoms, from a sample of their positions, so that their number
 * follows the atoms and not the volume. */
#include "system/atoms.h"
#include "system/cells.h"

typedef struct {
    qn_const_f64_2d x;
    int64_t slots;
    qn_f64_2d samples; /* (axis, sample) */
} md_take_samples_args;
QN_DECLARE_KERNEL(md_take_samples);

/* One from each of as many runs of slots, at a scattered place in it, since a crystal has periods.
 */
QN_KERNEL(md_take_samples, k, n) {
    const qn_span run = qn_even_share(k->slots, n, k->samples.extent[1]);
    const int64_t i = run.begin + ((uint32_t)n * 2654435761U >> 8) % (run.end - run.begin);
    for (int axis = 0; axis < 3; axis++) qn_at(k->samples, axis, n) = qn_at(k->x, i, axis);
}

#if QN_PASS_HOST
#include <stdlib.h>
#include <string.h>

#include "system/system.h"

enum { REACH_LIMIT = 4, LEAST_CELL_BUDGET = 1 << 14, CELLS_AN_ATOM = 4 };
enum { MOST_SAMPLES = 2048, PROBES = 15, NEAREST = 8 };

/* Lists are rebuilt about when an atom has moved half the skin, so in this many exchanges the atoms
 * stay within the even cells that are laid PADDING ranges beyond them. */
enum { EXCHANGES_TO_WATCH = 16, PADDING = 1 };

/* A gas whose cells are this many times wider than lists need could condense into a few of them. */
enum { THIN = 3 };

typedef struct {
    double *along[3];
    int count;
} sample;

static int compare_reals(const void *a, const void *b) {
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* Holes, and atoms that are not finite, are left out. */
static qn_status take_sample(const md_system *sys, md_cells *cells, sample *s) {
    if (!cells->samples.data)
        QN_TRY(qn_view_create(sys->exec, &cells->samples, "sampled positions", QN_PINNED, 3,
                              MOST_SAMPLES));
    qn_f64_2d samples = cells->samples;
    samples.extent[1] = QN_MIN(sys->set.count, MOST_SAMPLES);
    QN_TRY(qn_launch(sys->exec, md_take_samples, samples.extent[1], .x = sys->atoms.x.ro,
                     .slots = sys->set.count, .samples = samples));
    QN_TRY(qn_fence(sys->exec));
    *s = (sample){0};
    for (int axis = 0; axis < 3; axis++) s->along[axis] = samples.data + axis * samples.stride[0];
    for (int n = 0; n < samples.extent[1]; n++) {
        bool real = true;
        for (int axis = 0; axis < 3; axis++) {
            real &= fabs(s->along[axis][n]) < MD_UNBOUNDED;
            s->along[axis][s->count] = s->along[axis][n];
        }
        s->count += real;
    }
    return QN_OK;
}

/* The square of the distance from a sample to the NEAREST-th of the others. */
static double crowd_radius2(const sample *s, int probe) {
    double nearest[NEAREST + 1];
    for (int n = 0; n <= NEAREST; n++) nearest[n] = INFINITY;
    for (int other = 0; other < s->count; other++) {
        double r2 = 0;
        for (int axis = 0; axis < 3; axis++) {
            const double d = s->along[axis][other] - s->along[axis][probe];
            r2 += d * d;
        }
        if (r2 >= nearest[NEAREST]) continue;
        int n = NEAREST;
        for (; n > 0 && nearest[n - 1] > r2; n--) nearest[n] = nearest[n - 1];
        nearest[n] = r2;
    }
    return nearest[NEAREST];
}

/* Around the median atom; 0 if there are too few to tell. */
static double sampled_density(const md_system *sys, const sample *s, double range) {
    if (s->count <= NEAREST) return 0;
    double radius2[PROBES];
    for (int n = 0; n < PROBES; n++)
        radius2[n] = crowd_radius2(s, s->count * (2 * n + 1) / (2 * PROBES));
    qsort(radius2, PROBES, sizeof *radius2, compare_reals);
    const double radius = fmax(sqrt(radius2[PROBES / 2]), 1e-3 * range);
    return NEAREST * ((double)sys->nlocal / s->count) / md_ball_volume(&sys->box, radius);
}

/* So many lie on each side of the subdomain, and together they are at least a range wide. */
static int layers_of(const md_grid *grid, int axis) {
    return axis == 2 ? MD_CELLS_IN_RANGE : grid->reach;
}

static double cell_count(const double size[3]) {
    return size[0] * size[1] * (size[2] + 1);
}

/* Even cells over the subdomain, for which lists need `range` along x and y. In two dimensions a
 * column is one cell. */
static void lay_evenly(md_cells *cells, int dimension, double range, double size[3]) {
    md_grid *grid = &cells->grid;
    for (int axis = 0; axis < 3; axis++) {
        const int layers = layers_of(grid, axis);
        const double width = range / layers;
        grid->width[axis] = width;
        grid->per_width[axis] = 1 / width;
        grid->origin[axis] = cells->lo[axis] - layers * width;
        const double inner = fmax(ceil((cells->hi[axis] - cells->lo[axis]) / width), 1);
        size[axis] = axis < dimension ? inner + 2 * layers : 1;
    }
}

/* Walks along an axis of sorted samples. A slab of even cells goes where `crowd` samples lie in it
 * or within the padding, and else one wide cell. Unless `edges` is NULL it gets their lower edges,
 * and the grid the longest stretch of even ones. The result is the number of places. */
static int walk_axis(md_cells *cells, const sample *s, int axis, int crowd, double *edges) {
    md_grid *grid = &cells->grid;
    const int layers = layers_of(grid, axis);
    const double width = grid->width[axis], slab = layers * width, padding = PADDING * slab;
    const double *at = s->along[axis], lo = cells->lo[axis], hi = cells->hi[axis];
    double start = lo - slab; /* of the present stretch of even places */
    int places = 0, first = 0, longest = 0, passed = 0;
    for (bool beyond = false; !beyond;) {
        const double edge = start + (places - first) * width;
        beyond = places > layers && edge >= hi;
        while (passed < s->count && at[passed] < edge - padding) passed++;
        const double next =
            passed + crowd <= s->count ? fmin(at[passed + crowd - 1] - padding, hi) : hi;
        const bool wide = places > 0 && next > edge + slab;
        for (int n = 0; n < (wide ? 1 : layers); n++, places++)
            if (edges) edges[places] = start + (places - first) * width;
        if (wide) start = next, first = places;
        if (!edges || places - first <= longest) continue;
        longest = places - first;
        grid->even_from[axis] = first, grid->even_to[axis] = places;
        grid->origin[axis] = start - first * width;
    }
    return places;
}

/* Finds how many samples must come together to get even cells, within the budget. */
static int choose_crowd(md_cells *cells, int dimension, const sample *s, double budget,
                        double size[3]) {
    for (int axis = 0; axis < dimension; axis++)
        qsort(s->along[axis], (size_t)s->count, sizeof(double), compare_reals);
    for (int crowd = 1 + s->count / 1024;; crowd += 1 + crowd / 2) {
        for (int axis = 0; axis < dimension; axis++)
            size[axis] = walk_axis(cells, s, axis, crowd, NULL);
        if (cell_count(size) <= budget || crowd > s->count) return crowd;
    }
}

/* Places that are to spare go on at the upper end. */
static qn_status widen_cells(const md_system *sys, md_cells *cells, const sample *s, int crowd) {
    md_grid *grid = &cells->grid;
    const int longest = QN_MAX(QN_MAX(grid->size[0], grid->size[1]), grid->size[2]) + 1;
    if (cells->edges.extent[1] < longest) {
        qn_view_free(sys->exec, &cells->edges);
        QN_TRY(qn_view_create(sys->exec, &cells->edges, "cells' edges", QN_DEVICE, 3, longest));
    }
    qn_f64_2d edges;
    QN_TRY(qn_view_create(sys->exec, &edges, "cells' edges", QN_HOST, 3, cells->edges.extent[1]));
    for (int axis = 0; axis < sys->box.dimension; axis++) {
        double *row = &qn_at(edges, axis, 0);
        for (int place = walk_axis(cells, s, axis, crowd, row); place <= grid->size[axis]; place++)
            row[place] = row[place - 1] + grid->width[axis];
    }
    const qn_status status = qn_view_copy(sys->exec, cells->edges, edges);
    qn_view_free(sys->exec, &edges);
    grid->edges = cells->edges.ro;
    return status;
}

/* Keeps the sizes that the grid has if they are enough and not far too many, and else leaves room
 * to grow. Says whether it has changed any. */
static bool adjust_sizes(md_grid *grid, const double size[3], bool exact) {
    bool changed = exact;
    for (int axis = 0; axis < 3; axis++) {
        const int needed = (int)size[axis], spare = exact || needed == 1 ? 0 : needed / 16;
        if (!exact && grid->size[axis] >= needed && grid->size[axis] <= needed + needed / 4)
            continue;
        grid->size[axis] = needed + spare;
        changed = true;
    }
    return changed;
}

/* Sets the density, and gives the share of the subdomain that the atoms fill. A subdomain that is
 * thinner than the range counts as that thick. The mean is exact for an even system, but too high
 * before the first exchange, on a rank that has others' atoms. */
static double find_density(const md_system *sys, md_cells *cells, const sample *s) {
    const md_box *box = &sys->box;
    double mean = (double)QN_MAX(sys->nlocal, 1);
    for (int axis = 0; axis < 3; axis++) {
        cells->lo[axis] = md_plane_at(box, axis, box->mine.lo[axis]);
        cells->hi[axis] = md_plane_at(box, axis, box->mine.hi[axis]);
        if (axis < box->dimension)
            mean /= fmax(cells->hi[axis] - cells->lo[axis], cells->grid.range);
    }
    const double sampled = sampled_density(sys, s, cells->grid.range);
    cells->density = sampled > 2 * mean || (sampled > 0 && sampled < mean / 4) ? sampled : mean;
    return fmin(mean / cells->density, 1);
}

static qn_status lay_out(const md_system *sys, md_cells *cells, bool exact, bool *reshaped) {
    md_grid *grid = &cells->grid;
    const int dimension = sys->box.dimension;
    sample s;
    QN_TRY(take_sample(sys, cells, &s));
    const double filled = find_density(sys, cells, &s);
    cells->atoms = sys->nlocal;
    cells->age = 0;

    /* The atoms that a kernel takes together should fill a cube. */
    const double side = pow(cells->group / cells->density, 1.0 / dimension);
    const double reach = fmin(fmax(grid->range / side, 1), REACH_LIMIT);
    exact |= fabs(reach - grid->reach) > 0.75;
    if (exact) grid->reach = (int)round(reach);

    /* A thin gas gets wider cells throughout. */
    const double budget =
        fmin(LEAST_CELL_BUDGET + CELLS_AN_ATOM * (double)sys->nlocal, INT32_MAX / 8.0);
    const bool compact =
        dimension == 2 || cells->cluster > 1; /* so no column is thinner than that */
    double size[3], range = compact ? fmax(grid->range, side) : grid->range;
    range = fmax(range, 1e-14 * md_box_extent(&sys->box)); /* a wrapped box may have grown far */
    for (;; range *= 1.25) {
        lay_evenly(cells, dimension, range, size);
        if (cell_count(size) * filled <= budget) break;
    }

    const bool widened = cell_count(size) > budget;
    const int crowd = widened ? choose_crowd(cells, dimension, &s, 2 * budget, size) : 0;
    cells->watched = widened || range > THIN * grid->range;
    *reshaped = adjust_sizes(grid, size, exact);
    grid->edges = (qn_const_f64_2d){0};
    return widened ? widen_cells(sys, cells, &s, crowd) : QN_OK;
}

qn_status md_plan_cells(const md_system *sys, md_cells *cells, double range, int cluster,
                        int group) {
    cells->grid.range = (range + 1e-14 * md_box_extent(&sys->box)) * (1 + 1e-9);
    cells->cluster = cluster;
    cells->group = group;
    return lay_out(sys, cells, true, &(bool){0});
}

qn_status md_follow_atoms(const md_system *sys, md_cells *cells, bool anew, bool *reshaped) {
    const md_box *box = &sys->box;
    const int64_t few = 64;
    bool due = anew || (++cells->age >= EXCHANGES_TO_WATCH && cells->watched) ||
               sys->nlocal > 2 * cells->atoms + few || 2 * sys->nlocal + few < cells->atoms;
    for (int axis = 0; axis < box->dimension; axis++) {
        const double lo = md_plane_at(box, axis, box->mine.lo[axis]);
        const double hi = md_plane_at(box, axis, box->mine.hi[axis]);
        const double moved = fmax(fabs(lo - cells->lo[axis]), fabs(hi - cells->hi[axis]));
        due |= !cells->watched && moved > cells->grid.range / 4;
        due |= moved > (hi - lo) / 8 + cells->grid.range;
    }
    *reshaped = false;
    return due ? lay_out(sys, cells, anew, reshaped) : QN_OK;
}

double md_atoms_in_columns(const md_cells *cells, int side) {
    const md_grid *grid = &cells->grid;
    const bool flat = grid->size[2] == 1;
    double atoms = cells->density;
    for (int axis = 0; axis < (flat ? 2 : 3); axis++) {
        const int places = axis < 2 ? side : grid->size[2] - 2 * MD_CELLS_IN_RANGE;
        atoms *=
            fmin(places * grid->width[axis], fmax(cells->hi[axis] - cells->lo[axis], grid->range));
    }
    return fmin(atoms, (double)cells->atoms);
}
#endif
