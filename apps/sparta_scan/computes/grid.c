/* compute grid and compute thermal/grid: quantities of each cell, for each group of a mixture. */
#include "computes/styles.h"

qn_status sp_arg_values(sp_cell_compute *compute, qn_args *args, const char *names, int first) {
    do {
        if (compute->wanted_count == SP_COMPUTE_VALUE_LIMIT)
            return qn_args_fail(args, "a compute can have at most %d values",
                                SP_COMPUTE_VALUE_LIMIT);
        compute->wanted[compute->wanted_count++] =
            first + qn_arg_choice(args, "compute value", names);
    } while (qn_args_left(args));
    return qn_args_status(args);
}

qn_status sp_require_same_groups(const qn_context *context, const sp_cell_compute *compute) {
    const sp_mixture *mix = &context->particles->gas->mixtures[compute->mixture];
    if (mix->groups == compute->groups) return QN_OK;
    return qn_fail(QN_BAD_INPUT,
                   "the groups of mixture %s have changed since a compute was defined on them; "
                   "define it afterwards",
                   mix->name);
}

static qn_status define(qn_context *context, void *self, qn_args *args) {
    sp_cell_compute *compute = self;
    const sp_gas_description *gas = context->particles->gas;
    QN_TRY(sp_require_grid(context->domain, args));
    qn_arg_group(context->script, args);
    compute->mixture = sp_gas_arg_mixture(gas, args);
    compute->groups = gas->mixtures[compute->mixture].groups;
    QN_TRY(compute->source.style == &sp_compute_grid
               ? sp_arg_values(compute, args, SP_GRID_QUANTITY_NAMES, 0)
               : sp_arg_values(compute, args, SP_THERMAL_QUANTITY_NAMES, SP_QUANTITY_THERMAL_TEMP));
    if (compute->groups == 0) return qn_args_fail(args, "the compute's mixture has no species");
    compute->source.scope = context->cells;
    compute->source.columns = compute->groups * compute->wanted_count;
    const double columns = compute->source.columns + (double)compute->groups * SP_MOMENTS;
    return qn_require_memory(context->script->app, "the compute",
                             8 * columns * (double)context->domain->set.count, 0);
}

static qn_status update(qn_context *context, void *self) {
    const sp_cell_compute *compute = self;
    sp_cell_field moments;
    QN_TRY(sp_require_same_groups(context, compute));
    QN_TRY(sp_mixture_moments(context, compute->mixture, &moments));
    for (int column = 0; column < compute->source.columns; column++)
        QN_TRY(sp_form_cell_quantity(
            context, moments, column / compute->wanted_count,
            (sp_cell_quantity)compute->wanted[column % compute->wanted_count], 1,
            sp_field_column(context->domain, compute->source.values, column)));
    return QN_OK;
}

const qn_style sp_compute_grid = {
    .bytes = sizeof(sp_cell_compute), .define = define, .update = update};
const qn_style sp_compute_thermal_grid = {
    .bytes = sizeof(sp_cell_compute), .define = define, .update = update};
