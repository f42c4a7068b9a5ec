#ifndef RANGE_KERNELS_H
#define RANGE_KERNELS_H

#include <quern/quern.h>

typedef struct {
    qn_i64_1d out;
} visit_args;
typedef visit_args visit_simd_args;
QN_DECLARE_KERNEL(visit);
QN_DECLARE_KERNEL(visit_simd);

typedef struct {
    qn_i64_4d out;
} visit_4d_args;
typedef visit_4d_args visit_3d_args, visit_2d_args;
QN_DECLARE_KERNEL(visit_2d);
QN_DECLARE_KERNEL(visit_3d);
QN_DECLARE_KERNEL(visit_4d);

typedef struct {
    qn_const_f64_1d x;
} add_up_args;
typedef add_up_args add_up_simd_args, largest_args, smallest_at_args;
QN_DECLARE_REDUCE(add_up, qn_sum_f64);
QN_DECLARE_REDUCE(add_up_simd, qn_sum_f64);
QN_DECLARE_REDUCE(largest, qn_max_f64);
QN_DECLARE_REDUCE(smallest_at, qn_minloc_f64);

typedef struct {
    int64_t count, weighted;
    uint8_t parity;
} tally;
QN_INLINE void tally_init(tally *value) {
    value->count = value->weighted = 0;
    value->parity = 0;
}
QN_INLINE void tally_join(tally *value, const tally *other) {
    value->count += other->count;
    value->weighted += other->weighted;
    value->parity ^= other->parity;
}

typedef struct {
    int64_t weight;
} tally_box_args;
typedef tally_box_args add_indices_args;
QN_DECLARE_REDUCE(tally_box, tally);
QN_DECLARE_REDUCE(add_indices, qn_sum_i64);

typedef struct {
    qn_i64_1d x;
} scan_in_place_args;
QN_DECLARE_SCAN(scan_in_place, qn_sum_i64);

QN_DEFINE_SUM(byte_sum, uint8_t)
typedef struct {
    qn_u8_1d out;
} scan_bytes_args;
QN_DECLARE_SCAN(scan_bytes, byte_sum);

typedef struct {
    qn_i32_1d narrow;
    qn_u64_1d wide;
    qn_f64_1d real;
    qn_f32_1d single;
} contend_args;
QN_DECLARE_KERNEL(contend);

#endif
