/* Writing dumps. Each rank turns its items into rows of numbers, items.h puts the rows in order of
 * id, and they are printed a piece at a time. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <quern/dump_file.h>
#include <quern/elementary.h>

#include "comm/rows.h"
#include "dump.h"

typedef struct {
    int64_t id;
    double values[];
} row;

typedef struct {
    qn_script *script;
    const qn_dump *dump;
    qn_dump_column *columns;
    int64_t row_bytes;
    qn_i32_1d slots; /* pinned, as are the values */
    qn_f64_1d values;
} frame;

/* ---- Rows ---- */

static int64_t order_of(const frame *f, const void *record, int64_t slot) {
    const qn_scope *scope = f->dump->scope;
    return scope->order ? scope->order(f->script, slot)
                        : (int64_t)scope->attribute(f->script, record, slot, 0);
}

static qn_status read_ids(void *context, qn_span slots, int64_t *ids) {
    const frame *f = context;
    const qn_scope *scope = f->dump->scope;
    qn_records records = {0};
    if (scope->has_records) QN_TRY(qn_columns_mirror(scope->set, slots, &records));
    for (int64_t n = 0; n < slots.end - slots.begin; n++) {
        const void *record = scope->has_records ? qn_record(records, n) : NULL;
        const int64_t slot = slots.begin + n;
        const int selection = f->dump->selection;
        const bool selected = scope->selects ? scope->selects(f->script, selection, record, slot)
                              : record       ? qn_group_has(f->script, selection, record)
                                             : true;
        ids[n] = selected ? order_of(f, record, slot) : QN_NO_ITEM;
    }
    qn_view_free(f->script->app->exec, &records);
    return QN_OK;
}

static row *row_at(const frame *f, const void *rows, int64_t n) {
    return (row *)((char *)rows + n * f->row_bytes);
}

static qn_status read_sources(frame *f, const int32_t *slots, int64_t count, void *rows) {
    qn_exec *exec = f->script->app->exec;
    for (int c = 0; c < f->dump->columns.count && count > 0; c++) {
        if (!f->dump->columns.of[c].kind) continue;
        QN_TRY(qn_view_reserve(exec, &f->slots, count));
        QN_TRY(qn_view_reserve(exec, &f->values, count));
        memcpy(f->slots.data, slots, (size_t)count * sizeof *slots);
        const qn_any_view to = QN_VIEW_ANY(f->values), from = QN_VIEW_ANY(f->columns[c].values);
        QN_TRY(qn_move_rows(exec, count,
                            (qn_row_move){.to = qn_rows_of(&to, NULL, 0),
                                          .from = qn_rows_of(&from, f->slots.data, 0),
                                          .components = 1,
                                          .element_bytes = sizeof(double)}));
        QN_TRY(qn_fence(exec));
        for (int64_t n = 0; n < count; n++) row_at(f, rows, n)->values[c] = f->values.data[n];
    }
    return QN_OK;
}

static qn_status read_rows(void *context, const int32_t *slots, int64_t count, void *rows) {
    frame *f = context;
    const qn_scope *scope = f->dump->scope;
    qn_records records = {0};
    if (scope->has_records) QN_TRY(qn_columns_mirror_listed(scope->set, slots, count, &records));
    for (int64_t n = 0; n < count; n++) {
        const void *record = scope->has_records ? qn_record(records, n) : NULL;
        row *to = row_at(f, rows, n);
        to->id = order_of(f, record, slots[n]);
        for (int c = 0; c < f->dump->columns.count; c++) {
            const qn_dump_column *column = &f->columns[c];
            if (column->attribute >= 0)
                to->values[c] = scope->attribute(f->script, record, slots[n], column->attribute);
            else if (column->field)
                to->values[c] = qn_field_value(column->field, record, 0);
        }
    }
    qn_view_free(f->script->app->exec, &records);
    return read_sources(f, slots, count, rows);
}

/* ---- Text ---- */

/* The ranks whose rows go into this rank's file. */
static qn_comm *writers_of(const qn_script *script, const qn_dump *dump) {
    return dump->writers ? dump->writers : script->app->comm;
}

/* SPARTA ends each line with a blank. */
static const char *line_end(const qn_script *script) {
    return qn_speaks_lammps(script) ? "\n" : " \n";
}

/* The caller frees *heading. */
static qn_status make_heading(const qn_dump *dump, char **heading) {
    const size_t size = QN_NAME_LIMIT + (size_t)dump->columns.count * QN_REFERENCE_BYTES;
    QN_TRY(qn_calloc("a dump", 1, size, heading));
    size_t used = (size_t)snprintf(*heading, size, "ITEM: %s", dump->scope->heading);
    for (int n = 0; n < dump->columns.count; n++)
        used += (size_t)snprintf(*heading + used, size - used, " %s", dump->columns.of[n].text);
    return QN_OK;
}

static qn_status print_header(const qn_script *script, const qn_dump *dump, int64_t total) {
    const qn_script_box *box = &script->box;
    qn_text_output *out = dump->output;
    qn_text_output_print(out, "ITEM: TIMESTEP\n%" PRId64 "\nITEM: NUMBER OF %s\n%" PRId64 "\n",
                         script->clock.step, dump->scope->heading, total);
    qn_text_output_print(out, "ITEM: BOX BOUNDS %.2s %.2s %.2s\n", box->boundary, box->boundary + 2,
                         box->boundary + 4);
    for (int axis = 0; axis < 3; axis++)
        qn_text_output_print(out, qn_speaks_lammps(script) ? "%.16e %.16e\n" : "%g %g\n",
                             box->lo[axis], box->hi[axis]);
    char *heading;
    QN_TRY(make_heading(dump, &heading));
    qn_text_output_print(out, "%s%s", heading, line_end(script));
    free(heading);
    return QN_OK;
}

static qn_status format_value(const frame *f, const qn_dump_column *column, double value,
                              char cell[QN_CELL_LIMIT]) {
    const qn_scope *scope = f->dump->scope;
    if (column->attribute < 0 || !(scope->coded >> column->attribute & 1))
        return qn_format_number(cell, QN_CELL_LIMIT, column->format, value);
    const int64_t code = (int64_t)qn_bits_of_f64(value);
    if (scope->spell(f->script, column->attribute, code, cell, QN_CELL_LIMIT)) return QN_OK;
    if (code >> 53 == 0) return qn_format_number(cell, QN_CELL_LIMIT, column->format, (double)code);
    snprintf(cell, QN_CELL_LIMIT, "%" PRId64, code); /* a double would round it */
    return QN_OK;
}

static qn_status print_row(const frame *f, const row *numbers) {
    const int count = f->dump->columns.count;
    for (int c = 0; c < count; c++) {
        char cell[QN_CELL_LIMIT];
        QN_TRY(format_value(f, &f->columns[c], numbers->values[c], cell));
        qn_text_output_print(f->dump->output, "%s%s", cell,
                             c + 1 < count ? " " : line_end(f->script));
    }
    return QN_OK;
}

static qn_status print_rows(void *context, QN_UNUSED int64_t first, int64_t count,
                            const void *rows) {
    const frame *f = context;
    qn_status status = QN_OK;
    for (int64_t n = 0; n < count && status == QN_OK; n++)
        status = print_row(f, row_at(f, rows, n));
    QN_TRY(qn_comm_agree(writers_of(f->script, f->dump), status));
    return qn_text_output_flush(f->dump->output);
}

static qn_status find_columns(frame *f) {
    qn_script *script = f->script;
    const qn_dump *dump = f->dump;
    qn_app *app = script->app;
    QN_TRY(qn_calloc("a dump", dump->columns.count, sizeof *f->columns, &f->columns));
    QN_TRY(qn_view_create(app->exec, &f->slots, "dumped slots", QN_PINNED, 0));
    QN_TRY(qn_view_create(app->exec, &f->values, "dumped values", QN_PINNED, 0));
    for (int c = 0; c < dump->columns.count; c++) {
        QN_TRY(qn_dump_find_column(script, dump, c, &f->columns[c]));
        if (dump->columns.of[c].kind)
            QN_TRY(qn_reference_items(script, &dump->columns.of[c], &f->columns[c].values, NULL));
    }
    return QN_OK;
}

static qn_status print_frame(frame *f) {
    const qn_dump *dump = f->dump;
    qn_comm *writers = writers_of(f->script, dump);
    const qn_items rows = {.slots = dump->scope->set->count,
                           .item_bytes = f->row_bytes,
                           .context = f,
                           .read_ids = read_ids,
                           .read_items = read_rows};
    int64_t total;
    QN_TRY(qn_items_count(writers, &rows, &total));
    const bool leads = qn_comm_rank(writers) == 0;
    QN_TRY(qn_comm_agree(writers, leads ? print_header(f->script, dump, total) : QN_OK));
    QN_TRY(qn_items_visit(writers, &rows, QN_PIECES_IN_TURN, print_rows, f));
    return qn_text_output_flush(dump->output);
}

/* ---- Files ---- */

static bool has_file_for_each_frame(const qn_dump *dump) {
    return strchr(dump->path, '*') != NULL;
}

/* SPARTA replaces a frame's own file in any case. */
static bool appends(const qn_script *script, const qn_dump *dump) {
    return dump->appends && (qn_speaks_lammps(script) || !has_file_for_each_frame(dump));
}

static void mark_written(const qn_script *script, qn_dump *dump) {
    dump->written_age = script->clock.age;
    dump->written_step = script->clock.step;
}

static qn_status print_in_file(frame *f, qn_dump *dump) {
    const qn_script *script = f->script;
    if (!has_file_for_each_frame(dump)) return print_frame(f);
    char path[QN_PATH_LIMIT];
    QN_TRY(qn_path_at_step(dump->path, script->clock.step, dump->digits, path, sizeof path));
    QN_TRY(qn_text_output_open(writers_of(script, dump), path,
                               appends(script, dump) ? QN_TEXT_APPEND : QN_TEXT_REPLACE,
                               &dump->output));
    QN_TRY(print_frame(f));
    qn_text_output *output = dump->output;
    dump->output = NULL;
    return qn_text_output_commit(output);
}

static qn_status write_frame(qn_script *script, qn_dump *dump) {
    mark_written(script, dump);
    frame f = {.script = script, .dump = dump, .row_bytes = 8 * (1 + (int64_t)dump->columns.count)};
    qn_status status = find_columns(&f);
    if (status == QN_OK) status = qn_comm_agree(script->app->comm, print_in_file(&f, dump));
    qn_view_free(script->app->exec, &f.slots);
    qn_view_free(script->app->exec, &f.values);
    free(f.columns);
    return status;
}

static qn_status require_own_file(const qn_script *script, const qn_dump *dump) {
    QN_EACH(qn_dump, other, script->dumps) {
        if (other != dump && (strcmp(other->path, dump->path) == 0 ||
                              (other->has_file && qn_same_file(other->path, dump->path))))
            return qn_fail(QN_BAD_INPUT, "the dumps %s and %s both write %s; name another file",
                           other->id.name, dump->id.name, dump->path);
    }
    return QN_OK;
}

static qn_status empty_file(qn_script *script, qn_dump *dump) {
    char *heading;
    bool has_step = false;
    QN_TRY(make_heading(dump, &heading));
    const int64_t step = script->clock.step;
    const int mine = qn_comm_rank(writers_of(script, dump)) == 0 ? dump->file : -1;
    const qn_status status =
        dump->writers ? qn_dump_files_prepare(script->app, dump->name, dump->files, mine, heading,
                                              step, script->restarted, &has_step)
                      : qn_dump_file_prepare(script->app, dump->path, heading, step,
                                             script->restarted, &has_step);
    free(heading);
    if (has_step) mark_written(script, dump);
    return status;
}

qn_status qn_dumps_open(qn_script *script) {
    qn_comm *comm = script->app->comm;
    QN_EACH(qn_dump, dump, script->dumps) {
        for (int n = 0; n < dump->columns.count; n++)
            QN_TRY(qn_reference_require_interval(script, &dump->columns.of[n], dump->every));
        if (dump->has_file) continue;
        if (!appends(script, dump)) QN_TRY(qn_comm_agree(comm, require_own_file(script, dump)));
        dump->has_file = true;
        if (strchr(dump->name, '%')) QN_TRY(qn_comm_split(comm, dump->file, &dump->writers));
        if (has_file_for_each_frame(dump)) continue;
        if (!dump->appends) QN_TRY(empty_file(script, dump));
        QN_TRY(qn_comm_agree(comm, qn_text_output_open(writers_of(script, dump), dump->path,
                                                       QN_TEXT_APPEND, &dump->output)));
    }
    return QN_OK;
}

static bool is_due(const qn_clock *clock, const qn_dump *dump) {
    if (dump->written_age == clock->age && dump->written_step == clock->step) return false;
    return clock->step % dump->every == 0 || (dump->first_always && dump->written_age < 0);
}

bool qn_dumps_due(const qn_script *script) {
    QN_EACH(qn_dump, dump, script->dumps) {
        if (is_due(&script->clock, dump)) return true;
    }
    return false;
}

qn_status qn_dumps_write(qn_script *script) {
    QN_EACH(qn_dump, dump, script->dumps) {
        if (is_due(&script->clock, dump)) QN_TRY(write_frame(script, dump));
    }
    return QN_OK;
}
