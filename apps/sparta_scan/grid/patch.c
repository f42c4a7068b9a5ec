/* Finding patches. */
#include "grid/domain.h"

/* A coordinate in cells. One that is a cell's face but for rounding becomes exactly that. */
static double place_in_grid(const sp_cell_grid *grid, int axis, double x) {
    const double place =
        fmin(fmax((x - grid->lo[axis]) * grid->per_length[axis], 0), grid->cells[axis]);
    return fabs(place - round(place)) < 1e-6 ? round(place) : place;
}

bool sp_find_patch(const sp_grid_domain *domain, const qn_region *within, int face,
                   sp_source_patch *patch) {
    const sp_cell_grid *grid = &domain->grid;
    patch->face = face;
    for (int axis = 0; axis < 3; axis++) {
        const double lo = within ? within->lo[axis] : -INFINITY;
        const double hi = within ? within->hi[axis] : INFINITY;
        double from = place_in_grid(grid, axis, lo), to = place_in_grid(grid, axis, hi);
        if (axis == grid->dimension) {
            if (lo > 0 || hi < 0) return false;
            from = 0;
            to = 1;
        } else if (face != SP_NO_FACE && axis == face / 2) {
            const double x = face % 2 ? grid->hi[axis] : grid->lo[axis];
            if (lo > x || hi < x) return false;
            from = face % 2 ? grid->cells[axis] - 1 : 0;
            to = from + 1;
        }
        if (from >= to) return false;
        patch->from[axis] = from;
        patch->to[axis] = to;
        patch->cells.lo[axis] = (int64_t)floor(from);
        patch->cells.hi[axis] = (int64_t)ceil(to);
    }
    patch->mine = qn_box_intersection(patch->cells, domain->partition.mine);
    return true;
}

double sp_patch_local_weight(const sp_source_patch *patch) {
    double weight = 1;
    for (int axis = 0; axis < 3; axis++) {
        weight *= fmax(fmin(patch->to[axis], (double)patch->mine.hi[axis]) -
                           fmax(patch->from[axis], (double)patch->mine.lo[axis]),
                       0);
    }
    return weight;
}
