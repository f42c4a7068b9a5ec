/* Lattices. Sites are found with LAMMPS's operations in LAMMPS's order, and with no fused
 * multiply-add, because `velocity ... loop geom` hashes their bits. All local. */
#ifndef MD_LATTICE_H
#define MD_LATTICE_H

#include "system/common.h"

#define MD_LATTICE_NAMES "none|sc|bcc|fcc|hcp|diamond|sq|sq2|hex|custom"

enum { MD_BASIS_LIMIT = 256 };

typedef struct {
    int sites; /* in a cell; 0 for `lattice none` */
    double basis[MD_BASIS_LIMIT][3];
    double cell[9];     /* its columns are the cell's edges */
    double rotation[9]; /* its rows are the lattice directions along x, y and z */
    double scale, origin[3];
    double spacing[3]; /* what `units lattice` multiplies by */
} md_lattice;

/* From coordinates in cells to those of the box, and back. */
void md_lattice_to_box(const md_lattice *lattice, const double from[3], double to[3]);
void md_box_to_lattice(const md_lattice *lattice, const double from[3], double to[3]);

/* The bounds of a block's eight corners, after one of those two. */
void md_map_block(const md_lattice *lattice,
                  void (*map)(const md_lattice *, const double[3], double[3]), double lo[3],
                  double hi[3]);

#endif
