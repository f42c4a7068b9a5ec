#ifndef QUERN_ALGORITHMS_TESTS_RANDOM_KERNELS_H
#define QUERN_ALGORITHMS_TESTS_RANDOM_KERNELS_H

#include <quern/kernel.h>
#include <quern/random.h>
#include <quern/view.h>

/* A number that depends on every kind of draw and every elementary function. */
QN_INLINE double draw_mixture(qn_random_key key, uint64_t id) {
    qn_random random = qn_random_start(key, id);
    const double uniform = qn_random_uniform(&random), die = qn_random_below(&random, 6);
    const qn_normal_pair normals = qn_random_normals(&random);
    return qn_exp(normals.first) + normals.second + uniform + die;
}

typedef struct {
    qn_random_key key;
    qn_f64_1d drawn;
} draw_args;
QN_DECLARE_KERNEL(draw);

#endif
