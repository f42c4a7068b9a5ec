/* What a library's routine gives to peers.c, and the terms in which such routines take operands. */
#ifndef GEMM_PEERS_ROUTINE_H
#define GEMM_PEERS_ROUTINE_H

#include "peers.h"

#include <quern/native.h>

/* Its problems have no size of zero, and an alpha other than zero. */
struct gemm_routine {
    const char *name;
    int64_t job_bytes;
    /* Fills a job that starts as zeros, and says whether the routine takes the problem. */
    qn_status (*prepare)(qn_exec *exec, const qn_gemm *gemm, void *job, bool *takes);
    qn_status (*multiply)(qn_exec *exec, void *job);
    void (*release)(void *job); /* may be NULL; also called if the routine did not take it */
};

/* An operand in BLAS's terms. In packs, `leading` counts whole entries, and the stride is a pack's.
 */
typedef struct {
    char *data;
    bool transposed;
    int leading;
    int64_t stride_bytes;
} gemm_peer_operand;

typedef struct {
    gemm_peer_operand a, b, c;
    int m, n, k;
    bool single;
    int64_t pack, packs; /* the matrices in a pack, which may be one, and the number of packs */
} gemm_peer_view;

/* False unless all three operands are row-major or transposed, in packs of the same size. */
bool gemm_peer_view_of(const qn_gemm *gemm, gemm_peer_view *view);

static inline void *gemm_peer_matrix(const gemm_peer_operand *of, int64_t pack) {
    return of->data + pack * of->stride_bytes;
}

/* As qn_blas_set_threads, but at no cost if nothing changes. */
void gemm_peer_set_threads(const char *file, int threads);

#endif
