/* The user's matrices: /A, /B and optionally /C of an HDF5 file, as NumPy would hold them. Nothing
 * here is collective. */
#ifndef GEMM_INPUT_H
#define GEMM_INPUT_H

#include "problem.h"

/* Sets m, n, k and batch from the file's shapes, and marks an operand of one matrix as shared. */
qn_status input_sizes(const qn_file *file, gemm_settings *settings) QN_MUST_CHECK;

/* Reads this rank's matrices of an operand into `values`, on the device, and refuses an entry that
 * is not finite in `precision`. A missing /C is zero. */
qn_status input_read(qn_exec *exec, const qn_file *file, int which, const gemm_operand *operand,
                     qn_gemm_precision precision, qn_f64_1d values) QN_MUST_CHECK;

#endif
