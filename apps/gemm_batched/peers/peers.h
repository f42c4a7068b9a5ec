/* Other CPU libraries on the same problem, for comparison. A library may have several routines for
 * a problem; they are raced, and the fastest stands for it. Nothing here is collective. */
#ifndef GEMM_PEERS_H
#define GEMM_PEERS_H

#include <quern/gemm.h>

typedef struct gemm_routine gemm_routine;

typedef struct {
    const char *name;
    const gemm_routine *const *routines; /* ends with NULL, and is NULL if the build lacks it */
    const char *limits;                  /* what its routines need of a problem */
    bool takes_left, takes_interleaved;  /* layouts; all take `right` */
} gemm_library;

extern const gemm_library gemm_xsmm, gemm_blas, gemm_mkl;

/* A routine that is ready for one problem, which must outlive it. */
typedef struct {
    const qn_gemm *gemm;
    const gemm_routine *routine; /* NULL if there is nothing to multiply */
    void *job;
} gemm_peer;

/* Finds the library's fastest routine, and leaves rubbish in C. The caller frees *peer, whether or
 * not this succeeds. */
qn_status gemm_peer_create(qn_exec *exec, const gemm_library *library, const qn_gemm *gemm,
                           gemm_peer *peer) QN_MUST_CHECK;

/* Leaves an all-zero peer, and accepts one. */
void gemm_peer_free(qn_exec *exec, gemm_peer *peer);

qn_status gemm_peer_multiply(qn_exec *exec, const gemm_peer *peer) QN_MUST_CHECK;

const char *gemm_peer_routine(const gemm_peer *peer);

#endif
