#include "system/lattice.h"

#include "system/matrix.h"

void md_lattice_to_box(const md_lattice *lattice, const double from[3], double to[3]) {
    double unrotated[3];
    md_multiply(lattice->cell, from, unrotated);
    for (int axis = 0; axis < 3; axis++) unrotated[axis] *= lattice->scale;
    md_multiply(lattice->rotation, unrotated, to);
    for (int axis = 0; axis < 3; axis++) to[axis] += lattice->spacing[axis] * lattice->origin[axis];
}

void md_box_to_lattice(const md_lattice *lattice, const double from[3], double to[3]) {
    double moved[3], unrotated[3];
    for (int axis = 0; axis < 3; axis++)
        moved[axis] =
            (from[axis] - lattice->spacing[axis] * lattice->origin[axis]) / lattice->scale;
    md_solve(lattice->rotation, moved, unrotated);
    md_solve(lattice->cell, unrotated, to);
}

void md_map_block(const md_lattice *lattice,
                  void (*map)(const md_lattice *, const double[3], double[3]), double lo[3],
                  double hi[3]) {
    const double bound[2][3] = {{lo[0], lo[1], lo[2]}, {hi[0], hi[1], hi[2]}};
    for (int n = 0; n < 8; n++) {
        const double corner[3] = {bound[n & 1][0], bound[n >> 1 & 1][1], bound[n >> 2][2]};
        double mapped[3];
        map(lattice, corner, mapped);
        for (int axis = 0; axis < 3; axis++) {
            lo[axis] = n == 0 ? mapped[axis] : fmin(lo[axis], mapped[axis]);
            hi[axis] = n == 0 ? mapped[axis] : fmax(hi[axis], mapped[axis]);
        }
    }
}
