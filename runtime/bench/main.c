/* runtime_bench: the machine's limits, and what the runtime's primitives make of them. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <quern/report.h>

#include "measure.h"
#include "messages/sweep.h"

enum { MOST_MEASUREMENTS = 64, AUTOMATIC = 0 };

typedef struct {
    qn_app *app;
    int64_t size; /* over all ranks, or AUTOMATIC */
    measure_options options;
    const measurement *known[MOST_MEASUREMENTS];
    const char *names[MOST_MEASUREMENTS];
    int known_count;
} bench;

static qn_status start(void *state, qn_app *app) {
    const measurement *const lists[] = {
        stream_measurements, arithmetic_measurements, latency_measurements, link_measurements,
        list_measurements,   sort_measurements,       example_measurements};
    bench *b = state;
    b->app = app;
    for (int i = 0; i < QN_COUNT_OF(lists); i++) {
        for (const measurement *each = lists[i]; each->name; each++) {
            b->names[b->known_count] = each->name;
            b->known[b->known_count++] = each;
        }
    }
    return variant_require(app->exec, app->variant);
}

static qn_status set_size(void *state, qn_args *args) {
    bench *b = state;
    const int64_t most = (int64_t)b->app->ranks * (INT32_MAX - 1);
    b->size = qn_arg_is(args, "auto") ? AUTOMATIC : qn_arg_int(args, "size", 1, most);
    return qn_args_end(args);
}

static qn_status set_compared(void *state, qn_args *args) {
    bench *b = state;
    bool *compared = b->options.compared;
    memset(compared, 0, sizeof b->options.compared);
    if (qn_arg_is(args, "none")) return qn_args_end(args);
    if (qn_arg_is(args, "all")) {
        for (variant each = TUNED; each < VARIANTS; each++) compared[each] = true;
        return qn_args_end(args);
    }
    do {
        const variant other = qn_arg_choice(args, "variant", VARIANT_CHOICES);
        QN_TRY(qn_args_status(args));
        QN_TRY(variant_require(b->app->exec, other));
        compared[other] = true;
    } while (qn_args_left(args));
    return QN_OK;
}

/* The automatic size is far past the caches, which grow with the number of cores. */
static int64_t own_share(const bench *b) {
    const qn_app *app = b->app;
    if (b->size != AUTOMATIC) {
        const qn_span share = qn_even_share(b->size, app->rank, app->ranks);
        return share.end - share.begin;
    }
    const qn_backend backend = qn_exec_backend(app->exec);
    const int64_t for_node = backend == QN_BACKEND_CUDA ? 1 << 26 : 1 << 25;
    if (backend == QN_BACKEND_CHECK) return 1 << 16; /* its speed means nothing */
    return QN_MAX(for_node / qn_comm_node_size(app->comm), (int64_t)qn_exec_threads(app->exec)
                                                               << 20);
}

static void describe_run(const bench *b, const measurement *first) {
    const int64_t items = qn_comm_reduce_i64(b->app->comm, QN_OP_SUM, b->options.n);
    char size[32] = "auto";
    if (b->size != AUTOMATIC) snprintf(size, sizeof size, "%" PRId64, b->size);
    qn_note(b->app, "case", "n=%s from %s", size, first->name);
    qn_note(b->app, "n", "%" PRId64, items);
    qn_print(b->app, "Measuring with n = %" PRId64 "\n", items);
}

static qn_status run(void *state, qn_args *args) {
    bench *b = state;
    bool wanted[MOST_MEASUREMENTS] = {false};
    const bool all = qn_arg_is(args, "all");
    for (bool more = !all; more; more = qn_args_left(args))
        wanted[qn_arg_choice_of(args, "measurement", b->names, b->known_count)] = true;
    QN_TRY(qn_args_end(args));

    const measurement *list[MOST_MEASUREMENTS] = {b->known[0]};
    int count = 0;
    for (int i = 0; i < b->known_count; i++)
        if (all || wanted[i]) list[count++] = b->known[i];
    if (b->app->skip_run) return QN_OK;
    b->options.n = own_share(b);
    describe_run(b, list[0]);
    QN_TRY(measure_all(b->app, list, count, &b->options));
    return qn_report(b->app);
}

static qn_status messages(void *state, qn_args *args) {
    const bench *b = state;
    const int64_t least = qn_arg_int(args, "smallest", SMALLEST_MESSAGE, LARGEST_MESSAGE);
    const int64_t most = qn_arg_int(args, "largest", least, LARGEST_MESSAGE);
    QN_TRY(qn_args_end(args));
    int64_t smallest = SMALLEST_MESSAGE, largest = LARGEST_MESSAGE;
    while (smallest < least) smallest *= 2;
    while (largest > most) largest /= 2;
    if (smallest > largest)
        return qn_fail(QN_BAD_INPUT, "there is no power of two from %" PRId64 " to %" PRId64, least,
                       most);
    if (b->app->skip_run) return QN_OK;
    QN_TRY(sweep_messages(b->app, smallest, largest));
    return qn_report(b->app);
}

int main(int argc, char **argv) {
    static const qn_command commands[] = {
        {"size", "N|auto", "the items in an array, over all ranks", set_size},
        {"compare", "VARIANT...|all|none", "also time these variants, in turn", set_compared},
        {"run", "MEASUREMENT...|all", "verify and time these, such as triad or scan", run},
        {"messages", "SMALLEST LARGEST", "verify and time messages of these bytes", messages},
        {0}};
    const qn_program program = {.name = "runtime_bench",
                                .summary = "The machine's limits and the runtime's primitives",
                                .variants = VARIANT_CHOICES,
                                .language = {.commands = commands},
                                .default_repeat = 5,
                                .stops_on_signal = true,
                                .state_bytes = sizeof(bench),
                                .start = start};
    return qn_app_main(&program, argc, argv);
}
