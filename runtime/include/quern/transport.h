/* Transports: how halos, migrants and device sums reach other ranks. Each neighbour gets the best
 * one that works, unless one is asked for. All give the same bits. */
#ifndef QUERN_TRANSPORT_H
#define QUERN_TRANSPORT_H

#include <quern/comm.h>
#include <quern/exec.h>

QN_BEGIN_C

typedef enum {
    QN_TRANSPORT_AUTO,
    QN_TRANSPORT_MPI,       /* serial and openmp: MPI, on host memory */
    QN_TRANSPORT_STAGED,    /* cuda and check: MPI, on copies in pinned memory */
    QN_TRANSPORT_GPU_AWARE, /* cuda: MPI, on GPU memory */
    QN_TRANSPORT_DIRECT,    /* within a node: kernels write into the neighbour's memory */
    QN_TRANSPORTS
} qn_transport;

#define QN_TRANSPORT_NAMES "auto|mpi|staged|gpu-aware|direct"

/* A longer message to one neighbour goes through MPI, whatever was asked for. */
enum { QN_LONGEST_DIRECT_MESSAGE = 64 << 20 };

/* Local. */
const char *qn_transport_name(qn_transport transport);

/* Collective, with no exchange in flight. Later exchanges use this transport. One that `exec`, the
 * MPI library or the node does not offer is refused on all ranks, and nothing changes. */
qn_status qn_comm_set_transport(qn_comm *comm, qn_exec *exec, qn_transport transport) QN_MUST_CHECK;

/* Local. The one asked for; QN_TRANSPORT_AUTO at first. */
qn_transport qn_comm_transport(const qn_comm *comm);

/* Collective. Names those that any rank has found for a neighbour since the last choice, as
 * "staged, direct", or "none". The group owns the text. */
const char *qn_comm_transports_in_use(qn_comm *comm);

/* Local, after qn_comm_set_transport. Whether some ranks of this node take turns on a GPU, as they
 * do without MPS. */
bool qn_comm_takes_turns(const qn_comm *comm);

QN_END_C

#endif
