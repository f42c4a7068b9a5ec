/* fix ave/time: time averages of global values, or of the columns of global arrays. */
#include <inttypes.h>
#include <stdlib.h>

#include <quern/text_output.h>

#include "fixes/saved_averages.h"

enum { ONE, RUNNING, WINDOW };
enum { TITLES = 3, TITLE_LIMIT = 1024 };

/* The globals are the number of finished windows, and then these arrays of a value for each row and
 * input. The history has the latest windows, or the total of all. */
enum { SUMS, VALUES, HISTORY };

typedef struct {
    sp_time_sums gathered;
    bool of_vectors;
    int rows, mode;
    int64_t kept_windows, start;
    bool is_off[QN_REFERENCE_LIMIT]; /* the input's last sample stands for its average */
    char path[QN_PATH_LIMIT], title[TITLES][TITLE_LIMIT];
    qn_text_output *output;
} time_average;

static int64_t value_count(const time_average *average) {
    return (int64_t)average->rows * average->gathered.source.inputs.count;
}

static double *array_of(const time_average *average, int64_t which) {
    return average->gathered.globals + 1 + which * value_count(average);
}

static void take_keywords(qn_script *script, qn_args *args, time_average *average) {
    static const char *const titles[TITLES] = {"title1", "title2", "title3"};
    average->kept_windows = 1;
    while (qn_args_left(args)) {
        if (qn_arg_is(args, "mode")) {
            average->of_vectors = qn_arg_choice(args, "mode", "scalar|vector") == 1;
        } else if (qn_arg_is(args, "ave")) {
            average->mode = qn_arg_choice(args, "ave", "one|running|window");
            average->kept_windows =
                average->mode == WINDOW ? qn_arg_int(args, "window", 1, SP_GLOBAL_SUM_LIMIT) : 1;
        } else if (qn_arg_is(args, "start")) {
            average->start = qn_arg_steps(script, args, "start", 0);
        } else if (qn_arg_is(args, "off")) {
            average->is_off[qn_arg_int(args, "off", 1, average->gathered.source.inputs.count) - 1] =
                true;
        } else if (qn_arg_is(args, "file")) {
            qn_arg_copy(args, "file", average->path, sizeof average->path);
        } else {
            int n = 0;
            while (n < TITLES && !qn_arg_is(args, titles[n])) n++;
            if (n < TITLES)
                qn_arg_copy(args, "title", average->title[n], TITLE_LIMIT);
            else
                qn_arg_unknown(args, "ave/time keyword");
        }
    }
}

/* The rows of an input in vector mode: those of a global array's column, or a whole vector's. */
static qn_status count_rows(const qn_script *script, const qn_reference *input, int *rows) {
    const qn_source *source = qn_reference_source(script, input);
    const bool is_column =
        source && source->rows && input->index && input->index <= source->columns;
    const bool is_vector = source && !source->rows && !input->index && source->columns;
    if (!(is_column || is_vector) || source->scope || input->column)
        return qn_fail(QN_BAD_INPUT,
                       "in mode vector, %s must be a global vector or a column of a global array",
                       input->text);
    *rows = is_column ? source->rows : source->columns;
    return QN_OK;
}

static qn_status require_inputs(const qn_script *script, const time_average *average) {
    const qn_references *inputs = &average->gathered.source.inputs;
    for (const qn_reference *input = inputs->of; input < inputs->of + inputs->count; input++) {
        const qn_source *source = qn_reference_source(script, input);
        int rows = 1;
        if (average->of_vectors) QN_TRY(count_rows(script, input, &rows));
        if (input->kind == 'v' ? !qn_deck_has_variable(script->app->deck, input->name)
                               : !source || source->scope)
            return qn_fail(QN_BAD_INPUT, "%s is no global value of a compute, a fix or a variable",
                           input->text);
        if (rows != average->rows)
            return qn_fail(QN_BAD_INPUT, "%s has %d rows in place of %d", input->text, rows,
                           average->rows);
        QN_TRY(qn_reference_require_interval(script, input, average->gathered.every));
    }
    return QN_OK;
}

static qn_status describe(time_average *average) {
    sp_time_sums *gathered = &average->gathered;
    size_t size;
    FILE *text = open_memstream(&gathered->definition, &size);
    if (text) {
        fprintf(text, "%" PRId64 " %" PRId64 " %" PRId64 " %d %" PRId64 " %" PRId64,
                gathered->every, gathered->repeat, gathered->source.frequency, average->mode,
                average->kept_windows, average->start);
        for (int n = 0; n < gathered->source.inputs.count; n++)
            fprintf(text, " %s%s", gathered->source.inputs.of[n].text,
                    average->is_off[n] ? "!" : "");
        if (fclose(text) == 0) return QN_OK;
    }
    return qn_fail(QN_SYSTEM_FAILED, "out of host memory for a fix");
}

static void print_titles(const time_average *average) {
    const qn_source *source = &average->gathered.source;
    qn_text_output *out = average->output;
    for (int n = 0; n < (average->of_vectors ? TITLES : 2); n++) {
        const bool lists_inputs = n == (average->of_vectors ? 2 : 1);
        if (average->title[n][0])
            qn_text_output_print(out, "%s", average->title[n]);
        else if (n == 0)
            qn_text_output_print(out, "# Time-averaged data for fix %s", source->id.name);
        else
            qn_text_output_print(out, n == 2         ? "# Row"
                                      : lists_inputs ? "# TimeStep"
                                                     : "# TimeStep Number-of-rows");
        for (int input = 0; lists_inputs && !average->title[n][0] && input < source->inputs.count;
             input++)
            qn_text_output_print(out, " %s", source->inputs.of[input].text);
        qn_text_output_print(out, "\n");
    }
}

/* A job that continues from a restart file keeps the rows of the one before. */
static qn_status open_file(qn_script *script, time_average *average) {
    QN_TRY(qn_text_output_open(script->app->comm, average->path,
                               script->restarted ? QN_TEXT_APPEND : QN_TEXT_STREAM,
                               &average->output));
    if (script->app->rank == 0) print_titles(average);
    return qn_text_output_flush(average->output);
}

static void mark_unformed(time_average *average, qn_averages state) {
    average->gathered.source.averages = state;
    for (int64_t n = 0; n < value_count(average); n++)
        array_of(average, VALUES)[n] = state == QN_AVERAGES_ZERO ? 0 : NAN;
}

static qn_status define(qn_context *context, void *self, qn_args *args) {
    time_average *average = self;
    sp_time_sums *gathered = self;
    qn_source *source = self;
    qn_script *script = context->script;
    QN_TRY(sp_take_schedule(script, args, gathered));
    take_keywords(script, args, average);
    QN_TRY(qn_args_end(args));
    const int inputs = source->inputs.count;
    average->rows = 1;
    if (average->of_vectors) QN_TRY(count_rows(script, source->inputs.of, &average->rows));
    QN_TRY(require_inputs(script, average));
    source->columns = inputs > 1 ? inputs : average->rows;
    source->rows = average->of_vectors && inputs > 1 ? average->rows : 0;

    gathered->global_count = 1 + (HISTORY + average->kept_windows) * value_count(average);
    if (gathered->global_count > SP_GLOBAL_SUM_LIMIT)
        return qn_args_fail(args, "a fix ave/time can keep at most %d numbers",
                            SP_GLOBAL_SUM_LIMIT);
    QN_TRY(qn_calloc("a fix", gathered->global_count, sizeof(double), &gathered->globals));
    QN_TRY(describe(average));
    if (!sp_restart_claim_averages(context, gathered, 0, 0))
        mark_unformed(average,
                      context->saved_averages.just_read ? QN_AVERAGES_MISSING : QN_AVERAGES_ZERO);
    if (!(gathered->globals[0] >= 0 && gathered->globals[0] < 0x1p53))
        return qn_args_fail(args, "the restart file's sums of this fix are damaged");
    if (!average->path[0]) return QN_OK;
    QN_TRY(qn_deck_claim_output(script->app->deck, average->path, "file of averages"));
    return qn_file_check_writable(script->app->comm, average->path);
}

/* Gives false, and leaves the sums, if an input rests on averages that there are not yet. */
static qn_status take_sample(qn_script *script, time_average *average, bool is_first, bool *taken) {
    const qn_references *inputs = &average->gathered.source.inputs;
    qn_source *source = NULL;
    *taken = false;
    for (int n = 0; n < inputs->count; n++) {
        if (inputs->of[n].kind == 'v') continue;
        QN_TRY(qn_reference_update(script, &inputs->of[n], &source));
        if (source->averages != QN_AVERAGES_FORMED) return QN_OK;
    }
    for (int n = 0; n < inputs->count; n++) {
        const qn_reference *input = &inputs->of[n];
        source = average->of_vectors ? qn_reference_source(script, input) : NULL;
        for (int row = 0; row < average->rows; row++) {
            double value, *sum = &array_of(average, SUMS)[row * inputs->count + n];
            if (source)
                value =
                    source->vector[source->rows ? row * source->columns + input->index - 1 : row];
            else
                QN_TRY(qn_reference_value(script, input, &value));
            *sum = is_first || average->is_off[n] ? value : *sum + value;
        }
    }
    *taken = true;
    return QN_OK;
}

static void form_averages(time_average *average) {
    sp_time_sums *gathered = &average->gathered;
    const int64_t windows = (int64_t)++gathered->globals[0];
    const int64_t kept = QN_MIN(windows, average->kept_windows);
    double *latest = array_of(average, HISTORY + (windows - 1) % average->kept_windows);
    for (int64_t n = 0; n < value_count(average); n++) {
        const bool is_off = average->is_off[n % gathered->source.inputs.count];
        const double mean = array_of(average, SUMS)[n] / (is_off ? 1 : (double)gathered->repeat);
        latest[n] = average->mode == RUNNING ? latest[n] + mean : mean;
        double total = 0;
        for (int64_t window = 0; window < kept; window++)
            total += array_of(average, HISTORY + window)[n];
        array_of(average, VALUES)[n] =
            is_off ? mean : total / (double)(average->mode == RUNNING ? windows : kept);
    }
    gathered->source.averages = QN_AVERAGES_FORMED;
}

static void print_averages(const time_average *average, int64_t step) {
    const int inputs = average->gathered.source.inputs.count;
    if (average->of_vectors)
        qn_text_output_print(average->output, "%" PRId64 " %d\n", step, average->rows);
    for (int row = 0; row < average->rows; row++) {
        qn_text_output_print(average->output, "%" PRId64, average->of_vectors ? row + 1 : step);
        for (int n = 0; n < inputs; n++)
            qn_text_output_print(average->output, " %g",
                                 array_of(average, VALUES)[row * inputs + n]);
        qn_text_output_print(average->output, "\n");
    }
}

static qn_status sample_if_due(qn_script *script, time_average *average) {
    sp_time_sums *gathered = &average->gathered;
    const int64_t place = sp_sample_due(&script->clock, gathered);
    bool taken = false;
    if (place >= 0 && script->clock.step >= average->start)
        QN_TRY(take_sample(script, average, place == 0, &taken));
    if (taken) sp_count_sample(&script->clock, gathered);
    if (!taken || place < gathered->repeat - 1) return QN_OK;
    form_averages(average);
    script->clock.version++;
    if (!average->output) return QN_OK;
    if (script->app->rank == 0) print_averages(average, script->clock.step);
    return qn_text_output_flush(average->output);
}

static qn_status setup(qn_context *context, void *self) {
    time_average *average = self;
    QN_TRY(require_inputs(context->script, average));
    if (average->path[0] && !average->output) QN_TRY(open_file(context->script, average));
    return sample_if_due(context->script, average);
}

static qn_status end_of_step(qn_context *context, void *self) {
    time_average *average = self;
    QN_TRY(sample_if_due(context->script, average));
    if (average->gathered.source.averages == QN_AVERAGES_ZERO ||
        (average->mode == ONE && sp_window_is_lost(&context->script->clock, &average->gathered)))
        mark_unformed(average, QN_AVERAGES_MISSING);
    return QN_OK;
}

static qn_status update(QN_UNUSED qn_context *context, void *self) {
    const time_average *average = self;
    memcpy(average->gathered.source.vector, array_of(average, VALUES),
           (size_t)value_count(average) * sizeof(double));
    return QN_OK;
}

static void destroy(QN_UNUSED qn_context *context, void *self) {
    qn_text_output_close(((time_average *)self)->output);
    sp_free_time_sums(self);
}

const qn_style sp_fix_ave_time = {
    .bytes = sizeof(time_average),
    .define = define,
    .update = update,
    .at = {[SP_STAGE_SETUP] = setup, [SP_STAGE_END_OF_STEP] = end_of_step},
    .destroy = destroy};
