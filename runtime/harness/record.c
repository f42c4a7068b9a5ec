/* Group /quern of the output file (docs/formats.md). A failed write sticks to the file, so each
 * series of them is checked once. */
#include "harness.h"

#include <quern/file.h>

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

enum { FORMAT_VERSION = 1, NEVER_ENDED = -1, PATH_BYTES = 256, ATTRIBUTE_BYTES = 60000 };

/* ---- Each run, as it ends ---- */

/* Each rank writes its own row. Ranks that wait for a slow one take as long as it does, so it is
 * their time in MPI that tells them apart. */
static void record_each_rank(qn_harness *harness, const qn_entry *phase, const char *run) {
    const int64_t ranks = harness->app.ranks, rank = harness->app.rank;
    const int64_t samples = qn_sample_count(phase);
    char path[2 * PATH_BYTES];
    snprintf(path, sizeof path, "%s/rank_seconds/%s", run, phase->name);
    qn_file_write_block(harness->output, path, QN_F64, QN_DIMS(ranks, samples), QN_DIMS(rank, 0),
                        QN_DIMS(1, samples), qn_buffer_text(&phase->samples));
    const double in_mpi = phase->traffic.seconds / (double)samples;
    snprintf(path, sizeof path, "%s/rank_mpi_seconds/%s", run, phase->name);
    qn_file_write_block(harness->output, path, QN_F64, QN_DIMS(ranks), QN_DIMS(rank), QN_DIMS(1),
                        &in_mpi);
}

static qn_status record_phase(qn_harness *harness, const qn_entry *phase, const char *path) {
    qn_file *file = harness->output;
    double *seconds = NULL;
    QN_TRY(qn_slowest_samples(harness, phase, &seconds));
    const int64_t samples = qn_sample_count(phase);
    if (samples > 0) {
        double traffic[] = {phase->traffic.seconds / harness->app.ranks,
                            (double)phase->traffic.bytes, (double)phase->traffic.messages};
        qn_comm_reduce(harness->app.comm, QN_OP_SUM, QN_F64, traffic, QN_COUNT_OF(traffic));
        qn_file_write(file, path, QN_F64, QN_DIMS(samples), seconds);
        qn_file_set_f64(file, path, "bytes", phase->bytes);
        qn_file_set_f64(file, path, "flops", phase->flops);
        qn_file_set_f64(file, path, "mpi_seconds", traffic[0] / (double)samples);
        qn_file_set_f64(file, path, "mpi_bytes", traffic[1] / (double)samples);
        qn_file_set_f64(file, path, "mpi_messages", traffic[2] / (double)samples);
    }
    free(seconds);
    return QN_OK;
}

static qn_status record_entry(qn_harness *harness, qn_entry *entry, const char *group) {
    qn_file *file = harness->output;
    char path[2 * PATH_BYTES];
    snprintf(path, sizeof path, "%s/%s", group, entry->name);
    switch (entry->kind) {
    case QN_ENTRY_PHASE: return record_phase(harness, entry, path);
    case QN_ENTRY_NOTE:
        return qn_file_set_text(file, group, entry->name, qn_buffer_text(&entry->text));
    case QN_ENTRY_CHECK:
        qn_file_write(file, path, QN_F64, QN_SCALAR, &entry->value);
        return qn_file_set_f64(file, path, "limit", entry->limit);
    case QN_ENTRY_FOM:
        qn_comm_broadcast(harness->app.comm, 0, &entry->value, sizeof entry->value);
        if (!isfinite(entry->value)) return QN_OK;
        qn_file_write(file, path, QN_F64, QN_SCALAR, &entry->value);
        return qn_file_set_text(file, path, "unit", qn_buffer_text(&entry->text));
    }
    return QN_OK;
}

static qn_status record_entries(qn_harness *harness, const char *run, qn_entry_kind kind) {
    static const char *const groups[] = {[QN_ENTRY_PHASE] = "phases",
                                         [QN_ENTRY_FOM] = "foms",
                                         [QN_ENTRY_CHECK] = "checks",
                                         [QN_ENTRY_NOTE] = "notes"};
    char group[PATH_BYTES];
    snprintf(group, sizeof group, "%.64s/%s", run, groups[kind]);
    qn_file_add_group(harness->output, group);
    for (qn_entry *entry = harness->entries; entry; entry = entry->next)
        if (entry->kind == kind) QN_TRY(record_entry(harness, entry, group));
    return QN_OK;
}

qn_status qn_record_run(qn_harness *harness) {
    char run[PATH_BYTES];
    snprintf(run, sizeof run, "/quern/runs/%" PRId64, harness->runs);
    for (int kind = QN_ENTRY_PHASE; kind <= QN_ENTRY_NOTE; kind++)
        QN_TRY(record_entries(harness, run, (qn_entry_kind)kind));
    for (const qn_entry *entry = harness->entries; entry; entry = entry->next)
        if (entry->kind == QN_ENTRY_PHASE && qn_sample_count(entry) > 0)
            record_each_rank(harness, entry, run);
    qn_file_set_i64(harness->output, "/quern/runs", "count", harness->runs + 1);
    return qn_file_flush(harness->output);
}

/* Its times and figures are left out, since they are those of a wrong answer. */
static qn_status record_failed_run(qn_harness *harness) {
    if (qn_entries_agree(harness) != QN_OK || !harness->entries) return QN_OK;
    QN_TRY(record_entries(harness, "/quern/failed_run", QN_ENTRY_CHECK));
    return record_entries(harness, "/quern/failed_run", QN_ENTRY_NOTE);
}

/* ---- The whole job, at its start and its end ---- */

/* Sets an attribute to the text, or to as much of it as an attribute holds, and frees the text. */
static qn_status set_and_free(qn_file *file, const char *object, const char *name,
                              qn_buffer *text) {
    qn_buffer_cut(text, ATTRIBUTE_BYTES);
    const qn_status status = qn_buffer_status(text);
    if (status == QN_OK) qn_file_set_text(file, object, name, qn_buffer_text(text));
    qn_buffer_free(text);
    return status;
}

/* Quoted so that a shell would read back the same word. */
static void add_shell_word(qn_buffer *line, const char *word) {
    bool plain = word[0] != '\0';
    for (const char *c = word; *c; c++) plain &= qn_name_length(c) > 0 || strchr("-+=./:,", *c);
    if (plain) {
        qn_buffer_print(line, "%s", word);
        return;
    }
    qn_buffer_print(line, "'");
    for (const char *c = word; *c; c++) {
        if (*c == '\'')
            qn_buffer_print(line, "'\\''");
        else
            qn_buffer_add(line, c, 1);
    }
    qn_buffer_print(line, "'");
}

static qn_status record_job(const qn_harness *harness) {
    const qn_app *app = &harness->app;
    qn_file *file = harness->output;
    char started[32];
    struct tm date;
    strftime(started, sizeof started, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&harness->start_date, &date));
    qn_file_set_i64(file, "/quern", "format_version", FORMAT_VERSION);
    qn_file_set_text(file, "/quern", "program", harness->program->name);
    qn_file_set_text(file, "/quern", "version", QN_VERSION);
    if (harness->program->version)
        qn_file_set_text(file, "/quern", "program_version", harness->program->version);
    qn_file_set_text(file, "/quern", "started", started);
    qn_file_set_i64(file, "/quern", "status", NEVER_ENDED);
    qn_file_set_text(file, "/quern", "backend", qn_backend_name(qn_exec_backend(app->exec)));
    qn_file_set_text(file, "/quern", "device", qn_exec_device_name(app->exec));
    qn_file_set_text(file, "/quern", "variant", app->variant_name);
    qn_file_set_i64(file, "/quern", "ranks", app->ranks);
    qn_file_set_i64(file, "/quern", "threads", qn_exec_threads(app->exec));
    qn_file_set_i64(file, "/quern", "nodes", qn_comm_node_count(app->comm));
    qn_file_set_i64(file, "/quern", "repeat", app->repeat);
    qn_file_set_i64(file, "/quern/runs", "count", 0);

    qn_buffer line = {0};
    for (int i = 0; i < harness->options.argc; i++) {
        if (i > 0) qn_buffer_print(&line, " ");
        add_shell_word(&line, harness->options.argv[i]);
    }
    return set_and_free(file, "/quern", "command_line", &line);
}

static void record_script(qn_file *file, const char *path, const qn_deck_file *script) {
    qn_file_write_text(file, path, script ? qn_buffer_text(&script->text) : "");
    qn_file_set_text(file, path, "name", script ? script->name : "");
}

static qn_status record_deck(const qn_harness *harness) {
    qn_file *file = harness->output;
    const qn_deck *deck = harness->app.deck;
    const qn_deck_file *first = deck->scripts;
    if (!harness->script) record_script(file, "/quern/deck", first);

    int64_t number = 0;
    for (const qn_deck_file *script = first ? first->next : NULL; script; script = script->next) {
        char path[PATH_BYTES];
        snprintf(path, sizeof path, "/quern/included/%" PRId64, number++);
        record_script(file, path, script);
    }
    qn_file_add_group(file, "/quern/variables");
    for (const qn_variable *variable = deck->variables; variable; variable = variable->next) {
        qn_buffer values = {0};
        qn_variable_describe(variable, &values);
        QN_TRY(set_and_free(file, "/quern/variables", variable->name, &values));
    }
    return QN_OK;
}

static void record_build(qn_file *file) {
    qn_file_set_text(file, "/quern/build", "type", QN_BUILD_TYPE);
    qn_file_set_text(file, "/quern/build", "compiler", QN_BUILD_COMPILER);
    qn_file_set_text(file, "/quern/build", "arch", QN_BUILD_ARCH);
    qn_file_set_text(file, "/quern/build", "march", QN_BUILD_MARCH);
    qn_file_set_text(file, "/quern/build", "cuda_compiler", QN_BUILD_CUDA_COMPILER);
    qn_file_set_text(file, "/quern/build", "cuda_arch", QN_HAVE_CUDA ? QN_BUILD_CUDA_ARCH : "");
    qn_file_set_text(file, "/quern/build", "mpi", qn_comm_library());
}

static qn_status record_machine(const qn_harness *harness) {
    qn_file *file = harness->output;
    struct utsname host = {0};
    uname(&host);
    qn_buffer text = {0};
    qn_buffer_print(&text, "%s %s %s", host.sysname, host.release, host.machine);
    QN_TRY(set_and_free(file, "/quern/machine", "system", &text));
    qn_file_set_i64(file, "/quern/machine", "gpu_aware_mpi", qn_comm_gpu_aware(harness->app.comm));
    qn_file_write_text_rows(file, "/quern/machine/hosts", host.nodename);
    const char *node = getenv("SLURMD_NODENAME");
    qn_file_write_text_rows(file, "/quern/machine/slurm_nodes", node ? node : "");
    qn_file_write_text_rows(file, "/quern/machine/gpus", qn_exec_device_id(harness->app.exec));

    qn_describe_cpus(&harness->cpus, &text);
    const qn_status status = qn_buffer_status(&text);
    if (status == QN_OK)
        qn_file_write_text_rows(file, "/quern/machine/binding", qn_buffer_text(&text));
    qn_buffer_free(&text);
    return status;
}

qn_status qn_record_start(qn_harness *harness) {
    QN_TRY(record_job(harness));
    if (harness->script) record_script(harness->output, "/quern/deck", harness->script);
    record_build(harness->output);
    QN_TRY(record_machine(harness));
    return qn_file_flush(harness->output);
}

qn_status qn_record_finish(qn_harness *harness, qn_status status, const char *message) {
    qn_file *file = harness->output;
    /* A pass is claimed last, and a failure owned first, in case the disk fills between. */
    if (status != QN_OK) {
        qn_file_set_i64(file, "/quern", "status", status);
        qn_file_set_text(file, "/quern", "message", message);
    }
    qn_file_set_f64(file, "/quern", "wall_seconds", qn_seconds() - harness->start_seconds);
    if (!harness->recorded) {
        harness->recorded = true;
        if (status == QN_CHECK_FAILED) QN_TRY(record_failed_run(harness));
        qn_file_set_text(file, "/quern/machine", "transport",
                         qn_comm_transports_in_use(harness->app.comm));
        QN_TRY(qn_record_software(harness));
        QN_TRY(record_deck(harness));
        QN_TRY(qn_tables_record(harness));
    }
    if (status == QN_OK) qn_file_set_i64(file, "/quern", "status", status);
    return qn_file_status(file);
}
