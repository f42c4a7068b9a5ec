/* The portable variant, in both precisions. */
#include "variants.h"

#include <quern/kernel.h>

enum { STRIP_ROWS = 4 };

/* One more level of macro, so that TYPED(name) is expanded. */
#define LAUNCH(exec, name, shape, gemm) qn_launch_with(exec, name, shape, *(gemm))

QN_INLINE bool has_unit_columns(qn_gemm_strides strides) {
    return strides.pack == 1 && strides.column == 1;
}

QN_INLINE bool batch_is_contiguous_in_all(const qn_gemm *gemm) {
    const qn_gemm_strides a = gemm->a_strides, b = gemm->b_strides, c = gemm->c_strides;
    return batch_is_contiguous(a) && batch_is_contiguous(b) && batch_is_contiguous(c) &&
           a.pack == c.pack && b.pack == c.pack;
}

#define REAL float
#define TYPED(name) name##_f32
#define ARGS_OF(name) name##_f32_args
#include "portable_kernels.h"
#undef REAL
#undef TYPED
#undef ARGS_OF

#define REAL double
#define TYPED(name) name##_f64
#define ARGS_OF(name) name##_f64_args
#include "portable_kernels.h"
