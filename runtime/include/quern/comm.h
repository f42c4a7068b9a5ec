/* A group of MPI ranks, and messages between their host memories.
 *
 * Every function is collective unless it says "local": all ranks call it, in the same order, from
 * the thread that started MPI. Counts are 64-bit and long messages are split. A failure inside MPI
 * cannot be recovered from and ends the job, so only calls that allocate return a status.
 *
 * Device data travels through sum.h, halo.h and migrate.h. */
#ifndef QUERN_COMM_H
#define QUERN_COMM_H

#include <quern/status.h>

QN_BEGIN_C

typedef struct qn_comm qn_comm;

/* Element types, for reductions and files. */
typedef enum {
    QN_F64,
    QN_F32,
    QN_I64,
    QN_I32,
    QN_I16,
    QN_I8,
    QN_U64,
    QN_U32,
    QN_U16,
    QN_U8
} qn_type;

/* A NaN on any rank gives NaN, for the minimum and maximum too. */
typedef enum { QN_OP_SUM, QN_OP_MIN, QN_OP_MAX } qn_op;

/* Local. */
int64_t qn_type_bytes(qn_type type);

/* ---- Starting and ending ---- */

/* Starts MPI unless the program already has, and gives all ranks as a group that the caller owns.
 * It works without mpirun. `argc` and `argv` may be NULL. */
qn_status qn_comm_start(int *argc, char ***argv, qn_comm **comm) QN_MUST_CHECK;

/* A group from the caller's own communicator, given as MPI_Comm_c2f(communicator). */
qn_status qn_comm_from_mpi(int handle, qn_comm **comm) QN_MUST_CHECK;

/* The ranks that give the same `color` (0 or more) form a new group, in their present order. */
qn_status qn_comm_split(qn_comm *comm, int color, qn_comm **part) QN_MUST_CHECK;

/* Frees a group, and ends MPI if making this group started it. Accepts NULL. */
void qn_comm_finish(qn_comm *comm);

/* Local. Ends every rank at once with this exit status. */
__attribute__((noreturn)) void qn_comm_abort(qn_comm *comm, qn_status status);

/* ---- Errors ---- */

/* QN_OK if all ranks give QN_OK. Otherwise every rank gets the status and the error message of the
 * lowest rank that failed. Use it after work that only some ranks do, such as reading a file. */
qn_status qn_comm_agree(qn_comm *comm, qn_status status) QN_MUST_CHECK;

typedef void qn_error_reporter(qn_status status, const char *message, void *context);

/* A program's last step before qn_comm_finish. Each rank calls it with the status that its work
 * ended with, wherever the others have got to, and `report` runs on one rank if any failed.
 * - If all ranks arrive, rank 0 reports the lowest failed rank's error, and all return its status.
 * - If a failed rank has waited two seconds in vain, the lowest such rank reports its error and
 *   aborts the job with its status. So a failure needs no more than QN_TRY on the way up, but that
 *   way must hold no collective call. */
qn_status qn_comm_conclude(qn_comm *comm, qn_status status, qn_error_reporter *report,
                           void *context);

/* ---- Facts, all local ---- */

int qn_comm_rank(const qn_comm *comm);
int qn_comm_size(const qn_comm *comm);

/* The same among the ranks that share this rank's memory, and the number of such nodes. */
int qn_comm_node_rank(const qn_comm *comm);
int qn_comm_node_size(const qn_comm *comm);
int qn_comm_node_count(const qn_comm *comm);

/* The MPI library's name and version, on one line. The runtime owns the text. */
const char *qn_comm_library(void);

/* Whether the MPI library lets a rank have other threads beside the one that calls it. */
bool qn_comm_allows_threads(void);

/* Whether GPU data that goes through MPI does so from GPU memory, in place of copies in pinned
 * memory. It is on if the library reports that ability, or QUERN_GPU_AWARE_MPI=1. While it is on
 * with any other library, such messages are refused. See also transport.h. */
bool qn_comm_gpu_aware(const qn_comm *comm);
void qn_comm_set_gpu_aware(qn_comm *comm, bool aware);

/* This rank's totals since the start; subtract two readings to get a phase's. A reading may take a
 * small copy from the GPU. */
typedef struct {
    double seconds; /* in MPI, or waiting for messages, in kernels too; packing and files are not
                       counted */
    int64_t bytes, messages; /* sent to other ranks, one by one */
    int64_t collectives;
} qn_traffic;

qn_traffic qn_comm_traffic(const qn_comm *comm);

/* ---- Collectives. On one rank they make no MPI call. ---- */

void qn_comm_barrier(qn_comm *comm);
void qn_comm_broadcast(qn_comm *comm, int root, void *data, int64_t bytes);

/* The root gives a block and its size; each other rank gets the size and a copy from malloc, which
 * it frees. A zero byte follows the copy. */
qn_status qn_comm_broadcast_block(qn_comm *comm, int root, char **block,
                                  int64_t *bytes) QN_MUST_CHECK;

/* Combines `values` over the ranks, element by element and in place. Reals are added in an order
 * that depends on the rank count alone. */
void qn_comm_reduce(qn_comm *comm, qn_op op, qn_type type, void *values, int64_t count);

/* The same for one value. */
double qn_comm_reduce_f64(qn_comm *comm, qn_op op, double value);
int64_t qn_comm_reduce_i64(qn_comm *comm, qn_op op, int64_t value);
bool qn_comm_any(qn_comm *comm, bool condition);

/* The sum of `count` over the lower ranks. `total`, unless NULL, gets the sum over all. */
int64_t qn_comm_offset(qn_comm *comm, int64_t count, int64_t *total);

/* Every rank gives `bytes` bytes (under 2 GiB), and `all` gets each rank's, in rank order. */
void qn_comm_gather(qn_comm *comm, const void *mine, int64_t bytes, void *all);

/* The same among the ranks of each node. */
void qn_comm_node_gather(qn_comm *comm, const void *mine, int64_t bytes, void *all);

/* The same for blocks of different sizes (under 2 GiB together). The caller frees *all. */
qn_status qn_comm_gather_blocks(qn_comm *comm, const void *mine, int64_t bytes, void **all,
                                int64_t *all_bytes) QN_MUST_CHECK;

/* This rank has send_counts[r] items for each rank r, and learns how many each has for it. */
void qn_comm_exchange_counts(qn_comm *comm, const int64_t *send_counts, int64_t *receive_counts);

/* All-to-all of those items, which lie end to end in rank order in both buffers. Only pairs of
 * ranks with something to pass exchange a message. */
void qn_comm_exchange(qn_comm *comm, int64_t item_bytes, const void *send,
                      const int64_t *send_counts, void *receive, const int64_t *receive_counts);

/* ---- Between two ranks; not collective. Both sides must know the size. ---- */

enum { QN_NO_RANK = -1 };

void qn_comm_send(qn_comm *comm, int to, const void *data, int64_t bytes);
void qn_comm_receive(qn_comm *comm, int from, void *data, int64_t bytes);

/* Both at once, without deadlock. A side whose rank is QN_NO_RANK is left out, and a rank that
 * names itself on both sides copies. */
void qn_comm_send_receive(qn_comm *comm, int to, const void *send, int64_t send_bytes, int from,
                          void *receive, int64_t receive_bytes);

QN_END_C

#endif
