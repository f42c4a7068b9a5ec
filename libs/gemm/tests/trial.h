/* A product to test, with its arrays on the host and on the device. */
#ifndef GEMM_TESTS_TRIAL_H
#define GEMM_TESTS_TRIAL_H

#include "testing/backends.h"

#include <quern/gemm.h>
#include <quern/random.h>

typedef enum { RIGHT, LEFT, INTERLEAVED, ODD_PACKS, SCATTERED, SHARED, ARRANGEMENTS } arrangement;

typedef struct {
    arrangement arrangement;
    bool transposed;
    int64_t padding; /* of rows, and of matrices */
    int64_t shift;   /* elements by which the array starts late, to spoil its alignment */
} placement;

typedef struct {
    int64_t size; /* in elements, with the shift and a margin */
    int64_t shift;
    double *host;
    void *device;
} trial_array;

typedef struct {
    qn_exec *exec;
    qn_gemm gemm;
    trial_array a, b, c;
} trial;

typedef enum { SMALL_INTEGERS, REALS } entry_kind;

/* Takes sizes, precision and factors from `gemm`. Entries depend on their place in the batch only.
 * Everything else in the arrays is NaN, as is an operand that BLAS's rules forbid reading. */
trial trial_create(qn_exec *exec, qn_gemm gemm, const placement where[3], entry_kind entries);
void trial_free(trial *of);

/* Between c.host and the device. */
void trial_send_c(const trial *of);
void trial_fetch_c(const trial *of);

/* In c.host. */
double *trial_c(const trial *of, int64_t matrix, int64_t i, int64_t j);

/* Computes the product in c.host, by the definition. */
void trial_multiply_on_host(const trial *of);

#endif
