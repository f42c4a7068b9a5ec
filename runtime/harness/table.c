#include "harness.h"

#include <quern/file.h>

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CELL_BYTES = 1024 };

typedef struct {
    char *heading, *format;
    int width;
    bool is_text, flush_left;
} column;

struct qn_table {
    qn_table *next; /* the newest is first */
    qn_harness *harness;
    char name[QN_LABEL_BYTES];
    qn_table_style style;
    int64_t run, rows;
    int64_t number;          /* among the tables of its name */
    qn_buffer values, texts; /* kept if recorded or printed later; texts are zero-separated */
    int count, text_count;
    column columns[];
};

/* ---- Printing ---- */

static qn_status format_cell(const column *c, double value, const char *text,
                             char cell[CELL_BYTES]) {
    if (!c->is_text) return qn_format_number(cell, CELL_BYTES, c->format, value);
    snprintf(cell, CELL_BYTES, "%s", text);
    return QN_OK;
}

static void add_cell(qn_buffer *line, const column *c, const char *cell) {
    qn_buffer_print(line, "%*s ", c->flush_left ? -c->width : c->width, cell);
}

static qn_status print_line(const qn_table *table, qn_buffer *line, qn_status status) {
    if (status == QN_OK) status = qn_buffer_status(line);
    if (status == QN_OK) qn_print(&table->harness->app, "%s\n", qn_buffer_text(line));
    qn_buffer_free(line);
    return status;
}

static qn_status print_headings(const qn_table *table) {
    qn_buffer line = {0};
    for (int i = 0; i < table->count; i++) {
        const column *c = &table->columns[i];
        const int spare = QN_MAX(c->width - (int)strlen(c->heading), 0);
        if (table->style == QN_TABLE_PLAIN)
            qn_buffer_print(&line, "%s ", c->heading);
        else if (table->style == QN_TABLE_CENTRED)
            qn_buffer_print(&line, "%*s%s%*s ", spare / 2, "", c->heading, spare - spare / 2, "");
        else
            add_cell(&line, c, c->heading);
    }
    return print_line(table, &line, QN_OK);
}

/* Prints the latest row, or for a sweep only widens the columns to hold it. */
static qn_status show_row(qn_table *table, const double *values, const char **text, bool print) {
    qn_buffer line = {0};
    qn_status status = QN_OK;
    for (int i = 0; i < table->count && status == QN_OK; i++) {
        column *c = &table->columns[i];
        char cell[CELL_BYTES] = "";
        status = format_cell(c, values[i], *text, cell);
        if (c->is_text) *text += strlen(*text) + 1;
        if (print)
            add_cell(&line, c, cell);
        else
            c->width = QN_MAX(c->width, (int)strlen(cell));
    }
    return print ? print_line(table, &line, status) : status;
}

static const double *row_values(const qn_table *table, int64_t row) {
    return (const double *)(const void *)table->values.bytes + row * table->count;
}

static qn_table *reversed(qn_table *tables) {
    qn_table *result = NULL;
    while (tables) {
        qn_table *next = tables->next;
        tables->next = result;
        result = tables;
        tables = next;
    }
    return result;
}

void qn_tables_print_sweeps(qn_harness *harness) {
    qn_table *oldest = reversed(harness->tables);
    for (qn_table *table = oldest; table; table = table->next) {
        if (table->style != QN_TABLE_SWEEP || table->rows == 0) continue;
        const char *text = qn_buffer_text(&table->texts);
        qn_print(&harness->app, "\n");
        qn_status status = print_headings(table);
        for (int64_t row = 0; row < table->rows && status == QN_OK; row++)
            status = show_row(table, row_values(table, row), &text, true);
        qn_print(&harness->app, "\n");
    }
    harness->tables = reversed(oldest);
}

/* ---- Filling ---- */

static qn_status copy_column(qn_table *table, const qn_column *from, column *to) {
    to->heading = strdup(from->heading);
    to->format = strdup(from->format);
    if (!to->heading || !to->format) return qn_fail_no_memory();
    const char *format = from->format;
    to->is_text =
        format[0] == '%' && strcmp(format + 1 + strspn(format + 1, "-0123456789"), "s") == 0;
    to->flush_left = format[0] == '%' && memchr(format, '-', 1 + strspn(format + 1, "-+ #0"));
    table->text_count += to->is_text;

    char cell[CELL_BYTES];
    QN_TRY(format_cell(to, 0, "", cell));
    to->width = to->is_text ? (int)QN_MIN(labs(strtol(format + 1, NULL, 10)), (long)CELL_BYTES)
                            : (int)strlen(cell);
    if (table->style == QN_TABLE_ALIGNED || table->style == QN_TABLE_SWEEP)
        to->width = QN_MAX(to->width, (int)strlen(to->heading));
    return QN_OK;
}

static bool continues(const qn_table *table, const qn_column *columns, int count) {
    bool same = table->style == QN_TABLE_SWEEP && table->count == count;
    for (int i = 0; same && i < count; i++)
        same = strcmp(table->columns[i].heading, columns[i].heading) == 0;
    return same;
}

qn_status qn_table_open(qn_app *app, const char *name, qn_table_style style,
                        const qn_column *columns, int count, qn_table **table) {
    qn_harness *harness = qn_harness_of(app);
    QN_TRY(qn_check_label(name));
    int64_t number = 0;
    for (*table = harness->tables; *table; *table = (*table)->next) {
        if (strcmp((*table)->name, name) != 0) continue;
        number = QN_MAX(number, (*table)->number + 1);
        if (style != QN_TABLE_SWEEP) break;
        if (continues(*table, columns, count)) return QN_OK;
    }
    qn_table *fresh = calloc(1, sizeof *fresh + (size_t)count * sizeof(column));
    if (!fresh) return qn_fail_no_memory();
    *fresh = (qn_table){.next = harness->tables,
                        .harness = harness,
                        .style = style,
                        .run = harness->runs,
                        .number = number,
                        .count = count};
    snprintf(fresh->name, sizeof fresh->name, "%s", name);
    *table = harness->tables = fresh;
    for (int i = 0; i < count; i++) QN_TRY(copy_column(fresh, &columns[i], &fresh->columns[i]));
    return style == QN_TABLE_SILENT || style == QN_TABLE_SWEEP ? QN_OK : print_headings(fresh);
}

qn_status qn_table_row(qn_table *table, const double *values, const char *const *texts) {
    if (table->harness->app.rank != 0) return QN_OK;
    if (table->style != QN_TABLE_SWEEP && !table->harness->output) {
        table->rows = 0;
        qn_buffer_cut(&table->values, 0);
        qn_buffer_cut(&table->texts, 0);
    }
    const size_t first_text = table->texts.length;
    for (int i = 0; i < table->count; i++) {
        const double value = table->columns[i].is_text ? NAN : values[i];
        qn_buffer_add(&table->values, &value, sizeof value);
    }
    for (int i = 0; i < table->text_count; i++)
        qn_buffer_add(&table->texts, texts[i], strlen(texts[i]) + 1);
    QN_TRY(qn_buffer_status(&table->values));
    QN_TRY(qn_buffer_status(&table->texts));
    table->rows++;
    if (table->style == QN_TABLE_SILENT) return QN_OK;
    const char *text = qn_buffer_text(&table->texts) + first_text;
    return show_row(table, row_values(table, table->rows - 1), &text,
                    table->style != QN_TABLE_SWEEP);
}

/* ---- Recording ---- */

/* What the other ranks must know to make rank 0's calls. */
typedef struct {
    char group[2 * QN_LABEL_BYTES]; /* "" after the last table */
    bool has_texts;
} announcement;

static qn_status record_table(qn_file *file, const announcement *known, const qn_table *table) {
    const int64_t cells = table->rows * table->text_count;
    const char **texts = calloc((size_t)QN_MAX(cells, table->count) + 1, sizeof *texts);
    if (!texts) return qn_fail_no_memory();
    char path[sizeof known->group + 16];
    qn_file_set_i64(file, known->group, "run", table->run);

    for (int i = 0; i < table->count; i++) texts[i] = table->columns[i].heading;
    snprintf(path, sizeof path, "%s/columns", known->group);
    qn_file_write_texts(file, path, texts, table->count);

    snprintf(path, sizeof path, "%s/values", known->group);
    qn_file_write(file, path, QN_F64, QN_DIMS(table->rows, table->count),
                  qn_buffer_text(&table->values));

    const char *text = qn_buffer_text(&table->texts);
    for (int64_t i = 0; i < cells; i++, text += strlen(text) + 1) texts[i] = text;
    snprintf(path, sizeof path, "%s/texts", known->group);
    if (known->has_texts) qn_file_write_texts(file, path, texts, cells);
    free((void *)texts);
    return qn_file_status(file);
}

qn_status qn_tables_record(qn_harness *harness) {
    static const qn_table nothing;
    const qn_table *table = harness->app.rank == 0 ? harness->tables : NULL;
    for (;; table = table ? table->next : NULL) {
        announcement known = {"", false};
        if (table) {
            snprintf(known.group, sizeof known.group, "/quern/tables/%s/%" PRId64, table->name,
                     table->number);
            known.has_texts = table->text_count > 0;
        }
        qn_comm_broadcast(harness->app.comm, 0, &known, sizeof known);
        if (known.group[0] == '\0') return QN_OK;
        QN_TRY(record_table(harness->output, &known, table ? table : &nothing));
    }
}

void qn_tables_free(qn_table *tables) {
    while (tables) {
        qn_table *next = tables->next;
        for (int i = 0; i < tables->count; i++) {
            free(tables->columns[i].heading);
            free(tables->columns[i].format);
        }
        qn_buffer_free(&tables->values);
        qn_buffer_free(&tables->texts);
        free(tables);
        tables = next;
    }
}
