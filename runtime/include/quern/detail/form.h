/* The seam between a compiled kernel and the back end that runs it. Nothing here is public. */
#ifndef QUERN_DETAIL_FORM_H
#define QUERN_DETAIL_FORM_H

#include <quern/memory.h>
#include <quern/shape.h>

QN_BEGIN_C

struct qn_team;

typedef enum { QN_PATTERN_FOR, QN_PATTERN_REDUCE, QN_PATTERN_SCAN } qn_pattern;

enum { QN_TEAM_RANK = 0 };

/* One CPU thread's piece of a launch: items [begin, end), counted from the shape's first. */
typedef struct {
    const qn_shape *shape;
    int64_t begin, end;
    void *value; /* a reducer's running value, in and out */
    bool final;
    const struct qn_team *team;
} qn_work;

/* What a GPU kernel is told about its launch. */
typedef struct {
    int64_t count, begin[4], extent[4];
    uint64_t reciprocal[4]; /* 2^64 / extent, rounded up, when count fits 32 bits */
    void *partials;         /* a value for each block */
    unsigned *finished;     /* how many blocks have stored theirs; zero between launches */
    void *result;
    bool final;
} qn_cuda_grid;

/* Threads in a block of a range kernel, at most. */
enum { QN_CUDA_BLOCK = 256 };

/* A kernel as one pass compiled it. */
typedef struct {
    const char *label;
    qn_pattern pattern;
    int rank; /* of its index, or QN_TEAM_RANK */
    bool vectorised;
    int value_bytes;
    void (*init)(void *value);
    void (*join)(void *value, const void *other);
    void (*run)(const void *args, const qn_work *work);
    const void *cuda_function; /* takes (name_args, qn_cuda_grid) */
    int args_bytes;
} qn_kernel_form;

/* A kernel as the file that launches it declared it. */
typedef struct {
    const qn_kernel_form *host, *check, *cuda;
    int args_bytes, value_bytes;
} qn_kernel_forms;

qn_status qn_dispatch(qn_exec *exec, const qn_kernel_forms *forms, const qn_shape *shape,
                      const void *args, void *result, qn_space result_space) QN_MUST_CHECK;

QN_END_C

#endif
