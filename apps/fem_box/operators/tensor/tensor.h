/* One matrix-free operator for any order and any shape of element: a restriction to the elements,
 * a basis that is applied an axis at a time, geometric factors, and the functions of
 * physics/pointwise.h. Rows and columns of Dirichlet nodes are zero. */
#ifndef FEM_OPERATORS_TENSOR_TENSOR_H
#define FEM_OPERATORS_TENSOR_TENSOR_H

#include "basis/even_odd.h"
#include "operators/tensor/restriction.h"
#include "physics/pointwise.h"
#include "physics/problem.h"

QN_BEGIN_C

/* What is integrated, and by which rule. The last two are for orders 1 and 2, with stored factors.
 */
typedef enum {
    FEM_MASS,                 /* order + 2 Gauss points */
    FEM_DIFFUSION,            /* the same */
    FEM_COLLOCATED_DIFFUSION, /* on the nodes */
    FEM_LEAN_DIFFUSION,       /* order + 1 Gauss points, as the assembly has */
    FEM_LEAN_REACTION         /* the same, and mass too */
} fem_integral;

/* Macros, so that they are constants for array sizes and templates. */
#define FEM_POINTS_1D(integral, order) ((order) + ((integral) <= FEM_DIFFUSION ? 2 : 1))
#define FEM_HAS_DIFFUSION(integral) ((integral) != FEM_MASS)
#define FEM_HAS_MASS(integral) ((integral) == FEM_MASS || (integral) == FEM_LEAN_REACTION)
/* At a point; mass's is the last. */
#define FEM_FACTORS(integral)                                                                      \
    (FEM_DIFFUSION_FACTORS * FEM_HAS_DIFFUSION(integral) + FEM_HAS_MASS(integral))

fem_integral fem_integral_of(fem_problem_kind kind);

static inline FEM_CONSTEXPR fem_quadrature_rule fem_rule_of(fem_integral integral) {
    return integral == FEM_COLLOCATED_DIFFUSION ? FEM_LOBATTO : FEM_GAUSS;
}

typedef struct {
    fem_integral integral;
    fem_problem_kind kind; /* gives the conductivity */
    bool recomputed;       /* no factors are kept; for trilinear elements and conductivity 1 */
    bool tuned;
} fem_tensor_method;

/* Elements are kept in batches, within which the same quantity of each lies together: a pack on
 * the CPU, and a block of threads on a GPU. The last batch is filled up with the last element. */
typedef struct {
    int batch;  /* elements */
    int degree; /* of the map from the reference cube, 1 or 2 */
    /* (batch, 3 times the lexicographic node of that map plus the axis, element) */
    qn_f64_3d nodes;
    qn_f64_2d factors; /* (batch, the sum of the steps below) */
    int64_t element_step, point_step, plane_step, factor_step;
} fem_element_geometry;

/* Each batch's factors start on a GPU's cache line. */
enum { FEM_BATCH_UNIT = 16 };

/* What kernels need of an operator. */
typedef struct {
    fem_tensor_method method;
    int order, components;
    const fem_tensor_basis *basis; /* in device memory */
    fem_restriction restriction;
    fem_element_geometry geometry;
} fem_tensor_data;

typedef struct fem_cpu_plan fem_cpu_plan;

/* How the tuned GPU form's threads share out a batch. */
typedef struct {
    int threads;
    int64_t blocks;
    qn_u32_2d entries; /* (batch, the restriction's entries in the threads' order) */
    /* Places in shared memory: each thread's line along x and then along y, or -1 for none; and
     * then each entry's node. */
    qn_i16_1d schedule;
    qn_f64_1d energies; /* one for each warp */
} fem_gpu_plan;

/* All zeros is an empty operator. */
typedef struct {
    const fem_node_space *space;
    fem_tensor_data data;
    fem_tensor_basis basis;
    fem_halved_basis halved;
    qn_u8_1d basis_copy;
    qn_f64_1d energies; /* one for each batch */
    fem_cpu_plan *cpu;  /* of the tuned CPU form */
    fem_gpu_plan gpu;
} fem_tensor_operator;

/* Local. Borrows a numbered space, whose fixture has its tables during this call. Mass with a
 * reaction is zero until it is linearised. The caller frees *tensor, even after a failure. */
qn_status fem_tensor_create(const fem_node_space *space, fem_tensor_method method,
                            fem_tensor_operator *tensor) QN_MUST_CHECK;
void fem_tensor_free(fem_tensor_operator *tensor);

/* Local. Finds the stored factors, with u^2 linearised about a state, ghosts included, that may be
 * empty for zero. */
qn_status fem_tensor_linearise(const fem_tensor_operator *tensor,
                               qn_const_f64_1d state) QN_MUST_CHECK;

/* One product, of all the components. */
typedef struct {
    qn_const_f64_1d in; /* with its ghosts up to date */
    qn_f64_1d out;
    double *energy;     /* NULL, or device memory for this rank's part of in . out */
    bool unconstrained; /* as if no node had a Dirichlet value */
} fem_tensor_product;

/* Collective. Both leave the ghosts zero. */
qn_status fem_tensor_apply(const fem_tensor_operator *tensor,
                           fem_tensor_product product) QN_MUST_CHECK;
qn_status fem_tensor_diagonal(const fem_tensor_operator *tensor, qn_f64_1d diagonal) QN_MUST_CHECK;

/* Bytes that an operator keeps, for so many elements and nodes. */
double fem_tensor_bytes(fem_tensor_method method, const fem_mesh_spec *spec, int components,
                        double elements, double nodes);

/* What the tuned GPU form adds to that, with the last batch's filling. */
double fem_gpu_plan_bytes(fem_tensor_method method, const fem_mesh_spec *spec, double elements);

/* ---- For tensor.c: each form's sums over this rank's elements. All are local. ---- */

typedef qn_status fem_tensor_form(const fem_tensor_operator *tensor, fem_tensor_product product);
fem_tensor_form fem_tensor_portable, fem_tensor_cpu, fem_tensor_gpu;

qn_status fem_tensor_portable_diagonal(const fem_tensor_operator *tensor,
                                       qn_f64_1d diagonal) QN_MUST_CHECK;

/* Fills in data.geometry's layout and nodes, for batches of this many elements. */
qn_status fem_geometry_create(fem_tensor_operator *tensor, int batch) QN_MUST_CHECK;

/* The caller frees *plan, even after a failure. Freeing accepts NULL. */
qn_status fem_cpu_plan_create(const fem_tensor_operator *tensor, fem_cpu_plan **plan) QN_MUST_CHECK;
void fem_cpu_plan_free(qn_exec *exec, fem_cpu_plan *plan);

/* The batch that the tuned GPU form needs. */
int fem_gpu_batch(fem_tensor_method method, int order);

/* The caller frees the plan's views, even after a failure. */
qn_status fem_gpu_plan_create(const fem_tensor_operator *tensor, fem_gpu_plan *plan) QN_MUST_CHECK;

QN_END_C

#endif
