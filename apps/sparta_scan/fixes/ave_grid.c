/* fix ave/grid: time averages in each cell. For a grid or thermal/grid compute it adds up the
 * moments and forms the ratio at the end, so that every particle sampled has the same weight. */
#include <stdlib.h>

#include "fixes/fix.h"
#include "measure/compute.h"

enum { NO_MIXTURE = -1 };

typedef struct {
    int mixture, groups, group;
    cell_quantity quantity;
    int first_sum; /* its columns of the sums */
    bool shares_sums;
} averaged;

typedef struct {
    fix base;
    int64_t every, repeat, frequency;
    bool running;
    reference_list inputs;
    averaged *columns;
    int64_t samples, samples_in_window, sampled_age;
} ave_grid;

/* Gives input n its place among the `*sums` columns so far. */
static qn_status place_input(simulation *sim, ave_grid *average, int n, int *sums) {
    const reference *input = &average->inputs.of[n];
    QN_TRY(reference_require_cells(sim, input));
    averaged *column = &average->columns[n];
    *column = (averaged){.mixture = NO_MIXTURE, .first_sum = *sums};
    const compute *source = input->kind == 'c' ? named_find(sim->computes, input->name) : NULL;
    if (!source || source->kind != COMPUTE_MOMENTS) {
        ++*sums;
        return QN_OK;
    }
    QN_TRY(require_same_groups(sim, source->mixture, source->groups));
    const int index = QN_MAX(input->index, 1) - 1;
    column->mixture = source->mixture;
    column->groups = source->groups;
    column->group = index / source->wanted_count;
    column->quantity = (cell_quantity)source->wanted[index % source->wanted_count];
    for (int earlier = 0; earlier < n; earlier++) {
        if (average->columns[earlier].mixture != column->mixture) continue;
        column->first_sum = average->columns[earlier].first_sum;
        column->shares_sums = true;
        return QN_OK;
    }
    *sums += column->groups * MOMENTS;
    return QN_OK;
}

static qn_status define(simulation *sim, fix *item, qn_args *args) {
    ave_grid *average = (ave_grid *)item;
    average->sampled_age = -1;
    arg_cell_group(args);
    average->every = qn_arg_int(args, "Nevery", 1, INT32_MAX);
    average->repeat = qn_arg_int(args, "Nrepeat", 1, INT32_MAX);
    average->frequency = qn_arg_int(args, "Nfreq", 1, STEP_LIMIT);
    if (average->frequency % average->every ||
        average->repeat * average->every > average->frequency) {
        return qn_args_fail(args,
                            "Nfreq must be a multiple of Nevery, and at least Nrepeat * Nevery");
    }
    do {
        QN_TRY(references_take(sim, args, &average->inputs));
    } while (qn_args_left(args) && is_reference(qn_arg_peek(args, 0)));
    average->running = qn_arg_is(args, "ave") && qn_arg_choice(args, "ave", "one|running") == 1;
    if (qn_args_left(args)) qn_arg_unknown(args, "ave/grid keyword");
    QN_TRY(qn_args_end(args));

    const int count = average->inputs.count;
    QN_TRY(allocate("a fix", count, sizeof(averaged), (void **)&average->columns));
    int sums = 0;
    for (int n = 0; n < count; n++) QN_TRY(place_input(sim, average, n, &sums));
    QN_TRY(qn_require_memory(sim->app, "storing the averages",
                             8.0 * (sums + count) * (double)local_cells(sim), 0));
    QN_TRY(field_fit(sim, &item->sums, "sums over time", sums));
    return field_fit(sim, &item->values, "averages", count);
}

static qn_status add_column(simulation *sim, ave_grid *average, int sum, qn_const_f64_1d values) {
    return qn_launch(sim->exec, blend_column, local_cells(sim),
                     field_column(average->base.sums, sum), values, average->samples > 0, 1);
}

static qn_status take_sample(simulation *sim, ave_grid *average) {
    for (int n = 0; n < average->inputs.count; n++) {
        const averaged *column = &average->columns[n];
        if (column->mixture == NO_MIXTURE) {
            qn_const_f64_1d values;
            QN_TRY(reference_cells(sim, &average->inputs.of[n], &values));
            QN_TRY(add_column(sim, average, column->first_sum, values));
        } else if (!column->shares_sums) {
            cell_field moments;
            QN_TRY(require_same_groups(sim, column->mixture, column->groups));
            QN_TRY(mixture_moments(sim, column->mixture, &moments));
            for (int which = 0; which < moments.extent[1]; which++) {
                QN_TRY(add_column(sim, average, column->first_sum + which,
                                  field_column(moments, which).ro));
            }
        }
    }
    average->samples++;
    average->samples_in_window++;
    return QN_OK;
}

static qn_status form_averages(simulation *sim, ave_grid *average) {
    const cell_field sums = average->base.sums;
    for (int n = 0; n < average->inputs.count; n++) {
        const averaged *column = &average->columns[n];
        const qn_f64_1d values = field_column(average->base.values, n);
        if (column->mixture == NO_MIXTURE) {
            QN_TRY(qn_launch(sim->exec, blend_column, local_cells(sim), values,
                             field_column(sums, column->first_sum).ro, 0,
                             1 / (double)average->samples));
        } else {
            const cell_field moments =
                field_columns(sums, column->first_sum, (int64_t)column->groups * MOMENTS);
            QN_TRY(form_cell_quantity(sim, moments, column->group, column->quantity,
                                      average->samples, values));
        }
    }
    sim->version++;
    return QN_OK;
}

/* A window is Nrepeat samples that end on a multiple of Nfreq. One that began before the fix did,
 * or that reset_timestep broke, gives no average. */
static qn_status sample_if_due(simulation *sim, fix *item) {
    ave_grid *average = (ave_grid *)item;
    const int64_t ahead =
        (average->frequency - sim->step % average->frequency) % average->frequency;
    const int64_t place = average->repeat - 1 - ahead / average->every;
    if (ahead % average->every || place < 0 || average->sampled_age == sim->age) return QN_OK;
    if (place == 0) {
        average->samples_in_window = 0;
        if (!average->running) average->samples = 0;
    }
    if (place != average->samples_in_window) return QN_OK;
    average->sampled_age = sim->age;
    QN_TRY(take_sample(sim, average));
    return ahead == 0 ? form_averages(sim, average) : QN_OK;
}

static void destroy(fix *item) {
    ave_grid *average = (ave_grid *)item;
    free(average->inputs.of);
    free(average->columns);
}

const fix_style AVE_GRID = {.bytes = sizeof(ave_grid),
                            .define = define,
                            .begin_run = sample_if_due,
                            .end_step = sample_if_due,
                            .destroy = destroy};
