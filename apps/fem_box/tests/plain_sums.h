/* What the tensor operator must give, by sums that know nothing of sum factorisation. Every vertex
 * is moved at random, so that no entry of a Jacobian is zero. Fields are on the host, indexed by
 * global node id, and every rank has all of them. */
#ifndef FEM_TESTS_PLAIN_SUMS_H
#define FEM_TESTS_PLAIN_SUMS_H

#include <stdlib.h>

#include "mesh/points.h"
#include "operators/tensor/tensor.h"
#include "testing/arrays.h"

typedef struct {
    fem_mesh_spec mesh;
    fem_tensor_method method;
} tensor_case;

enum { SEED_U = 3, SEED_V, SEED_STATE }; /* those below move the vertices */

static inline double noise(int seed, int64_t node) {
    qn_random random = seeded((uint64_t)(8 * node + seed));
    return 2 * qn_random_uniform(&random) - 1;
}

/* A field's components are these multiples of one. */
static const double multiples[3] = {1, -2, 0.75};

static inline int64_t node_count(const fem_mesh_spec *mesh) {
    return qn_box_volume(fem_mesh_nodes(mesh));
}

static inline int64_t global_id(const fem_mesh_spec *mesh, const int64_t at[3]) {
    return qn_box_number(fem_mesh_nodes(mesh), at[0], at[1], at[2]);
}

static inline void moved_point(const fem_mesh_spec *mesh, const int64_t at[3], double point[3]) {
    fem_mesh_point(mesh, at[0], at[1], at[2], point);
    for (int d = 0; d < 3; d++)
        point[d] += 0.02 * noise(d, global_id(mesh, at)) / (double)mesh->elements[d];
}

/* A product, and perhaps a diagonal. The caller frees `out` and `diagonal`. */
typedef struct {
    double *out, *diagonal;
    double energy;
} outcome;

static inline double *new_field(const tensor_case *with) {
    double *field = calloc((size_t)node_count(&with->mesh) * 3 + 1, sizeof *field);
    if (!field) abort();
    return field;
}

static inline void free_outcome(outcome found) {
    free(found.out);
    free(found.diagonal);
}

/* For all three components, and without the energy. */
outcome plain_sums(const tensor_case *with, bool unconstrained);

#endif
