#include "operators/vendor.h"

#include <quern/kernel.h>

typedef struct {
    qn_const_i64_1d wide;
    qn_i32_1d narrow;
} narrow_offsets_args;
QN_DECLARE_KERNEL(narrow_offsets);

QN_SIMD_KERNEL(narrow_offsets, k, i) {
    qn_at(k->narrow, i) = (int32_t)qn_at(k->wide, i);
}

typedef struct {
    qn_const_f64_1d in, out;
} product_energy_args;
QN_DECLARE_REDUCE(product_energy, qn_sum_f64);

QN_SIMD_REDUCE_KERNEL(product_energy, k, i, energy, qn_sum_f64) {
    *energy += qn_at(k->in, i) * qn_at(k->out, i);
}

#if QN_PASS_HOST

qn_status fem_vendor_load(const fem_vendor *vendor, qn_exec *exec) {
    if (vendor->on_gpu ? qn_exec_backend(exec) != QN_BACKEND_CUDA : !qn_exec_is_host(exec))
        return qn_fail(QN_BAD_INPUT,
                       "the %s variant is not available on this back end; run with --backend %s",
                       vendor->name, vendor->on_gpu ? "cuda" : "openmp");
    if (!vendor->load)
        return qn_fail(
            QN_BAD_INPUT,
            "the %s variant is not available in this build; install the library and rebuild",
            vendor->name);
    return vendor->load(exec);
}

qn_status fem_vendor_update(const fem_vendor *vendor, fem_vendor_matrix *given) {
    const qn_const_i64_1d wide = given->matrix.offsets.ro;
    if (given->entries == 0) return QN_OK;
    if (given->offsets.extent[0] == 0) {
        QN_TRY(qn_view_create(given->exec, &given->offsets, "32-bit offsets",
                              QN_DEVICE | QN_UNINITIALIZED, wide.extent[0]));
        QN_TRY(qn_launch(given->exec, narrow_offsets, wide.extent[0], .wide = wide,
                         .narrow = given->offsets));
    }
    return vendor->update(given);
}

qn_status fem_vendor_product(const fem_vendor *vendor, const fem_vendor_matrix *given,
                             qn_const_f64_1d in, qn_f64_1d out, double *energy) {
    if (given->entries > 0) QN_TRY(vendor->multiply(given, in, out));
    if (!energy) return QN_OK;
    return qn_reduce_device(given->exec, product_energy, given->rows, energy, .in = in,
                            .out = out.ro);
}

void fem_vendor_release(const fem_vendor *vendor, fem_vendor_matrix *given) {
    if (given->state) vendor->release(given);
    if (given->exec) qn_view_free(given->exec, &given->offsets);
    *given = (fem_vendor_matrix){0};
}

#endif
