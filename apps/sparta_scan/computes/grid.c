/* compute grid, thermal/grid, pflux/grid and eflux/grid: quantities of each cell, for each group of
 * a mixture. */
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

qn_status sp_require_same_groups(const qn_context *context, int mixture, int groups) {
    const sp_mixture *mix = &context->particles->gas->mixtures[mixture];
    if (mix->groups == groups) return QN_OK;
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
    static const struct {
        const qn_style *style;
        const char *names;
        sp_cell_quantity first;
    } kinds[] = {{&sp_compute_grid, SP_GRID_QUANTITY_NAMES, SP_QUANTITY_N},
                 {&sp_compute_thermal_grid, SP_THERMAL_QUANTITY_NAMES, SP_QUANTITY_THERMAL_TEMP},
                 {&sp_compute_pflux_grid, SP_STRESS_NAMES, SP_QUANTITY_STRESS},
                 {&sp_compute_eflux_grid, SP_HEAT_FLUX_NAMES, SP_QUANTITY_HEAT_FLUX}};
    int kind = 0;
    while (kind + 1 < QN_COUNT_OF(kinds) && kinds[kind].style != compute->source.style) kind++;
    QN_TRY(sp_arg_values(compute, args, kinds[kind].names, kinds[kind].first));
    compute->moments =
        compute->mixture + (kinds[kind].first >= SP_QUANTITY_STRESS ? SP_MIXTURE_LIMIT : 0);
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
    QN_TRY(sp_require_same_groups(context, compute->mixture, compute->groups));
    QN_TRY(sp_mixture_moments(context, compute->moments, &moments));
    for (int column = 0; column < compute->source.columns; column++)
        QN_TRY(sp_form_cell_quantity(
            context, moments, column / compute->wanted_count,
            (sp_cell_quantity)compute->wanted[column % compute->wanted_count], 1,
            sp_field_column(context->domain, compute->source.values, column)));
    return QN_OK;
}

#define MOMENT_STYLE                                                                               \
    { .bytes = sizeof(sp_cell_compute), .define = define, .update = update }

const qn_style sp_compute_grid = MOMENT_STYLE, sp_compute_thermal_grid = MOMENT_STYLE,
               sp_compute_pflux_grid = MOMENT_STYLE, sp_compute_eflux_grid = MOMENT_STYLE;
