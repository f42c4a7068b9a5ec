/* A program whose deck commands are the harness's calls, so that tests can make any of them. */
#include <quern/comm.h>
#include <quern/file.h>
#include <quern/halo.h>
#include <quern/memory.h>
#include <quern/report.h>
#include <quern/table.h>

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    qn_app *app;
    qn_table *table;
} probe;

/* One value for each rank; the last also serves the ranks beyond. */
static double value_of_rank(const probe *p, qn_args *args) {
    double mine = 0;
    for (int rank = 0; rank == 0 || qn_args_left(args); rank++) {
        const double value = qn_arg_is(args, "nan") ? NAN : qn_arg_real(args, "value");
        if (rank <= p->app->rank) mine = value;
    }
    return mine;
}

static qn_status command_check(void *state, qn_args *args) {
    const probe *p = state;
    const char *name = qn_arg_word(args, "name");
    const double limit = qn_arg_is(args, "inf") ? INFINITY : qn_arg_real(args, "limit");
    qn_check(p->app, name, value_of_rank(p, args), limit);
    return qn_args_end(args);
}

static qn_status command_sample(void *state, qn_args *args) {
    const probe *p = state;
    const char *name = qn_arg_word(args, "phase");
    qn_phase_sample(p->app, name, value_of_rank(p, args));
    qn_phase_model(p->app, name, 800, 200);
    return qn_args_end(args);
}

static qn_status command_waited(void *state, qn_args *args) {
    const probe *p = state;
    const char *name = qn_arg_word(args, "phase");
    qn_phase_traffic(p->app, name, (qn_traffic){0},
                     (qn_traffic){.seconds = value_of_rank(p, args)});
    return qn_args_end(args);
}

static qn_status command_median(void *state, qn_args *args) {
    const probe *p = state;
    const char *name = qn_arg_word(args, "phase");
    double seconds = 0;
    QN_TRY(qn_phase_median(p->app, name, &seconds));
    qn_fom(p->app, name, seconds, "s");
    qn_note(p->app, "case", "median of %s", name);
    return qn_args_end(args);
}

static qn_status command_texts(void *state, qn_args *args) {
    const qn_app *app = ((probe *)state)->app;
    const char *mine = qn_arg_word(args, "text");
    for (int rank = 0; rank < app->rank; rank++) mine = qn_arg_word(args, "text");
    while (qn_args_left(args)) qn_arg_word(args, "text");
    QN_TRY(qn_args_end(args));
    return qn_file_write_text_rows(app->fields, "/texts", mine);
}

static qn_status command_report(void *state, QN_UNUSED qn_args *args) {
    return qn_report(((probe *)state)->app);
}

static qn_status command_fail(void *state, qn_args *args) {
    const probe *p = state;
    const qn_status status = (qn_status)qn_arg_int(args, "status", 1, 3);
    if (value_of_rank(p, args) != 0) return qn_fail(status, "rank %d gives up", p->app->rank);
    qn_comm_barrier(p->app->comm);
    return qn_args_end(args);
}

static qn_status command_need(void *state, qn_args *args) {
    const probe *p = state;
    const qn_exec *exec = p->app->exec;
    const qn_space shared = qn_exec_backend(exec) == QN_BACKEND_CUDA ? QN_DEVICE : QN_HOST;
    const double available = (double)qn_memory_available(exec, shared);
    return qn_require_memory(p->app, "the probe", value_of_rank(p, args) * available, 0);
}

static qn_status command_copy(void *state, QN_UNUSED qn_args *args) {
    qn_exec *exec = ((probe *)state)->app->exec;
    const double value = 1;
    void *block = NULL;
    QN_TRY(qn_alloc(exec, "probed", QN_DEVICE, sizeof value, &block));
    return qn_copy_bytes(exec, block, QN_DEVICE, &value, QN_HOST, sizeof value);
}

/* The ranks pass a value round a ring, until the last one dies or fails. */
static qn_status command_desert(void *state, qn_args *args) {
    qn_app *app = ((probe *)state)->app;
    enum { DIES, FAILS, ALL_FAIL };
    const int how = qn_arg_choice(args, "way", "dies|fails|all_fail");
    const qn_halo_block next = {(app->rank + 1) % app->ranks, 1};
    const qn_halo_block before = {(app->rank + app->ranks - 1) % app->ranks, 1};
    qn_halo *halo;
    qn_i32_1d first;
    qn_f64_1d values;
    QN_TRY(qn_view_create(app->exec, &first, "list", QN_DEVICE, 1));
    QN_TRY(qn_view_create(app->exec, &values, "values", QN_DEVICE, 2));
    QN_TRY(qn_halo_create(app->comm, app->exec, &halo));
    QN_TRY(qn_halo_set(halo, &(qn_halo_lists){&next, &before, 1, 1, first.ro, 1}));
    QN_TRY(qn_halo_forward(halo, values));
    QN_TRY(qn_fence(app->exec));
    qn_comm_barrier(app->comm);
    if (app->rank == app->ranks - 1) {
        if (how == DIES) raise(SIGKILL);
        return qn_fail(QN_CHECK_FAILED, "a rank gives up");
    }
    for (int round = 0; round < 20; round++) QN_TRY(qn_halo_forward(halo, values));
    if (how == ALL_FAIL) return qn_fail(QN_CHECK_FAILED, "a rank gives up");
    QN_TRY(qn_fence(app->exec));
    fprintf(stderr, "went on without the message\n");
    return QN_OK;
}

static qn_status command_spin(void *state, QN_UNUSED qn_args *args) {
    qn_app *app = ((probe *)state)->app;
    qn_print(app, "spinning\n");
    const double start = qn_seconds();
    int64_t steps = 0;
    for (bool stop = false; !stop; steps++) QN_TRY(qn_stop_requested(app, &stop));
    const bool together = qn_comm_reduce_i64(app->comm, QN_OP_MIN, steps) ==
                          qn_comm_reduce_i64(app->comm, QN_OP_MAX, steps);
    return qn_fail(QN_STOPPED, "%s after %.3f s", together ? "together" : "apart",
                   qn_seconds() - start);
}

static qn_status command_idle(void *state, qn_args *args) {
    qn_app *app = ((probe *)state)->app;
    const bool in_phases = qn_arg_is(args, "phases");
    qn_print(app, "idling\n");
    while (true) QN_TRY(in_phases ? qn_phase_begin(app, "idle") : qn_obey_stop(app));
}

static qn_status command_table(void *state, qn_args *args) {
    static const qn_column columns[] = {
        {"Step", "%6d"}, {"Kind", "%-6s"}, {"Temperature", "%8.3f"}};
    probe *p = state;
    const char *name = qn_arg_word(args, "name");
    const int style = qn_arg_choice(args, "style", "aligned|centred|plain|silent|sweep");
    return qn_table_open(p->app, name, (qn_table_style)style, columns, 3, &p->table);
}

static qn_status command_row(void *state, qn_args *args) {
    double values[3] = {qn_arg_real(args, "step")};
    const char *kind = qn_arg_word(args, "kind");
    values[2] = qn_arg_real(args, "temperature");
    return qn_table_row(((probe *)state)->table, values, &kind);
}

static qn_status command_spread(void *state, qn_args *args) {
    const probe *p = state;
    const char *const sections[] = {"Pair"};
    qn_stopwatch watch;
    QN_TRY(qn_stopwatch_start(p->app, &watch));
    QN_TRY(qn_stopwatch_stop(p->app, &watch));
    watch.loop = 10;
    watch.section[0] = value_of_rank(p, args);
    QN_TRY(qn_print_breakdown(p->app, &watch, sections, 1));
    return qn_print_histogram(p->app, "Nlocal:", watch.section[0]);
}

static qn_status greet(void *state, const char *name) {
    const qn_app *app = ((probe *)state)->app;
    qn_print(((probe *)state)->app, "hello %s, %d times%s\n", name, app->repeat,
             app->skip_run ? ", skipping" : "");
    return QN_OK;
}

static qn_status start(void *state, qn_app *app) {
    ((probe *)state)->app = app;
    return QN_OK;
}

static qn_status write_fields(void *state) {
    qn_file *fields = ((probe *)state)->app->fields;
    static const double zeros[1 << 15];
    return fields ? qn_file_write(fields, "/field", QN_F64, QN_DIMS(QN_COUNT_OF(zeros)), zeros)
                  : QN_OK;
}

static const qn_command commands[] = {
    {"check", "NAME LIMIT VALUE...", "make a check", command_check},
    {"sample", "PHASE SECONDS...", "add a timing sample", command_sample},
    {"waited", "PHASE SECONDS...", "charge it with time in MPI", command_waited},
    {"median", "PHASE", "make its median a figure of merit", command_median},
    {"texts", "TEXT...", "write one from each rank", command_texts},
    {"report", "", "end the run", command_report},
    {"fail", "STATUS WHETHER...", "fail on some ranks, while the others wait", command_fail},
    {"need", "FRACTION...", "ask for a part of the free memory", command_need},
    {"copy", "", "allocate a block, and copy to it", command_copy},
    {"desert", "dies|fails|all_fail", "leave a ring of exchanges", command_desert},
    {"spin", "", "take steps until a signal comes", command_spin},
    {"idle", "[phases]", "do nothing until a signal comes", command_idle},
    {"table", "NAME STYLE", "open a table", command_table},
    {"row", "STEP KIND TEMPERATURE", "add a row", command_row},
    {"spread", "SECONDS...", "print a breakdown and a histogram", command_spread},
    {0},
};

static const qn_flag flags[] = {{"--greet", "NAME", "greet, in place of a deck", greet, true}, {0}};

int main(int argc, char **argv) {
    const qn_program program = {.name = "harness_probe",
                                .summary = "Exercises the harness",
                                .variants = "tuned|portable",
                                .language = {.commands = commands, .refused = "minimize"},
                                .flags = flags,
                                .default_log = "log.probe",
                                .default_repeat = 3,
                                .stops_on_signal = true,
                                .finishes_after_failure = true,
                                .prints_wall_time = true,
                                .state_bytes = sizeof(probe),
                                .start = start,
                                .finish = write_fields,
                                .version = "7.1"};
    return qn_app_main(&program, argc, argv);
}
