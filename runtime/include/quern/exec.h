/* An executor: a back end with its threads or its GPU stream, and the memory allocated on it.
 *
 * Work given to an executor runs in order, unless queue.h is used. On `cuda` it runs after the call
 * returns; anything that brings a result to the host waits for it. One host thread at a time may
 * use an executor. Nothing in Quern::core is collective. */
#ifndef QUERN_EXEC_H
#define QUERN_EXEC_H

#include <quern/status.h>

QN_BEGIN_C

typedef enum {
    QN_BACKEND_AUTO, /* cuda if there is a usable GPU, else openmp */
    QN_BACKEND_SERIAL,
    QN_BACKEND_OPENMP,
    QN_BACKEND_CUDA,
    QN_BACKEND_CHECK /* runs on the CPU, and punishes what would go wrong on a GPU */
} qn_backend;

typedef struct qn_exec qn_exec;

/* All zeros gives the defaults. */
typedef struct {
    qn_backend backend;
    int threads;   /* 0: OpenMP's default */
    int device;    /* taken modulo the number of GPUs, so a node-local rank will do */
    uint64_t seed; /* of the order in which `check` runs iterations and teams */
} qn_exec_options;

/* The caller owns *exec. `options` may be NULL. */
qn_status qn_exec_create(const qn_exec_options *options, qn_exec **exec) QN_MUST_CHECK;

/* Also frees every view and block still allocated on it. Accepts NULL. */
void qn_exec_destroy(qn_exec *exec);

/* Waits for all work given so far, and reports its failure if it failed. */
qn_status qn_fence(qn_exec *exec) QN_MUST_CHECK;

/* Never QN_BACKEND_AUTO. */
qn_backend qn_exec_backend(const qn_exec *exec);

/* Host threads that run kernels and copies; 1 for serial and cuda. */
int qn_exec_threads(const qn_exec *exec);

/* True for serial and openmp, where device memory is ordinary host memory. */
bool qn_exec_is_host(const qn_exec *exec);

/* The CPU's or GPU's model. The executor owns the text. */
const char *qn_exec_device_name(const qn_exec *exec);

/* The GPU's UUID, by which the processes of a node can tell that they share it; empty on the
 * CPU. The executor owns the text. */
const char *qn_exec_device_id(const qn_exec *exec);

/* Seconds on a monotonic clock. It does not fence. */
double qn_seconds(void);

const char *qn_backend_name(qn_backend backend);
qn_status qn_backend_from_name(const char *name, qn_backend *backend) QN_MUST_CHECK;

/* Whether this build can run the back end on this machine. */
bool qn_backend_available(qn_backend backend);

QN_END_C

#endif
