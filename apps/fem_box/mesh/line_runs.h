/* Kernels that take a line of nodes a pack at a time on the CPU, and a node at a time on the GPU.
 */
#ifndef FEM_MESH_LINE_RUNS_H
#define FEM_MESH_LINE_RUNS_H

#include <quern/pack.h>

#include "mesh/layout.h"

/* What QN_PACK is in an executor's kernels. For host code. */
static inline int fem_pack_width(const qn_exec *exec) {
    return qn_exec_backend(exec) == QN_BACKEND_CUDA ? 1 : QN_PACK;
}

/* A box whose lines along x are cut into runs, one for each iteration of a kernel: whole lines on
 * the CPU, single points on the GPU. */
typedef struct {
    qn_box box;
    int64_t length;
} fem_box_runs;

static inline fem_box_runs fem_runs_of(const qn_exec *exec, qn_box box) {
    const fem_box_runs runs = {
        box, qn_exec_backend(exec) == QN_BACKEND_CUDA ? 1 : QN_MAX(qn_box_length(box, 0), 1)};
    return runs;
}

/* The kernel's indices are (z, y, run). */
static inline qn_shape fem_runs_shape(fem_box_runs runs) {
    qn_box box = runs.box;
    box.lo[0] = 0;
    box.hi[0] = qn_box_length(runs.box, 0) / runs.length;
    return fem_box_shape(box);
}

QN_INLINE qn_span fem_run_span(const fem_box_runs *runs, int64_t run) {
    const int64_t length = QN_PASS_CUDA ? 1 : runs->length, begin = runs->box.lo[0] + run * length;
    const qn_span span = {begin, begin + length};
    return span;
}

#endif
