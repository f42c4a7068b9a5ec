/* The seam between the algorithms' public functions, which check their arguments, and the code in
 * host/ and cuda/, which gets bare pointers to device memory. */
#ifndef QUERN_ALGORITHMS_JOBS_H
#define QUERN_ALGORITHMS_JOBS_H

#include <quern/memory.h>

QN_BEGIN_C

typedef enum { QN_SCAN_I32, QN_SCAN_I32_I64, QN_SCAN_I64 } qn_scan_types;

typedef struct {
    qn_scan_types types;
    const void *counts;
    void *offsets;
    int64_t n;
    int64_t *total; /* optional; gets offsets[n] */
} qn_scan_job;

/* Tests `flags` if `by_flag`, and otherwise `x`. */
typedef struct {
    bool by_flag;
    const uint8_t *flags;
    const double *x;
    int64_t stride;
    double lo, hi;
    int64_t n;
    int32_t *list;
    int64_t capacity, *count;
} qn_select_job;

typedef struct {
    const int32_t *cell;
    const int64_t *id; /* optional */
    int32_t *offsets, *order;
    int64_t n, cells;
} qn_cell_sort_job;

typedef struct {
    void *keys;
    int32_t *values;
    int64_t n;
    int key_bytes, key_bits;
} qn_key_sort_job;

qn_status qn_host_offset_scan(qn_exec *exec, const qn_scan_job *job);
qn_status qn_host_select(qn_exec *exec, const qn_select_job *job);
qn_status qn_host_sort_by_cell(qn_exec *exec, const qn_cell_sort_job *job);
qn_status qn_host_sort_by_key(qn_exec *exec, const qn_key_sort_job *job);

qn_status qn_cuda_offset_scan(qn_exec *exec, const qn_scan_job *job);
qn_status qn_cuda_select(qn_exec *exec, const qn_select_job *job);
qn_status qn_cuda_sort_by_cell(qn_exec *exec, const qn_cell_sort_job *job);
qn_status qn_cuda_sort_by_key(qn_exec *exec, const qn_key_sort_job *job);

QN_END_C

/* Counts add up as unsigned numbers, and stop at this one, which no total may reach. */
#define QN_SCAN_FAULT ((uint64_t)1 << 63)

QN_INLINE uint64_t qn_add_counts(uint64_t a, uint64_t b) {
    return (a | b | (a + b)) >= QN_SCAN_FAULT ? QN_SCAN_FAULT : a + b;
}

/* What offsets[n] becomes. */
QN_INLINE int64_t qn_last_offset(uint64_t total, size_t offset_bytes) {
    return total >> (8 * offset_bytes - 1) != 0 ? -1 : (int64_t)total;
}

/* Lays arrays out in the workspace: adds one to *bytes, and gives where it starts. */
static inline int64_t qn_place_array(int64_t *bytes, int64_t count, size_t element_bytes) {
    const int64_t start = *bytes;
    *bytes += qn_round_up(count * (int64_t)element_bytes, QN_ALIGNMENT);
    return start;
}

#endif
