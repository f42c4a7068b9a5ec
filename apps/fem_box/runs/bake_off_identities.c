#include "runs/bake_off_identities.h"

#include <quern/reducer.h>

#include "assembly/bake_off.h"
#include "mesh/points.h"
#include "runs/bake_off_fields.h"

/* A field, in CG's direction, and its product. */
typedef struct {
    double energy;                       /* as the operator gives it to CG */
    double energies[FEM_MAX_COMPONENTS]; /* from the two vectors */
    double norm;                         /* of the product */
} trial_product;

static double total(const double parts[FEM_MAX_COMPONENTS]) {
    return parts[0] + parts[1] + parts[2];
}

/* Where nothing is unknown, both are zero. */
static double share_of(double gap, double scale) {
    return gap == 0 ? 0 : gap / scale;
}

static qn_status norm_over(const fem_cg_solver *cg, qn_box nodes, double *norm) {
    return fem_space_distance(&cg->system->space, nodes, cg->product.ro, (qn_const_f64_1d){0},
                              norm);
}

/* Noise is multiplied as in a solve, and other fields as if no node had a Dirichlet value. */
static qn_status multiply(const fem_cg_solver *cg, qn_f64_1d energy, fem_trial_field field,
                          trial_product *made) {
    const fem_node_space *space = &cg->system->space;
    const fem_tensor_product product = {.in = cg->direction.ro,
                                        .out = cg->product,
                                        .energy = energy.data,
                                        .unconstrained = field.seed == 0};
    QN_TRY(fem_set_field(space, field, cg->direction));
    QN_TRY(fem_tensor_apply(&cg->system->op.tensor, product));
    QN_TRY(qn_copy_bytes(space->exec, &made->energy, QN_HOST, energy.data, QN_DEVICE,
                         sizeof made->energy));
    made->energy = qn_comm_reduce_f64(space->comm, QN_OP_SUM, made->energy);
    QN_TRY(fem_dot_components(space, cg->direction.ro, cg->product.ro, made->energies));
    return norm_over(cg, space->lattice.owned, &made->norm);
}

/* Polynomials of low degree, and a smooth solution, would miss a fault in the high modes. */
static qn_status try_noise(const fem_cg_solver *cg, qn_f64_1d energy, fem_identity_gaps *gaps) {
    const fem_node_space *space = &cg->system->space;
    const fem_trial_field noise[2] = {{.seed = 1}, {.seed = 2}};
    trial_product made[2];
    double crossed[2][FEM_MAX_COMPONENTS], gap = 0;
    for (int n = 0; n < 2; n++) {
        QN_TRY(multiply(cg, energy, noise[n], &made[n]));
        QN_TRY(fem_set_field(space, noise[1 - n], cg->direction));
        QN_TRY(fem_dot_components(space, cg->direction.ro, cg->product.ro, crossed[n]));
    }
    gaps->scale = made[1].norm;
    gaps->symmetry = share_of(total(crossed[0]) - total(crossed[1]), made[0].norm + made[1].norm);
    gaps->energy = fabs(share_of(made[1].energy - total(made[1].energies), made[1].energy));

    QN_TRY(fem_set_field(space, noise[1], cg->direction));
    QN_TRY(fem_bake_off_add_residual(space, (fem_bake_off_job){.kind = cg->system->op.equation.kind,
                                                               .u = cg->direction.ro,
                                                               .sum = cg->product}));
    QN_TRY(norm_over(cg, space->lattice.owned, &gap));
    gaps->product = share_of(gap, gaps->scale);
    return QN_OK;
}

/* For mass the field is constant, and for the Laplacian it has no constant. Either way the energy
 * of a component is the sum of its coefficients' squares. */
static void compare_energies(int components, const fem_trial_field *field,
                             const trial_product *made, double *gap) {
    double whole = 0;
    for (int c = 0; c < components; c++) {
        double squares = 0;
        for (int a = 0; a < 4; a++) squares += field->affine[c][a] * field->affine[c][a];
        qn_max_f64_add(gap, fabs(made->energies[c] / squares - 1));
        whole += squares;
    }
    qn_max_f64_add(gap, fabs(made->energy / whole - 1));
}

/* Each component has a field of its own, so that a mix-up shows. */
static qn_status try_polynomials(const fem_cg_solver *cg, qn_f64_1d energy,
                                 fem_identity_gaps *gaps) {
    const fem_node_space *space = &cg->system->space;
    const fem_tensor_data *tensor = &cg->system->op.tensor.data;
    const fem_trial_field constant = {.affine = {{0, 0, 0, 1}, {0, 0, 0, -0.7}, {0, 0, 0, 0.4}}};
    fem_trial_field linear = {.affine = {{0.3, -0.5, 0.7}, {-0.8, 0.2, 0.4}, {0.5, 0.6, -0.1}}};
    trial_product made;
    QN_TRY(multiply(cg, energy, constant, &made));
    if (tensor->method.integral == FEM_MASS) {
        compare_energies(space->components, &constant, &made, &gaps->energy);
        return QN_OK;
    }
    const double of_constant = made.norm;

    /* A skewed element's section across x is quadratic in x, which is too much for two Lobatto
     * points. So with them, only fields that are level along x pass the patch test. */
    if (cg->system->op.tensor.basis.points == 2 && fem_mesh_is_skewed(&space->layout.spec))
        for (int c = 0; c < FEM_MAX_COMPONENTS; c++) linear.affine[c][0] = 0;
    double inside = 0;
    QN_TRY(multiply(cg, energy, linear, &made));
    QN_TRY(norm_over(cg, space->lattice.unknown, &inside));
    compare_energies(space->components, &linear, &made, &gaps->energy);
    gaps->constants = of_constant / (gaps->scale + made.norm);
    gaps->patch = inside / (gaps->scale + made.norm);
    return QN_OK;
}

qn_status fem_try_identities(const fem_cg_solver *cg, fem_identity_gaps *gaps) {
    qn_exec *exec = cg->system->space.exec;
    qn_f64_1d energy;
    *gaps = (fem_identity_gaps){0};
    QN_TRY(qn_view_create(exec, &energy, "trial energy", QN_DEVICE, 1));
    qn_status status = try_noise(cg, energy, gaps);
    if (status == QN_OK) status = try_polynomials(cg, energy, gaps);
    qn_view_free(exec, &energy);
    return status;
}
