/* The inside of an executor, and what each back end provides. */
#ifndef QUERN_CORE_EXECUTOR_H
#define QUERN_CORE_EXECUTOR_H

#include <quern/detail/form.h>
#include <quern/profile.h>

#include "core/queue.h"

enum { QN_SPACES = 3 };

typedef struct qn_block {
    struct qn_block *older;
    char *data;
    void *origin; /* what the allocator returned, where that is before `data` */
    int64_t bytes;
    qn_space space;
    bool on_page; /* asks the host allocator to start `data` on a page */
    char label[];
} qn_block;

typedef struct {
    void *to;
    const void *from;
    qn_space to_space, from_space;
    int64_t bytes;
    bool wait;
} qn_transfer;

/* A launch whose shape has been validated. */
typedef struct {
    const qn_kernel_form *form;
    const qn_shape *shape;
    const void *args;
    int64_t count;        /* items or teams */
    int team_size, lanes; /* for team kernels */
    void *result;
    qn_space result_space;
} qn_job;

typedef struct {
    qn_status (*start)(qn_exec *exec, const qn_exec_options *options);
    void (*stop)(qn_exec *exec); /* also after a failed start */
    qn_status (*fence)(qn_exec *exec);
    qn_status (*alloc)(qn_exec *exec, qn_block *block); /* no room: QN_OK and no data */
    void (*free)(qn_exec *exec, qn_block *block);
    qn_status (*copy)(qn_exec *exec, const qn_transfer *transfer);
    qn_status (*zero)(qn_exec *exec, void *start, qn_space space, int64_t bytes);
    int64_t (*available)(const qn_exec *exec, qn_space space);
    int (*team_size)(int lanes, bool largest);
    qn_status (*run)(qn_exec *exec, const qn_job *job);
} qn_backend_ops;

/* Host memory that CPU launches reuse. */
typedef struct {
    char *data;
    int64_t bytes;
} qn_spare;

struct qn_exec {
    const qn_backend_ops *ops;
    qn_backend backend;
    int listener_count;
    int threads;
    int64_t scratch_bytes_max;
    void *state; /* the back end's */
    qn_spare partials, crews;

    qn_block *newest_block;
    qn_memory_use use[QN_SPACES];
    int64_t allocations, failing_allocation;

    const qn_queue_ops *queue_ops;
    qn_queue main_queue, *queue; /* the second is the selected one */
    qn_possession *newest_possession;
    qn_graph *graph;    /* whose work is being given */
    int64_t host_turns; /* counts all that a graph could not replay */
    int64_t epoch;      /* counts the moves of the runtime's own memory, which spoil graphs */

    /* A word that the host and kernels can reach, which a kernel sets when it has given up waiting
     * for another rank. From then on no result reaches the host. */
    int32_t *alarm, host_alarm;

    qn_listener listeners[QN_MAX_LISTENERS];
    qn_event regions[QN_MAX_REGION_DEPTH];
    int region_depth;

    char device_name[256], device_id[48];
    int device, multiprocessors; /* of a GPU */
    bool has_mps;                /* processes that share it run side by side */
};

extern const qn_backend_ops qn_serial_ops, qn_openmp_ops, qn_check_ops, qn_cuda_ops;

/* Whether the driver reports a GPU. Defined only with QN_HAVE_CUDA. */
bool qn_cuda_present(void);

/* Starts the GPU driver, if there is one, before a library such as MPI does, and makes a GPU the
 * current one unless `device` is negative. */
void qn_choose_gpu_early(int device);
void qn_cuda_choose_early(int device);

/* Fails if the alarm is set. */
qn_status qn_heed_alarm(const qn_exec *exec);

/* qn_alloc for device memory, which starts on a page on serial and openmp. */
qn_status qn_alloc_on_page(qn_exec *exec, const char *label, int64_t bytes,
                           void **block) QN_MUST_CHECK;

/* The block that starts at `data`, or NULL. */
const qn_block *qn_find_block(const qn_exec *exec, const void *data);

/* qn_copy_bytes without its event. */
qn_status qn_move_bytes(qn_exec *exec, void *to, qn_space to_space, const void *from,
                        qn_space from_space, int64_t bytes);

#endif
