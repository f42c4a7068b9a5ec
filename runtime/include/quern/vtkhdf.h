/* Meshes and grids in the VTKHDF format, which VTK and ParaView open. A file holds one of either
 * in group /VTKHDF, or several meshes as blocks. Each is a single piece, so its layout does not
 * depend on the rank count. Every function is a write in the sense of file.h, and takes host arrays
 * in C's order: the `data` of a host mirror of a whole QN_LAYOUT_RIGHT or QN_LAYOUT_NATIVE view is
 * one. */
#ifndef QUERN_VTKHDF_H
#define QUERN_VTKHDF_H

#include <quern/boxes.h>
#include <quern/items.h>

QN_BEGIN_C

/* A field of a mesh is written by qn_file_write_rows, as in QN_VTK_POINT_DATA "temperature". */
#define QN_VTK_POINT_DATA "/VTKHDF/PointData/"
#define QN_VTK_CELL_DATA "/VTKHDF/CellData/"

/* VTK's own numbers. */
typedef enum {
    QN_VTK_LINE = 3,
    QN_VTK_TRIANGLE = 5,
    QN_VTK_QUAD = 9,
    QN_VTK_HEX8 = 12,
    QN_VTK_HEX27 = 29,
    QN_VTK_LAGRANGE_HEX = 72 /* of any order, with equally spaced nodes; for items only */
} qn_vtk_cell_type;

/* This rank's part of a mesh. Each point and each cell is given by one rank only. */
typedef struct {
    int64_t points;
    const qn_id_order *point_order; /* NULL for rank order */
    const double *coordinates;      /* [points, 3] */

    qn_vtk_cell_type cell_type;
    int64_t cells;
    const qn_id_order *cell_order; /* NULL for rank order */
    const int64_t *connectivity;   /* [cells, 8 or 27] in VTK's node order: places of points in the
                                      whole order, which are their ids if those count from 0 */
} qn_vtk_mesh;

qn_status qn_vtkhdf_write_mesh(qn_file *file, const qn_vtk_mesh *mesh);

/* The same for a mesh that has no copy in host memory. A point's id is followed by its three
 * coordinates, and a cell's by its int64_t nodes and nothing else. Fields of the points are
 * written by qn_file_write_items. */
qn_status qn_vtkhdf_write_items(qn_file *file, const qn_items *points, qn_vtk_cell_type cell_type,
                                const qn_items *cells);

/* Block number `index`, from 0 and in that order, of a multi-block file: the group /VTKHDF/`name`,
 * whose fields go to CellData in it. Its cells share no points: a cell's id is followed by the
 * three coordinates of each of its nodes, and nothing else. */
qn_status qn_vtkhdf_write_block(qn_file *file, int index, const char *name,
                                qn_vtk_cell_type cell_type, const qn_items *cells);

/* A grid of equal cells. */
typedef struct {
    int64_t cells[3];
    double origin[3], spacing[3];
} qn_vtk_image;

qn_status qn_vtkhdf_write_image(qn_file *file, const qn_vtk_image *image);

/* A field of the image: each rank gives the cells of its box, with x fastest and a cell's
 * components together. */
qn_status qn_vtkhdf_write_image_field(qn_file *file, const qn_vtk_image *image, const char *name,
                                      qn_type type, int components, qn_box mine,
                                      const void *values);

QN_END_C

#endif
