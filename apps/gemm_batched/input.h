/* The user's matrices: /A, /B and optionally /C of an HDF5 file. */
#ifndef GEMM_INPUT_H
#define GEMM_INPUT_H

#include "problem.h"

#include <quern/matrix_file.h>

/* It borrows the file. A missing /C has no file. */
typedef struct {
    qn_stored_matrices operand[GEMM_OPERANDS];
} gemm_input;

/* Local. Sets m, n, k and batch from the file's shapes, and marks an operand of one matrix as
 * shared. */
qn_status gemm_input_find(const qn_file *file, gemm_settings *settings,
                          gemm_input *input) QN_MUST_CHECK;

/* Local. The host memory that reading takes. */
double gemm_input_bytes(const gemm_input *input);

/* Collective. Reads this rank's matrices of an operand into `values`, on the device, and refuses an
 * entry that is not finite in `precision`. A missing /C is zero. */
qn_status gemm_input_read(qn_app *app, const gemm_input *input, int which,
                          const gemm_operand *operand, qn_gemm_precision precision,
                          qn_f64_1d values) QN_MUST_CHECK;

#endif
