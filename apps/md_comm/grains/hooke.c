/* pair_style gran/hooke/history: its commands, its part of a restart file, and its set-up. */
#include "grains/grains.h"

typedef struct {
    qn_const_i32_1d type;
    qn_const_f64_1d radius;
    double sign;
} md_find_radius_args;
QN_DECLARE_REDUCE(md_find_radius, qn_max_f64);

QN_REDUCE_KERNEL(md_find_radius, k, i, most, qn_max_f64) {
    if (qn_at(k->type, i) != 0) qn_max_f64_add(most, k->sign * qn_at(k->radius, i));
}

typedef struct {
    qn_const_f64_2d virial;
    qn_f64_2d values;
} md_add_sphere_virials_args;
QN_DECLARE_KERNEL(md_add_sphere_virials);

QN_KERNEL(md_add_sphere_virials, k, i) {
    for (int n = 0; n < 6; n++) qn_at(k->values, i, 1 + n) += qn_at(k->virial, i, n);
}

#if QN_PASS_HOST
#include <stdlib.h>

#define FRICTION_LIMIT 1e4

static qn_status create(md_pair *pair, md_contact_law law) {
    md_grains *grains;
    QN_TRY(qn_calloc("a potential", 1, sizeof *grains, &grains));
    grains->pair = pair;
    grains->law = law;
    grains->law.per_kt = law.kt > 0 ? 1 / law.kt : 0;
    pair->potential.state = grains;
    return QN_OK;
}

static qn_status settings(md_pair *pair, qn_args *args) {
    md_contact_law law = {.kn = qn_arg_nonnegative(args, "Kn")};
    law.kt = qn_arg_is(args, "NULL") ? law.kn * 2 / 7 : qn_arg_nonnegative(args, "Kt");
    law.gamma_n = qn_arg_nonnegative(args, "gamma_n");
    law.gamma_t = qn_arg_is(args, "NULL") ? law.gamma_n / 2 : qn_arg_nonnegative(args, "gamma_t");
    law.friction = qn_arg_real_in(args, "friction coefficient", 0, FRICTION_LIMIT);
    if (qn_arg_int(args, "damping flag", 0, 1) == 0) law.gamma_t = 0;
    law.never_pulls = qn_arg_is(args, "limit_damping");
    if (qn_args_left(args)) qn_arg_unknown(args, "keyword");
    return create(pair, law);
}

static qn_status coeff(md_pair *pair, qn_span first, qn_span second, QN_UNUSED qn_args *args) {
    for (int64_t type = QN_MAX(first.begin, second.begin); type < QN_MIN(first.end, second.end);
         type++)
        md_grains_of(pair)->has_coeffs[type] = true;
    return QN_OK;
}

/* The history stays with the atoms until a run with another style, since a deck may name this one
 * again with other constants. */
static void destroy(md_pair *pair) {
    md_grains *grains = md_grains_of(pair);
    if (!grains) return;
    md_stop_grains(grains);
    free(grains);
}

/* The largest radius, or with a sign of -1 the negative of the smallest. */
static qn_status find_radius(const md_system *sys, double sign, double *most) {
    QN_TRY(qn_reduce(sys->exec, md_find_radius, sys->set.count, most, .type = sys->atoms.type.ro,
                     .radius = sys->spheres.radius.ro, .sign = sign));
    *most = sys->natoms > 0 ? qn_comm_reduce_f64(sys->comm, QN_OP_MAX, *most) : 0;
    return QN_OK;
}

static qn_status measure_spheres(md_grains *grains) {
    const md_system *sys = grains->pair->sys;
    double negative_smallest;
    QN_TRY(find_radius(sys, 1, &grains->largest_radius));
    QN_TRY(find_radius(sys, -1, &negative_smallest));
    const double diameter = 2 * grains->largest_radius;
    grains->diameter = grains->largest_radius == -negative_smallest ? diameter : 0;
    for (int axis = 0; axis < 3; axis++)
        if (sys->box.periodic[axis] && sys->box.length[axis] < diameter)
            return qn_fail(QN_BAD_INPUT,
                           "a sphere of diameter %g would overlap its own image, as the box is %g "
                           "long along %c; enlarge the box",
                           diameter, sys->box.length[axis], "xyz"[axis]);
    return QN_OK;
}

static qn_status require_settings(const md_pair *pair) {
    QN_TRY(md_require_spheres(pair->sys, "pair_style gran/hooke/history"));
    if (!pair->lists->ghosts->velocities)
        return qn_fail(QN_BAD_INPUT, "pair_style gran/hooke/history needs the velocities of "
                                     "ghosts; add `comm_modify vel yes` above");
    for (int type = 1; type <= pair->sys->types; type++)
        if (!md_grains_of(pair)->has_coeffs[type])
            return qn_fail(QN_BAD_INPUT, "All pair coeffs are not set; add `pair_coeff * *` above");
    return QN_OK;
}

static qn_status prepare(md_pair *pair, md_list_request *request) {
    md_grains *grains = md_grains_of(pair);
    QN_TRY(require_settings(pair));
    QN_TRY(measure_spheres(grains));
    pair->flops_a_pair = 9; /* to see whether it touches, which is all that most pairs need */
    pair->field.cutoff = request->cutoff = 2 * grains->largest_radius;
    request->sends_itself = true;
    md_stop_grains(grains);
    return md_start_grains(grains);
}

/* The step's forces depend on velocities that have changed since, so their virials were kept. */
static qn_status tally_each_atom(md_pair *pair, qn_f64_2d values) {
    return qn_launch(pair->sys->exec, md_add_sphere_virials, pair->sys->set.count,
                     .virial = md_grains_of(pair)->virial.ro, .values = values);
}

/* ---- Restart files ---- */

enum { STORED_WIDTH_LIMIT = 1024 }; /* of a field that qn_columns_read accepts */

static const char group[] = "/hooke";
static const char *const constant_names[] = {"kn", "kt", "gamma_n", "gamma_t", "friction"};
#define CONSTANTS(law)                                                                             \
    { &(law).kn, &(law).kt, &(law).gamma_n, &(law).gamma_t, &(law).friction }

static qn_status write_restart(md_pair *pair, qn_file *file) {
    md_grains *grains = md_grains_of(pair);
    QN_TRY(md_save_history(grains));
    if (grains->history.shear.extent[1] > STORED_WIDTH_LIMIT)
        return qn_fail(QN_BAD_INPUT, "a sphere has had over 300 contacts, which is more than a "
                                     "restart file can keep; use write_data");
    const double *const constants[] = CONSTANTS(grains->law);
    for (int n = 0; n < QN_COUNT_OF(constants); n++)
        qn_file_set_f64(file, group, constant_names[n], *constants[n]);
    bool complete = true;
    for (int type = 1; type <= pair->sys->types; type++) complete &= grains->has_coeffs[type];
    qn_file_set_i64(file, group, "has_coefficients", complete);
    return qn_file_set_i64(file, group, "limit_damping", grains->law.never_pulls);
}

static qn_status read_restart(md_pair *pair, const qn_file *file) {
    md_contact_law law = {0};
    double *const constants[] = CONSTANTS(law);
    for (int n = 0; n < QN_COUNT_OF(constants); n++) {
        QN_TRY(qn_file_get_f64(file, group, constant_names[n], constants[n]));
        if (!isfinite(*constants[n]) || *constants[n] < 0)
            return qn_fail_damaged(file, constant_names[n]);
    }
    int64_t complete, never_pulls;
    QN_TRY(qn_restart_get_count(file, group, "has_coefficients", 1, &complete));
    QN_TRY(qn_restart_get_count(file, group, "limit_damping", 1, &never_pulls));
    law.never_pulls = never_pulls;
    QN_TRY(create(pair, law));
    const qn_span types = {1, complete ? MD_TYPE_LIMIT + 1 : 1};
    return coeff(pair, types, types, NULL);
}

const md_model md_hooke_model = {.short_name = group + 1,
                                 .settings = settings,
                                 .coeff = coeff,
                                 .destroy = destroy,
                                 .prepare = prepare,
                                 .direct_force = md_sum_contacts_directly,
                                 .tally_each_atom = tally_each_atom,
                                 .hidden_energy = md_hidden_grain_energy,
                                 .write_restart = write_restart,
                                 .read_restart = read_restart};
#endif
