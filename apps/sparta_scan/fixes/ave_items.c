/* fix ave/grid and fix ave/surf: time averages for each cell or element. For a compute of a cell's
 * moments it adds those up and forms the ratio at the end, so that every particle sampled has the
 * same weight. */
#include <quern/script.h>

/* to = kept * to + factor * from, where `to` is not read if `kept` is 0. Items outside the group
 * get nothing added. */
typedef struct {
    qn_f64_1d to;
    qn_const_f64_1d from;
    double kept, factor;
    qn_const_i32_1d mask;
    int32_t group;
} blend_column_args;
QN_DECLARE_KERNEL(blend_column);

QN_SIMD_KERNEL(blend_column, k, item) {
    const double added =
        qn_in_group(k->mask, k->group, item) ? k->factor * qn_at(k->from, item) : 0;
    qn_at(k->to, item) = k->kept == 0 ? added : k->kept * qn_at(k->to, item) + added;
}

#if QN_PASS_HOST
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "fixes/saved_averages.h"

enum { NO_MOMENTS = -1 };

typedef struct {
    int moments, groups, group;
    sp_cell_quantity quantity;
    int first_sum; /* its columns of the sums */
    bool shares_sums;
} averaged;

typedef struct {
    sp_time_sums gathered;
    bool running;
    int group; /* of elements */
    averaged *columns;
} item_average;

static const qn_references *inputs_of(const item_average *average) {
    return &average->gathered.source.inputs;
}

static qn_columns *set_of(const item_average *average) {
    return average->gathered.source.scope->set;
}

/* Gives input n its place among the `*sums` columns so far. */
static qn_status place_input(qn_context *context, item_average *average, int n, int *sums) {
    const qn_reference *input = &inputs_of(average)->of[n];
    QN_TRY(qn_reference_require_items(context->script, input, average->gathered.source.scope));
    QN_TRY(qn_reference_require_interval(context->script, input, average->gathered.every));
    averaged *column = &average->columns[n];
    *column = (averaged){.moments = NO_MOMENTS, .first_sum = *sums};
    const sp_cell_compute *source =
        sp_as_moment_compute(qn_reference_source(context->script, input));
    if (!source) {
        ++*sums;
        return QN_OK;
    }
    QN_TRY(sp_require_same_groups(context, source->mixture, source->groups));
    const int index = QN_MAX(input->index, 1) - 1;
    column->moments = source->moments;
    column->groups = source->groups;
    column->group = index / source->wanted_count;
    column->quantity = (sp_cell_quantity)source->wanted[index % source->wanted_count];
    for (int earlier = 0; earlier < n; earlier++) {
        if (average->columns[earlier].moments != column->moments) continue;
        column->first_sum = average->columns[earlier].first_sum;
        column->shares_sums = true;
        return QN_OK;
    }
    *sums += column->groups * SP_MOMENTS;
    return QN_OK;
}

static void describe_schedule(FILE *text, const item_average *average) {
    fprintf(text, "%" PRId64 " %" PRId64 " %" PRId64 " %s", average->gathered.every,
            average->gathered.repeat, average->gathered.source.frequency,
            average->running ? "running" : "one");
    if (average->group) fprintf(text, " in %d", average->group);
}

/* Writes what an input measures, whatever the deck calls it. Inputs can depend on one another in a
 * circle, so only `depth` levels are followed. */
static void describe_input(FILE *text, qn_context *context, const qn_reference *input, int depth) {
    const int column = QN_MAX(input->index, 1) - 1;
    const qn_source *other = qn_reference_source(context->script, input);
    const sp_cell_compute *source = (const sp_cell_compute *)other;
    const bool follows = depth && other && column < other->columns;
    if (other && sp_as_moment_compute(other)) {
        int8_t group_of[SP_SPECIES_LIMIT];
        sp_mixture_groups(&context->particles->gas->mixtures[source->mixture], group_of);
        fprintf(text, " (quantity %d of group %d in", source->wanted[column % source->wanted_count],
                column / source->wanted_count);
        for (int species = 0; species < context->particles->gas->species_count; species++) {
            if (group_of[species] >= 0) fprintf(text, " %d:%d", species, group_of[species]);
        }
    } else if (follows && other->style == &sp_compute_lambda_grid) {
        fprintf(text, " (path %d of", source->wanted[column]);
        for (int n = 0; n < other->inputs.count; n++) {
            describe_input(text, context, &other->inputs.of[n], depth - 1);
        }
    } else if (follows && other->frequency && other->scope) {
        fputs(" (mean ", text);
        describe_schedule(text, (const item_average *)other);
        describe_input(text, context, &other->inputs.of[column], depth - 1);
    } else if (!follows || !sp_describe_wall_column(text, other, column)) {
        fprintf(text, " (%s", input->text);
    }
    fputc(')', text);
}

/* Looks the inputs up as they are now. The caller frees *definition. */
static qn_status plan_sums(qn_context *context, item_average *average, int *sums,
                           char **definition) {
    *sums = 0;
    for (int n = 0; n < inputs_of(average)->count; n++)
        QN_TRY(place_input(context, average, n, sums));
    size_t size;
    FILE *text = open_memstream(definition, &size);
    if (text) {
        describe_schedule(text, average);
        for (int n = 0; n < inputs_of(average)->count; n++) {
            describe_input(text, context, &inputs_of(average)->of[n], 3);
            fprintf(text, "@%d", average->columns[n].first_sum);
        }
        if (fclose(text) == 0) return QN_OK;
    }
    return qn_fail(QN_SYSTEM_FAILED, "out of host memory for a fix");
}

static qn_status start_afresh(qn_context *context, item_average *average, int sums,
                              qn_averages state) {
    sp_time_sums *gathered = &average->gathered;
    gathered->samples = gathered->samples_in_window = 0;
    gathered->sampled_age = -1;
    const int count = inputs_of(average)->count;
    QN_TRY(qn_require_memory(context->script->app, "storing the averages",
                             8.0 * (sums + count) * (double)set_of(average)->count, 0));
    QN_TRY(sp_fit_time_sums(context, gathered, sums, count));
    return sp_mark_unformed(context, &gathered->source, state);
}

static qn_status define(qn_context *context, void *self, qn_args *args) {
    item_average *average = self;
    qn_source *item = self;
    QN_TRY(sp_require_grid(context->domain, args));
    const bool of_cells = item->style == &sp_fix_ave_grid;
    average->group = of_cells ? qn_arg_group(context->script, args)
                              : qn_arg_group_of(&context->domain->surface->groups, args);
    QN_TRY(sp_take_schedule(context->script, args, &average->gathered));
    average->running = qn_arg_is(args, "ave") && qn_arg_choice(args, "ave", "one|running") == 1;
    if (qn_args_left(args))
        qn_arg_unknown(args, of_cells ? "ave/grid keyword" : "ave/surf keyword");
    QN_TRY(qn_args_end(args));

    const int count = item->columns = item->inputs.count;
    item->scope = of_cells ? context->cells : context->elements;
    QN_TRY(qn_calloc("a fix", count, sizeof(averaged), &average->columns));
    int sums;
    QN_TRY(plan_sums(context, average, &sums, &average->gathered.definition));
    if (sp_restart_claim_averages(context, &average->gathered, sums, count))
        return sp_fit_time_sums(context, &average->gathered, sums, count);
    /* A continued job's first frame follows true averages, among which zeros would pass. */
    return start_afresh(context, average, sums,
                        context->saved_averages.just_read ? QN_AVERAGES_MISSING : QN_AVERAGES_ZERO);
}

static qn_status add_column(qn_context *context, item_average *average, int sum,
                            qn_const_f64_1d values) {
    return qn_launch(context->particles->exec, blend_column, set_of(average)->count,
                     .to = qn_field_column(set_of(average), average->gathered.sums, sum),
                     .from = values, .kept = average->gathered.samples > 0, .factor = 1,
                     .mask = context->domain->surface->groups.mask.ro, .group = average->group);
}

/* An input that rests on another fix's averages may have none yet. */
static qn_status find_worst_input(qn_context *context, const item_average *average,
                                  qn_averages *worst) {
    const qn_references *inputs = inputs_of(average);
    qn_const_f64_1d values;
    *worst = QN_AVERAGES_FORMED;
    for (int n = 0; n < inputs->count; n++)
        if (average->columns[n].moments == NO_MOMENTS)
            QN_TRY(qn_reference_items(context->script, &inputs->of[n], &values, worst));
    return QN_OK;
}

static qn_status take_sample(qn_context *context, item_average *average) {
    for (int n = 0; n < inputs_of(average)->count; n++) {
        const averaged *column = &average->columns[n];
        if (column->moments == NO_MOMENTS) {
            qn_const_f64_1d values;
            QN_TRY(qn_reference_items(context->script, &inputs_of(average)->of[n], &values, NULL));
            QN_TRY(add_column(context, average, column->first_sum, values));
        } else if (!column->shares_sums) {
            sp_cell_field moments;
            QN_TRY(sp_mixture_moments(context, column->moments, &moments));
            for (int which = 0; which < moments.extent[1]; which++) {
                QN_TRY(add_column(context, average, column->first_sum + which,
                                  qn_field_column(set_of(average), moments, which).ro));
            }
        }
    }
    sp_count_sample(&context->script->clock, &average->gathered);
    return QN_OK;
}

static qn_status form_averages(qn_context *context, item_average *average) {
    qn_source *item = &average->gathered.source;
    const sp_cell_field sums = average->gathered.sums;
    const int64_t samples = average->gathered.samples;
    for (int n = 0; n < inputs_of(average)->count; n++) {
        const averaged *column = &average->columns[n];
        const qn_f64_1d values = qn_field_column(set_of(average), item->values, n);
        if (column->moments == NO_MOMENTS) {
            QN_TRY(qn_launch(context->particles->exec, blend_column, set_of(average)->count,
                             .to = values,
                             .from = qn_field_column(set_of(average), sums, column->first_sum).ro,
                             .factor = 1 / (double)samples));
        } else {
            const sp_cell_field moments =
                qn_field_columns(&context->domain->set, sums, column->first_sum,
                                 (int64_t)column->groups * SP_MOMENTS);
            QN_TRY(sp_form_cell_quantity(context, moments, column->group, column->quantity, samples,
                                         values));
        }
    }
    item->averages = QN_AVERAGES_FORMED;
    context->script->clock.version++;
    return QN_OK;
}

static qn_status sample_if_due(qn_context *context, item_average *average) {
    sp_time_sums *gathered = &average->gathered;
    const int64_t place = sp_sample_due(&context->script->clock, gathered);
    if (place < 0) return QN_OK;
    if (place == 0 && !average->running) gathered->samples = 0;
    qn_averages inputs;
    QN_TRY(find_worst_input(context, average, &inputs));
    if (inputs != QN_AVERAGES_FORMED) return QN_OK;
    QN_TRY(take_sample(context, average));
    return place == gathered->repeat - 1 ? form_averages(context, average) : QN_OK;
}

/* Between runs the deck may have removed or replaced a compute, or changed a mixture, the grid or
 * the surface. */
static qn_status setup(qn_context *context, void *self) {
    item_average *average = self;
    const qn_source *item = self;
    sp_time_sums *gathered = &average->gathered;
    int sums;
    char *definition;
    QN_TRY(plan_sums(context, average, &sums, &definition));
    const bool same = strcmp(definition, gathered->definition) == 0;
    free(gathered->definition);
    gathered->definition = definition;
    if (!same || sp_items_have_changed(context, gathered)) {
        const bool loses = average->running || gathered->samples_in_window < gathered->repeat;
        if (gathered->samples && (!same || loses)) {
            qn_warn(context->script->app, "fix %s starts afresh: its %ss have changed",
                    item->id.name, same ? item->scope->noun : "input");
        }
        QN_TRY(start_afresh(context, average, sums,
                            item->averages == QN_AVERAGES_ZERO ? QN_AVERAGES_ZERO
                                                               : QN_AVERAGES_MISSING));
    }
    return sample_if_due(context, average);
}

static qn_status end_of_step(qn_context *context, void *self) {
    item_average *average = self;
    qn_source *item = self;
    QN_TRY(sample_if_due(context, average));
    const bool window_lost =
        !average->running && sp_window_is_lost(&context->script->clock, &average->gathered);
    if (item->averages != QN_AVERAGES_ZERO && !window_lost) return QN_OK;
    return sp_mark_unformed(context, item, QN_AVERAGES_MISSING);
}

static void destroy(QN_UNUSED qn_context *context, void *self) {
    item_average *average = self;
    sp_free_time_sums(&average->gathered);
    free(average->columns);
}

#define AVERAGE_STYLE                                                                              \
    {                                                                                              \
        .bytes = sizeof(item_average), .define = define,                                           \
        .at = {[SP_STAGE_SETUP] = setup, [SP_STAGE_END_OF_STEP] = end_of_step}, .destroy = destroy \
    }

const qn_style sp_fix_ave_grid = AVERAGE_STYLE, sp_fix_ave_surf = AVERAGE_STYLE;
#endif
