/* PLACEHOLDER */
#include "operators/tensor/tensor.h"

qn_status fem_cpu_plan_create(const fem_tensor_operator *tensor, fem_cpu_plan **plan) {
    (void)tensor;
    *plan = NULL;
    return QN_OK;
}

void fem_cpu_plan_free(qn_exec *exec, fem_cpu_plan *plan) {
    (void)exec;
    (void)plan;
}

qn_status fem_tensor_cpu(const fem_tensor_operator *tensor, fem_tensor_product product) {
    return fem_tensor_portable(tensor, product);
}
