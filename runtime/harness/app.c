/* A program's life: read the command line, set up, run the deck, give the verdict. */
#include "harness.h"

#include "io/unfinished.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void qn_print(qn_app *app, const char *format, ...) {
    va_list values;
    va_start(values, format);
    qn_console_vprint(&qn_harness_of(app)->console, QN_TO_BOTH, format, values);
    va_end(values);
}

void qn_warn(qn_app *app, const char *format, ...) {
    va_list values;
    va_start(values, format);
    qn_console_vwarn(&qn_harness_of(app)->console, format, values);
    va_end(values);
}

void qn_mention_no_effect(qn_app *app, const char *setting, const char *why) {
    qn_buffer *mentioned = &qn_harness_of(app)->idle_settings;
    if (qn_find_choice(setting, qn_buffer_text(mentioned)) >= 0) return;
    qn_buffer_print(mentioned, "%s|", setting);
    qn_print(app, "NOTE: %s has no effect: %s\n", setting, why);
}

/* ---- Setting up. Nothing is written until the command line and the deck have been read. ---- */

static void apply_options(qn_harness *h) {
    h->app.variant = h->options.variant;
    h->app.variant_name = h->options.variant_name;
    h->app.repeat = h->options.repeat;
    h->app.skip_run = h->options.skip_run;
    h->app.suffix = h->options.suffix;
    h->console.echo = h->options.echo;
}

static qn_status read_deck(qn_harness *h) {
    qn_app *app = &h->app;
    h->state = calloc(1, h->program->state_bytes + 1);
    if (!h->state) return qn_fail_no_memory();
    QN_TRY(qn_deck_create(&h->program->language, h->state, app->comm, &h->console, &app->deck));
    for (int s = 0; s < h->options.setting_count; s++) {
        const qn_setting *var = &h->options.settings[s];
        if (!var->flag) QN_TRY(qn_deck_define(app->deck, var->name, var->values, var->count));
    }
    if (h->options.deck_replaced) return QN_OK;
    if (!h->options.deck && qn_comm_any(app->comm, app->rank == 0 && isatty(STDIN_FILENO))) {
        if (app->rank == 0) qn_print_usage(h->program, stdout);
        return qn_fail(QN_BAD_INPUT, "no deck was given; name one with -in, or see --help");
    }
    QN_TRY(qn_deck_file_load(app->deck, h->options.deck, &h->script));
    if (!h->options.deck && h->script->text.length == 0)
        return qn_fail(QN_BAD_INPUT,
                       "standard input is empty; name a deck with -in, or see --help");
    return QN_OK;
}

static const char *log_of(const qn_harness *h) {
    return h->options.log ? h->options.log : h->program->default_log;
}

static qn_status claim_files(qn_harness *h) {
    const qn_options *options = &h->options;
    qn_deck *deck = h->app.deck;
    if (h->script)
        QN_TRY(qn_deck_use_file(deck, options->deck ? options->deck : "/dev/stdin", QN_ROLE_DECK,
                                QN_FILE_READ, false));
    for (int s = 0; s < options->setting_count; s++) {
        const qn_setting *own = &options->settings[s];
        if (own->flag)
            QN_TRY(qn_deck_use_file(deck, own->name, QN_ROLE_INPUT, QN_FILE_READ, false));
    }
    const char *const roles[] = {"--output file", "-screen file", QN_ROLE_LOG};
    const char *const paths[] = {options->output, options->screen, log_of(h)};
    for (int i = 0; i < QN_COUNT_OF(paths); i++)
        if (paths[i] && (i == 0 || strcmp(paths[i], "none") != 0))
            QN_TRY(qn_deck_use_file(deck, paths[i], roles[i], QN_FILE_REPLACED, false));
    return QN_OK;
}

static qn_status open_console(qn_harness *h) {
    const qn_options *options = &h->options;
    qn_console *console = &h->console;
    const char *log = log_of(h);
    if (options->screen)
        QN_TRY(qn_console_redirect(console, &console->screen, options->screen, false));
    const qn_status status = log ? qn_console_redirect(console, &console->log, log, false) : QN_OK;
    if (status == QN_OK || options->log) return status;
    /* A log that nobody asked for is no reason to give up a place in the queue. */
    qn_warn(&h->app, "going on without a log: %s", qn_error_message());
    return QN_OK;
}

/* The log gets the preview's error too, unless opening it might destroy another file. */
static qn_status preview_and_open_console(qn_harness *h) {
    const qn_status status = h->script ? qn_deck_preview(h->app.deck, h->script) : QN_OK;
    if (qn_comm_any(h->app.comm, h->app.deck->roles->contested)) return status;
    char message[QN_PATH_LIMIT];
    snprintf(message, sizeof message, "%s", qn_error_message());
    QN_TRY(open_console(h));
    return status == QN_OK ? QN_OK : qn_fail(status, "%s", message);
}

static void print_header(qn_harness *h) {
    qn_app *app = &h->app;
    const qn_backend backend = qn_exec_backend(app->exec);
    if (h->program->first_line) qn_print(app, "%s\n", h->program->first_line);
    qn_print(app, "Quern " QN_VERSION " %s\n", h->program->name);
    qn_print(app, "  back end: %s\n", qn_backend_name(backend));
    qn_print(app, "  device:   %s\n", qn_exec_device_name(app->exec));
    qn_print(app, "  variant:  %s\n", app->variant_name);
    qn_print(app, "  ranks:    %d\n", app->ranks);
    qn_print(app, "  threads:  %d\n", qn_exec_threads(app->exec));
    if (app->ranks > 1) qn_print(app, "  messages: %s\n", qn_comm_transports_in_use(app->comm));
    h->announced = true;
    if (h->options.suffix) qn_mention_no_effect(app, "-sf", "--backend chooses the hardware");
    if (h->options.idle_package)
        qn_mention_no_effect(app, "-pk", "only omp N and kokkos gpu/aware are used");
}

static qn_status open_output(qn_harness *h) {
    QN_TRY(qn_file_create(h->app.comm, h->options.output, &h->output));
    h->app.fields = h->options.no_fields ? NULL : h->output;
    QN_TRY(qn_record_start(h));
    qn_file_mark_beginning(h->output);
    /* After a kill, nothing else could name it. */
    qn_print(&h->app, "Until the job ends, its output is in %s\n", qn_file_temporary(h->output));
    return QN_OK;
}

static qn_status set_up(qn_harness *h) {
    apply_options(h);
    QN_TRY(read_deck(h));
    QN_TRY(claim_files(h));
    QN_TRY(preview_and_open_console(h));
    if (h->options.output) QN_TRY(qn_file_check_writable(h->app.comm, h->options.output));
    qn_catch_signals(h);
    QN_TRY(qn_place_rank(h));
    QN_TRY(qn_choose_transport(h));
    print_header(h);
    QN_TRY(qn_check_placement(h));
    if (h->options.profile) QN_TRY(qn_attach_kernel_timer(h->app.exec, &h->timer));
    return h->options.output ? open_output(h) : QN_OK;
}

/* ---- Running ---- */

static qn_status run_program(qn_harness *h) {
    h->started = true;
    if (h->program->start) QN_TRY(h->program->start(h->state, &h->app));
    for (int s = 0; s < h->options.setting_count; s++) {
        const qn_setting *own = &h->options.settings[s];
        if (own->flag) QN_TRY(own->flag->run(h->state, own->name));
    }
    if (h->script) QN_TRY(qn_deck_run_script(h->app.deck, h->script));
    h->finished = true;
    if (h->program->finish) QN_TRY(h->program->finish(h->state));
    QN_TRY(qn_fence(h->app.exec));
    /* A check that the program never reported still counts. */
    bool unreported = h->entry_status != QN_OK;
    for (const qn_entry *entry = h->entries; entry; entry = entry->next)
        unreported |= entry->kind == QN_ENTRY_CHECK || entry->kind == QN_ENTRY_FOM;
    return qn_comm_any(h->app.comm, unreported) ? qn_report(&h->app) : QN_OK;
}

static qn_status finish(qn_harness *h) {
    if (h->timer) QN_TRY(qn_tabulate_profile(h));
    qn_tables_print_sweeps(h);
    qn_variables_warn_unused(h->app.deck);
    if (h->checks == 0) qn_warn(&h->app, "the deck made no run, so nothing was checked");
    QN_TRY(qn_comm_agree(h->app.comm, qn_console_status(&h->console)));
    if (!h->output) return QN_OK;
    QN_TRY(qn_record_finish(h, QN_OK, ""));
    QN_TRY(qn_file_flush(h->output));
    qn_file *output = h->output;
    h->output = h->app.fields = NULL;
    return qn_file_commit(output);
}

static qn_status run(qn_harness *h) {
    if (h->options.help || h->options.version) {
        if (h->app.rank == 0)
            (h->options.help ? qn_print_help : qn_print_version)(h->program, stdout);
        return QN_OK;
    }
    QN_TRY(set_up(h));
    QN_TRY(run_program(h));
    return finish(h);
}

static void release(qn_harness *h) {
    if (h->started && h->program->destroy) h->program->destroy(h->state);
    free(h->state);
    qn_tables_free(h->tables);
    qn_entries_clear(h);
    qn_buffer_free(&h->idle_settings);
    qn_deck_destroy(h->app.deck);
    qn_exec_destroy(h->app.exec);
    qn_console_close(&h->console);
    qn_options_free(&h->options);
    qn_comm_finish(h->app.comm);
}

int qn_app_main(const qn_program *program, int argc, char **argv) {
    qn_require_instructions();
    qn_harness h = {.program = program, .start_date = time(NULL), .start_seconds = qn_seconds()};
    h.waived = qn_read_waived_signals();
    const qn_status parsed = qn_options_parse(program, argc, argv, &h.options);
    if (parsed == QN_OK) qn_choose_gpu_before_mpi(&h.options);
    qn_status status = qn_comm_start(&argc, &argv, &h.app.comm);
    if (status != QN_OK) {
        fprintf(stderr, "ERROR: %s\n", qn_error_message());
        return (int)status;
    }
    h.app.rank = qn_comm_rank(h.app.comm);
    h.app.ranks = qn_comm_size(h.app.comm);
    qn_console_start(&h.console, h.app.comm);

    status = qn_end_job(&h, parsed == QN_OK ? run(&h) : parsed);
    release(&h);
    return (int)status;
}
