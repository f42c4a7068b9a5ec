/* The FP64 tensor cores' one operation. A lane has g = lane / 4 and t = lane % 4. */
#ifndef GEMM_CUDA_TENSOR_CORES_CUH
#define GEMM_CUDA_TENSOR_CORES_CUH

namespace quern::gemm {

/* Adds a 16 x 4 block times a 4 x 8 block. A lane gives rows g and g + 8 of the first's column t,
 * and entry (t, g) of the second. It holds columns 2t and 2t + 1 of the sum's rows g (`upper`) and
 * g + 8 (`lower`). */
__device__ inline void add_block_product(double *upper, double *lower, const double *a, double b) {
#if __CUDA_ARCH__ >= 800
    asm volatile(
#if __CUDA_ARCH__ >= 900
        "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64"
        " {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
#else
        "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%4}, {%6}, {%0, %1};\n"
        "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%2, %3}, {%5}, {%6}, {%2, %3};"
#endif
        : "+d"(upper[0]), "+d"(upper[1]), "+d"(lower[0]), "+d"(lower[1])
        : "d"(a[0]), "d"(a[1]), "d"(b));
#else
    __trap(); /* tuned.cu does not launch this code */
#endif
}

} // namespace quern::gemm

#endif
