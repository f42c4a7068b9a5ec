/* SNAP (Thompson and others, 2015) as its kernels see it.
 *
 * A neighbour is a point (a, b) of the 3-sphere, at which Wigner's matrices u_j are polynomials.
 * With s = |a|^2 - |b|^2 and j = alpha + beta + 2 k, their elements are
 *
 *     u_j[k, k + beta] = a^alpha b^beta D(s)
 *     u_j[k + beta, k] = (-1)^beta a^alpha conj(b)^beta D(s)
 *
 * for a real polynomial D of degree k, and the conjugates of these in the opposite corners. The
 * elements of one alpha and beta are a family. So an atom sums only the moments a^alpha b^beta s^k
 * over its neighbours, and makes its matrices U_j from them once. The second line has moments of
 * its own only if the family is paired: neither alpha nor beta is 0.
 *
 * The energy's derivative by an element of U_j, Y_j, is a sum of products of two elements. All the
 * members of a family have the same products, with other coefficients, and a paired family's second
 * line has the transposed products with the same coefficients. */
#ifndef MD_SNAP_TABLES_H
#define MD_SNAP_TABLES_H

#include "snap/snap_file.h"

typedef struct {
    int16_t alpha, beta, first, count; /* the members with k from `first` on */
    int32_t place;                     /* of the first's moments, which the others' follow */
    int32_t begin, end;                /* its part of `polynomials`, or of `products` */
} md_family;

QN_DECLARE_VIEWS(md, family, md_family);

/* A task is as much of a family as has its sums in registers. */
enum { MD_TASK_MEMBERS = 4 };

QN_INLINE bool md_is_paired(int alpha, int beta) {
    return alpha > 0 && beta > 0;
}

/* The matrices follow each other, by rows. */
QN_INLINE int md_element_place(int j, int m, int n) {
    return j * (j + 1) * (2 * j + 1) / 6 + m * (j + 1) + n;
}

typedef struct {
    md_snap_parameters parameters;
    int components, moments;
    double flops;          /* of an atom's products */
    md_family_1d families; /* by alpha, and then by beta */
    qn_f64_1d polynomials; /* for a family, D's coefficient of s^t at k count + t */
    md_family_1d tasks;    /* for Y, the longest first */

    /* A task's words are runs, one for each pair of spins j1 and j2. A run's first word has a byte
     * for each member, which is its row of `linear`, and above them the number of products. A
     * product is a word with the places of its factors and of their transposes, in 16 bits each,
     * and then a double for each member. There is a word to spare at the end. */
    qn_u64_1d products;

    /* Rows by element, counted from 1; 0 has no energy and no weight. `linear` has a row for each
     * component, one of ones, and one of constant energies. */
    qn_i32_1d element_of; /* each type */
    qn_f64_1d radius, weight;
    qn_f64_2d linear;

    /* For a quadratic potential. The tasks of component l add up to its value, and are those from
     * first_task(l) to first_task(l + 1). */
    qn_f64_3d quadratic;
    qn_f64_1d lone_value; /* what bzeroflag subtracts from each component */
    md_family_1d component_tasks;
    qn_i32_1d first_task;
} md_snap_tables;

#if QN_PASS_HOST
/* Local. `element_of` has each type's element, counted from 1. The caller frees the tables, which
 * begin as zeros, even on failure. */
qn_status md_make_snap_tables(qn_exec *exec, const md_snap_files *files, const int32_t *element_of,
                              int types, md_snap_tables *tables);
void md_snap_tables_free(qn_exec *exec, md_snap_tables *tables);
#endif

#endif
