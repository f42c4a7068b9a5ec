/* The even-odd product (Solomonoff, 1992). Nodes and points are symmetric about the middle, so a
 * basis matrix maps the even and odd parts of a line separately, for half the multiplications. */
#ifndef FEM_BASIS_EVEN_ODD_H
#define FEM_BASIS_EVEN_ODD_H

#include <quern/pack.h>

#include "basis/tensor_basis.h"

QN_BEGIN_C

enum { FEM_MAX_HALF = FEM_MAX_TENSOR_ORDER / 2 + 1 };

typedef struct {
    double even[FEM_MAX_HALF][FEM_MAX_HALF], odd[FEM_MAX_HALF][FEM_MAX_HALF];
} fem_halved_matrix;

/* Each `back` is the transpose of the matrix before it. */
typedef struct {
    fem_halved_matrix value, value_back, derivative, derivative_back;
} fem_halved_basis;

/* For a basis of up to 2 FEM_MAX_HALF points. */
fem_halved_basis fem_halve_basis(const fem_tensor_basis *basis);

/* The sums and differences of a line's mirrored pairs. A middle value is the last of the sums. */
QN_KERNEL_INLINE void fem_split_line(int count, const qn_pack *line, qn_pack *even, qn_pack *odd) {
    QN_UNROLL(5)
    for (int j = 0; j < count / 2; j++) {
        even[j] = line[j] + line[count - 1 - j];
        odd[j] = line[j] - line[count - 1 - j];
    }
    if (count % 2) even[count / 2] = line[count / 2];
}

/* out = matrix in, where `out` may be `in`. A derivative `flips` even into odd. The counts should
 * be constants, so that the lines stay in registers. */
QN_KERNEL_INLINE void fem_even_odd(const fem_halved_matrix *matrix, bool flips, int rows,
                                   int columns, const qn_pack *in, qn_pack *out) {
    qn_pack even[FEM_MAX_HALF], odd[FEM_MAX_HALF];
    fem_split_line(columns, in, even, odd);
    QN_UNROLL(5)
    for (int i = 0; i < (rows + 1) / 2; i++) {
        /* A middle row takes one part alone. Otherwise the even part's sum carries on from the
         * odd one's, which saves an instruction. */
        const bool middle = 2 * i + 1 == rows;
        qn_pack of_odd = matrix->odd[i][0] * odd[0];
        QN_UNROLL(5)
        for (int j = 1; j < columns / 2; j++) of_odd += matrix->odd[i][j] * odd[j];
        qn_pack sum = middle ? matrix->even[i][0] * even[0] : of_odd + matrix->even[i][0] * even[0];
        QN_UNROLL(5)
        for (int j = 1; j < (columns + 1) / 2; j++) sum += matrix->even[i][j] * even[j];
        out[i] = middle && flips ? of_odd : sum;
        if (!middle)
            out[rows - 1 - i] = flips ? qn_pack_fma(qn_pack_of(2), of_odd, -sum)
                                      : qn_pack_fma(qn_pack_of(-2), of_odd, sum);
    }
}

QN_END_C

#endif
