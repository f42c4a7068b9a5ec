/* PLACEHOLDER */
#include "operators/tensor/tensor.h"

int fem_gpu_batch(fem_tensor_method, int) {
    return 1;
}

qn_status fem_tensor_gpu(const fem_tensor_operator *tensor, fem_tensor_product product) {
    return fem_tensor_portable(tensor, product);
}
