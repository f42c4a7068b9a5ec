/* How the operands of a product lie in global memory, as far as that decides how to copy them. */
#ifndef GEMM_CUDA_OPERAND_CUH
#define GEMM_CUDA_OPERAND_CUH

#include "common.cuh"

namespace quern::gemm {

constexpr int chunk_bytes = 16, sector_bytes = 32, cache_line_bytes = 128;

/* An operand as lines, which are its rows or its columns, whichever are closer to contiguous. */
struct operand {
    const void *data;
    int element_bytes;
    bool by_columns;
    qn_gemm_strides strides; /* `row` steps from line to line */
    int lines, length;

    operand(const qn_gemm &gemm, const void *first, qn_gemm_strides of, int64_t rows,
            int64_t columns, bool may_turn)
        : data(first), element_bytes((int)qn_gemm_element_bytes(gemm.precision)),
          by_columns(may_turn && of.row < of.column),
          strides(by_columns ? qn_gemm_transposed(of) : of),
          lines((int)(by_columns ? columns : rows)), length((int)(by_columns ? rows : columns)) {}

    /* Whether lines are contiguous, and each starts at most so far after the one before it ends. */
    bool has_gaps_up_to(int elements) const {
        const auto small = [=](int64_t gap) { return gap >= 0 && gap <= elements; };
        return strides.column == 1 && small(strides.row - length) &&
               (strides.batch == 0 || small(strides.batch - (lines - 1) * strides.row - length));
    }

    bool is_dense() const { return has_gaps_up_to(0); }

    /* Gaps of a sector or less come from memory anyway. They are read along with the lines, unless
     * that takes much room. */
    bool is_nearly_dense() const {
        const int sector = sector_bytes / element_bytes;
        return has_gaps_up_to(lines <= 32 ? sector : QN_MIN(sector, length / 2));
    }

    bool is_in_chunks() const {
        return strides.column == 1 && (uintptr_t)data % chunk_bytes == 0 &&
               (length | strides.row | strides.batch) * element_bytes % chunk_bytes == 0;
    }

    /* What is read for one matrix. */
    int64_t bytes() const {
        if (!is_nearly_dense()) return lines * length * element_bytes;
        return QN_MAX(strides.batch, lines * strides.row) * element_bytes;
    }
};

/* Of a product whose matrices fit in shared memory. */
struct operands {
    operand a, b, c;

    explicit operands(const qn_gemm &gemm)
        : a(gemm, gemm.a, gemm.a_strides, gemm.m, gemm.k, true),
          b(gemm, gemm.b, gemm.b_strides, gemm.k, gemm.n, true),
          c(gemm, gemm.c, gemm.c_strides, gemm.m, gemm.n, false) {}
};

} // namespace quern::gemm

#endif
