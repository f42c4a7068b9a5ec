/* Memory that other processes of the node can map, for the direct transport. Nothing here sets an
 * error message: a caller that gets `false` goes another way. */
#ifndef QUERN_CORE_SHARED_H
#define QUERN_CORE_SHARED_H

#include <quern/status.h>

/* What another process needs in order to map it. */
typedef struct {
    char bytes[64];
} qn_shared_name;

typedef struct {
    char *data;
    int64_t bytes;
    qn_shared_name name;
} qn_shared;

/* `device` is a GPU's number. Creating takes `bytes` and gives zeros; opening also takes `name`. On
 * a GPU, all that have opened the memory must close it before its creator destroys it. */
typedef struct {
    bool (*create)(int device, qn_shared *memory);
    bool (*open)(int device, qn_shared *memory);
    void (*close)(int device, const qn_shared *memory);
    void (*destroy)(int device, const qn_shared *memory);

    /* Both have finished on return, and wait for no other work. */
    bool (*zero)(int device, char *first, int64_t bytes);
    bool (*read)(int device, void *to, const void *from, int64_t bytes);

    /* Waits for all of this process's work on the device. */
    void (*settle)(int device);

    /* The address at which kernels can read host memory, or NULL; and the end of that. */
    void *(*attach)(int device, void *host, int64_t bytes);
    void (*detach)(int device, void *host);
} qn_shared_ops;

/* The second is defined only with QN_HAVE_CUDA. */
extern const qn_shared_ops qn_host_shared_ops, qn_cuda_shared_ops;

#endif
