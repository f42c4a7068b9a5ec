/* fix ave/grid: time averages in each cell. For a grid or thermal/grid compute it adds up the
 * moments and forms the ratio at the end, so that every particle sampled has the same weight. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "measure/compute.h"
#include "output/restart_averages.h"

enum { NO_MIXTURE = -1 };

typedef struct {
    int mixture, groups, group;
    cell_quantity quantity;
    int first_sum; /* its columns of the sums */
    bool shares_sums;
} averaged;

typedef struct {
    time_sums gathered;
    int64_t every, repeat;
    bool running;
    reference_list inputs;
    averaged *columns;
} ave_grid;

/* Gives input n its place among the `*sums` columns so far. */
static qn_status place_input(simulation *sim, ave_grid *average, int n, int *sums) {
    const reference *input = &average->inputs.of[n];
    QN_TRY(reference_require_cells(sim, input));
    QN_TRY(reference_require_interval(sim, input, average->every));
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

static void describe_schedule(FILE *text, const ave_grid *average) {
    fprintf(text, "%" PRId64 " %" PRId64 " %" PRId64 " %s", average->every, average->repeat,
            average->gathered.base.frequency, average->running ? "running" : "one");
}

/* Writes what an input measures, whatever the deck calls it. Inputs can depend on one another in a
 * circle, so only `depth` levels are followed. */
static void describe_input(FILE *text, simulation *sim, const reference *input, int depth) {
    const int column = QN_MAX(input->index, 1) - 1;
    const compute *source = input->kind == 'c' ? named_find(sim->computes, input->name) : NULL;
    const fix *other = input->kind == 'f' ? named_find(sim->fixes, input->name) : NULL;
    if (source && source->kind == COMPUTE_MOMENTS) {
        int8_t group_of[SPECIES_LIMIT];
        mixture_groups(&sim->gas.mixtures[source->mixture], group_of);
        fprintf(text, " (quantity %d of group %d in", source->wanted[column % source->wanted_count],
                column / source->wanted_count);
        for (int species = 0; species < sim->gas.species_count; species++) {
            if (group_of[species] >= 0) fprintf(text, " %d:%d", species, group_of[species]);
        }
    } else if (depth && source && source->kind == COMPUTE_PATHS && column < source->columns) {
        fprintf(text, " (path %d of", source->wanted[column]);
        for (int n = 0; n < source->inputs.count; n++) {
            describe_input(text, sim, &source->inputs.of[n], depth - 1);
        }
    } else if (depth && other && other->style == &AVE_GRID && column < other->values.extent[1]) {
        fputs(" (mean ", text);
        describe_schedule(text, (const ave_grid *)other);
        describe_input(text, sim, &((const ave_grid *)other)->inputs.of[column], depth - 1);
    } else {
        fprintf(text, " (%s", input->text);
    }
    fputc(')', text);
}

/* Looks the inputs up as they are now. The caller frees *definition. */
static qn_status plan_sums(simulation *sim, ave_grid *average, int *sums, char **definition) {
    *sums = 0;
    for (int n = 0; n < average->inputs.count; n++) QN_TRY(place_input(sim, average, n, sums));
    size_t size;
    FILE *text = open_memstream(definition, &size);
    if (text) {
        describe_schedule(text, average);
        for (int n = 0; n < average->inputs.count; n++) {
            describe_input(text, sim, &average->inputs.of[n], 3);
            fprintf(text, "@%d", average->columns[n].first_sum);
        }
        if (fclose(text) == 0) return QN_OK;
    }
    return qn_fail(QN_SYSTEM_FAILED, "out of host memory for a fix");
}

static qn_status mark_unformed(simulation *sim, fix *item, averages_state state) {
    item->averages = state;
    sim->version++;
    return qn_view_fill(sim->exec, item->values, state == AVERAGES_ZERO ? 0 : NAN);
}

static qn_status start_afresh(simulation *sim, ave_grid *average, int sums, averages_state state) {
    time_sums *gathered = &average->gathered;
    gathered->samples = gathered->samples_in_window = 0;
    gathered->sampled_age = -1;
    const int count = average->inputs.count;
    QN_TRY(qn_require_memory(sim->app, "storing the averages",
                             8.0 * (sums + count) * (double)local_cells(sim), 0));
    QN_TRY(field_fit(sim, &gathered->base.sums, "sums over time", sums));
    QN_TRY(field_fit(sim, &gathered->base.values, "averages", count));
    return mark_unformed(sim, &gathered->base, state);
}

static qn_status define(simulation *sim, fix *item, qn_args *args) {
    ave_grid *average = (ave_grid *)item;
    arg_cell_group(args);
    average->every = qn_arg_int(args, "Nevery", 1, INT32_MAX);
    average->repeat = qn_arg_int(args, "Nrepeat", 1, INT32_MAX);
    item->frequency = qn_arg_int(args, "Nfreq", 1, STEP_LIMIT);
    if (item->frequency % average->every || average->repeat * average->every > item->frequency) {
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
    int sums;
    QN_TRY(plan_sums(sim, average, &sums, &average->gathered.definition));
    if (restart_claim_averages(sim, &average->gathered, sums, count)) return QN_OK;
    /* A continued job's first frame follows true averages, among which zeros would pass. */
    return start_afresh(sim, average, sums,
                        sim->saved_averages.just_read ? AVERAGES_MISSING : AVERAGES_ZERO);
}

static qn_status add_column(simulation *sim, ave_grid *average, int sum, qn_const_f64_1d values) {
    return qn_launch(sim->exec, blend_column, local_cells(sim),
                     field_column(average->gathered.base.sums, sum), values,
                     average->gathered.samples > 0, 1);
}

/* An input that rests on another fix's averages may have none yet. */
static qn_status inputs_are_formed(simulation *sim, const ave_grid *average, bool *formed) {
    *formed = true;
    for (int n = 0; n < average->inputs.count; n++) {
        if (average->columns[n].mixture != NO_MIXTURE) continue;
        qn_const_f64_1d values;
        QN_TRY(reference_cells(sim, &average->inputs.of[n], &values));
        *formed = *formed && reference_averages(sim, &average->inputs.of[n]) == AVERAGES_FORMED;
    }
    return QN_OK;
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
            QN_TRY(mixture_moments(sim, column->mixture, &moments));
            for (int which = 0; which < moments.extent[1]; which++) {
                QN_TRY(add_column(sim, average, column->first_sum + which,
                                  field_column(moments, which).ro));
            }
        }
    }
    average->gathered.samples++;
    average->gathered.samples_in_window++;
    average->gathered.sampled_age = sim->age;
    return QN_OK;
}

static qn_status form_averages(simulation *sim, ave_grid *average) {
    fix *item = &average->gathered.base;
    const int64_t samples = average->gathered.samples;
    for (int n = 0; n < average->inputs.count; n++) {
        const averaged *column = &average->columns[n];
        const qn_f64_1d values = field_column(item->values, n);
        if (column->mixture == NO_MIXTURE) {
            QN_TRY(qn_launch(sim->exec, blend_column, local_cells(sim), values,
                             field_column(item->sums, column->first_sum).ro, 0,
                             1 / (double)samples));
        } else {
            const cell_field moments =
                field_columns(item->sums, column->first_sum, (int64_t)column->groups * MOMENTS);
            QN_TRY(
                form_cell_quantity(sim, moments, column->group, column->quantity, samples, values));
        }
    }
    item->averages = AVERAGES_FORMED;
    sim->version++;
    return QN_OK;
}

/* A window is Nrepeat samples that end on a multiple of Nfreq. One that began before the fix did,
 * or that reset_timestep broke, gives no average. */
static qn_status sample_if_due(simulation *sim, ave_grid *average) {
    time_sums *gathered = &average->gathered;
    const int64_t frequency = gathered->base.frequency;
    const int64_t ahead = (frequency - sim->step % frequency) % frequency;
    const int64_t place = average->repeat - 1 - ahead / average->every;
    if (ahead % average->every || place < 0 || gathered->sampled_age == sim->age) return QN_OK;
    if (place == 0) {
        gathered->samples_in_window = 0;
        if (!average->running) gathered->samples = 0;
    }
    if (place != gathered->samples_in_window) return QN_OK;
    bool formed;
    QN_TRY(inputs_are_formed(sim, average, &formed));
    if (!formed) return QN_OK;
    QN_TRY(take_sample(sim, average));
    return ahead == 0 ? form_averages(sim, average) : QN_OK;
}

/* Between runs the deck may have removed or replaced a compute, or changed a mixture. */
static qn_status begin_run(simulation *sim, fix *item) {
    ave_grid *average = (ave_grid *)item;
    time_sums *gathered = &average->gathered;
    int sums;
    char *definition;
    QN_TRY(plan_sums(sim, average, &sums, &definition));
    const bool same = strcmp(definition, gathered->definition) == 0;
    free(gathered->definition);
    gathered->definition = definition;
    if (!same) {
        if (gathered->samples) {
            qn_warn(sim->app, "fix %s starts afresh: its inputs have changed", item->id.name);
        }
        QN_TRY(start_afresh(sim, average, sums,
                            item->averages == AVERAGES_ZERO ? AVERAGES_ZERO : AVERAGES_MISSING));
    }
    return sample_if_due(sim, average);
}

static qn_status end_step(simulation *sim, fix *item) {
    ave_grid *average = (ave_grid *)item;
    QN_TRY(sample_if_due(sim, average));
    const bool window_lost = !average->running && sim->step % item->frequency == 0 &&
                             average->gathered.sampled_age != sim->age;
    if (item->averages != AVERAGES_ZERO && !window_lost) return QN_OK;
    return mark_unformed(sim, item, AVERAGES_MISSING);
}

static void destroy(fix *item) {
    ave_grid *average = (ave_grid *)item;
    free(average->gathered.definition);
    free(average->inputs.of);
    free(average->columns);
}

const fix_style AVE_GRID = {.bytes = sizeof(ave_grid),
                            .define = define,
                            .begin_run = begin_run,
                            .end_step = end_step,
                            .destroy = destroy};
