/* gemm_batched with the fault that GEMM_FAULT names. The linker's --wrap sends calls here. */
#include <stdlib.h>
#include <string.h>

#include <quern/gemm.h>

__typeof__(qn_gemm_batched) __real_qn_gemm_batched, __wrap_qn_gemm_batched;

static bool fault_is(const char *name) {
    const char *fault = getenv("GEMM_FAULT");
    return fault != NULL && strcmp(fault, name) == 0;
}

qn_status __wrap_qn_gemm_batched(qn_exec *exec, const qn_gemm *gemm, qn_gemm_variant variant) {
    if (fault_is("idle")) return QN_OK;
    qn_gemm spoiled = *gemm;
    spoiled.batch -= fault_is("last matrix");
    spoiled.n -= fault_is("last column");
    spoiled.k -= fault_is("last term");
    return __real_qn_gemm_batched(exec, &spoiled, variant);
}
