/* Packs: as many doubles as one thread works on at once, which is a vector register on the CPU and
 * a single number on the GPU. Arithmetic on packs, or on a pack and a double, is lane by lane. */
#ifndef FEM_MESH_PACK_H
#define FEM_MESH_PACK_H

#include <string.h>

#include "mesh/layout.h"

enum { MAX_PACK = 8 };

#if QN_PASS_CUDA
enum { PACK = 1 };
typedef double pack;
#define pack_lane(value, lane) (value)
#else
enum { PACK = QN_VECTOR_BYTES / sizeof(double) };
typedef double pack __attribute__((vector_size(QN_VECTOR_BYTES)));
#define pack_lane(value, lane) (value)[lane]
#endif

QN_INLINE pack pack_of(double value) {
    const pack zero = {0};
    return value - zero;
}

/* Reads a whole pack, so arrays need MAX_PACK elements to spare at their end. */
QN_INLINE pack pack_load(const double *from) {
#if QN_PASS_CUDA
    return *from;
#else
    pack value;
    memcpy(&value, from, sizeof value);
    return value;
#endif
}

/* Writes the first `count` lanes, or all of them. */
QN_INLINE void pack_store(double *to, pack value, int64_t count) {
#if QN_PASS_CUDA
    if (count > 0) *to = value;
#else
    if (count >= PACK) {
        memcpy(to, &value, sizeof value);
    } else {
        for (int lane = 0; lane < PACK; lane++)
            if (lane < count) to[lane] = value[lane];
    }
#endif
}

QN_INLINE double pack_sum(pack value) {
    double sum = 0;
    for (int lane = 0; lane < PACK; lane++) sum += pack_lane(value, lane);
    return sum;
}

/* A box whose lines along x are cut into runs, one for each iteration of a kernel: whole lines on
 * the CPU, single points on the GPU. */
typedef struct {
    qn_box box;
    int64_t length;
} box_runs;

static inline box_runs runs_of(const qn_exec *exec, qn_box box) {
    const box_runs runs = {
        box, qn_exec_backend(exec) == QN_BACKEND_CUDA ? 1 : QN_MAX(qn_box_length(box, 0), 1)};
    return runs;
}

/* The kernel's indices are (z, y, run). */
static inline qn_shape runs_shape(box_runs runs) {
    qn_box box = runs.box;
    box.lo[0] = 0;
    box.hi[0] = qn_box_length(runs.box, 0) / runs.length;
    return box_shape(box);
}

QN_INLINE qn_span run_span(const box_runs *runs, int64_t run) {
    const int64_t length = QN_PASS_CUDA ? 1 : runs->length, begin = runs->box.lo[0] + run * length;
    const qn_span span = {begin, begin + length};
    return span;
}

#endif
