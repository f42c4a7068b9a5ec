/* Host arithmetic on row-major n x n matrices. */
#ifndef QR_SMALL_H
#define QR_SMALL_H

#include <stdint.h>

/* The upper triangle r with r'r = gram, whose diagonal is first multiplied by 1 + shift. Only the
 * upper triangle of `gram` is read. Gives the first column without a positive pivot, or else n. */
int64_t qr_cholesky(int64_t n, const double *gram, double shift, double *r);

/* row[0..size) becomes `scale` times row i of the inverse of r's leading size x size triangle. */
void qr_inverse_row(int64_t n, int64_t size, const double *r, int64_t i, double scale, double *row);

/* For the Cholesky factor r, of which `size` columns are good: the squared lengths of the columns
 * of inv(r), once its row i is multiplied by the root of gram(i, i). It uses n x n numbers of
 * workspace. */
void qr_column_growth(int64_t n, int64_t size, const double *r, const double *gram, double *growth,
                      double *workspace);

/* For upper triangles, with zeros below the diagonal. The product overlaps neither. */
void qr_multiply_upper(int64_t n, const double *left, const double *right, double *product);

/* The largest entry's size. A NaN wins. */
double qr_largest(int64_t count, const double *values);

/* A power of two that brings a finite `size` near 1. */
double qr_scale_for(double size);

/* The 2-norm, from below, by power iteration. Scales `a`, and uses 2 n numbers of workspace. */
double qr_norm2(int64_t n, double *a, double *workspace);

/* How many of a's rows stay longer than `tolerance` times the longest, when each time the longest
 * is projected out of the others. Destroys `a`. */
int64_t qr_pivoted_rank(int64_t n, double *a, double tolerance);

#endif
