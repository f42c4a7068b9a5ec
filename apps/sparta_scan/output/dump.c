#include "output/dump.h"

#include <inttypes.h>
#include <quern/dump_file.h>
#include <quern/file.h>
#include <quern/text_output.h>
#include <stdio.h>
#include <stdlib.h>

#include "measure/compute.h"
#include "output/sources.h"
#include "step/domain.h"

/* In both, the columns that are counts come first. */
#define PARTICLE_COLUMN_NAMES "id|type|proc|cellID|x|y|z|xs|ys|zs|vx|vy|vz|ke|erot|evib"
enum { ID, TYPE, PROC, CELL_ID, X, XS = X + 3, VX = XS + 3, KE = VX + 3, EROT, EVIB };

#define CELL_COLUMN_NAMES "id|idstr|proc|split|xlo|ylo|zlo|xhi|yhi|zhi|xc|yc|zc|vol"
enum { SPLIT = 3, XLO, VOLUME = XLO + 9 };

enum { COUNT_COLUMNS = 4, FORMAT_SIZE = 32 };

typedef struct {
    named id;
    bool of_cells, appends, first_always, has_file;
    int mixture, digits;
    int64_t every, written_age, written_step;
    char path[QN_PATH_LIMIT], real_format[FORMAT_SIZE];
    reference_list columns;
} dump;

static const char *column_names(const dump *item) {
    return item->of_cells ? CELL_COLUMN_NAMES : PARTICLE_COLUMN_NAMES;
}

/* Its place among the names, or -1 for a compute or a fix. */
static int column_kind(const dump *item, int column) {
    return qn_find_choice(item->columns.of[column].text, column_names(item));
}

/* ---- Commands ---- */

static bool ends_with(const char *text, const char *end) {
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

qn_status dump_command(void *state, qn_args *args) {
    simulation *sim = state;
    QN_TRY(require_grid(sim, args));
    char name[NAME_SIZE], path[QN_PATH_LIMIT];
    named_arg(args, "dump ID", name);
    const bool of_cells = qn_arg_choice(args, "dump style", "particle|grid") == 1;
    QN_TRY(qn_args_status(args));
    dump *item;
    QN_TRY(named_add(&sim->dumps, "dump", name, sizeof *item, (void **)&item));
    item->of_cells = of_cells;
    item->written_age = -1;
    snprintf(item->real_format, FORMAT_SIZE, "%%g");
    if (of_cells) arg_cell_group(args);
    if (!of_cells) item->mixture = gas_arg_mixture(&sim->gas, args);
    item->every = qn_arg_int(args, "dump interval", 1, STEP_LIMIT);
    qn_arg_copy(args, "dump file", item->path, sizeof item->path);
    if (strchr(item->path, '%') || ends_with(item->path, ".gz") || ends_with(item->path, ".bin")) {
        return qn_args_fail(args,
                            "a dump is one plain text file: %%, .gz and .bin are not supported");
    }
    do {
        QN_TRY(references_take(sim, args, &item->columns));
    } while (qn_args_left(args));
    for (int n = 0; n < item->columns.count; n++) {
        const reference *column = &item->columns.of[n];
        if (column_kind(item, n) >= 0) continue;
        QN_TRY(of_cells && column->kind
                   ? reference_require_cells(sim, column)
                   : qn_fail_unknown("dump column", column->text, column_names(item)));
    }
    QN_TRY(qn_path_at_step(item->path, sim->step, 0, path, QN_PATH_LIMIT));
    return qn_file_check_writable(sim->comm, path);
}

qn_status dump_modify_command(void *state, qn_args *args) {
    simulation *sim = state;
    dump *item = named_arg_existing(sim->dumps, args, "dump");
    while (item && qn_args_left(args)) {
        if (qn_arg_is(args, "append")) {
            item->appends = qn_arg_yes_no(args, "append");
        } else if (qn_arg_is(args, "every")) {
            item->every = qn_arg_int(args, "dump interval", 1, STEP_LIMIT);
        } else if (qn_arg_is(args, "first")) {
            item->first_always = qn_arg_yes_no(args, "first");
        } else if (qn_arg_is(args, "pad")) {
            item->digits = (int)qn_arg_int(args, "pad", 0, 20);
        } else if (qn_arg_is(args, "format")) {
            char trial[512];
            (void)qn_arg_choice(args, "format", "float");
            qn_arg_copy(args, "format", item->real_format, FORMAT_SIZE);
            QN_TRY(qn_args_status(args));
            QN_TRY(qn_format_number(trial, sizeof trial, item->real_format, 1));
        } else if (qn_arg_is(args, "flush") || qn_arg_is(args, "buffer")) {
            (void)qn_arg_yes_no(args, "flag");
        } else {
            qn_arg_unknown(args, "dump_modify keyword");
        }
    }
    return qn_args_end(args);
}

static void remove_dump(simulation *sim, dump *item) {
    free(item->columns.of);
    named_remove(&sim->dumps, item);
}

qn_status undump_command(void *state, qn_args *args) {
    simulation *sim = state;
    dump *item = named_arg_existing(sim->dumps, args, "dump");
    if (item) remove_dump(sim, item);
    return qn_args_end(args);
}

void dumps_destroy(simulation *sim) {
    while (sim->dumps) remove_dump(sim, (dump *)sim->dumps);
}

/* ---- Values ---- */

static double particle_value(const simulation *sim, const particle_record *p, int kind) {
    const cell_grid *grid = &sim->domain.grid;
    if (kind >= X && kind < XS) return p->x[kind - X];
    if (kind >= VX && kind < KE) return p->v[kind - VX];
    if (kind >= XS && kind < VX) {
        const int axis = kind - XS;
        return (p->x[axis] - grid->lo[axis]) / (grid->hi[axis] - grid->lo[axis]);
    }
    int32_t plane[3];
    double speed_squared = 0;
    for (int axis = 0; axis < 3; axis++) {
        plane[axis] = grid_plane(grid, axis, p->x[axis]);
        speed_squared += p->v[axis] * p->v[axis];
    }
    switch (kind) {
    case ID: return (double)p->id;
    case TYPE: return p->species + 1;
    case PROC: return p->rank;
    case CELL_ID: return (double)grid_number(grid, plane) + 1;
    case KE: return 0.5 * sim->gas.species[p->species].mass * speed_squared;
    case EROT: return p->erot;
    default: return p->evib;
    }
}

static double cell_value(const simulation *sim, const cell_record *cell, int column, int kind) {
    const cell_grid *grid = &sim->domain.grid;
    if (kind < 0) return cell->values[column];
    if (kind < PROC) return (double)cell->number + 1;
    if (kind == PROC) return (double)cell->rank;
    if (kind == SPLIT) return 0;
    if (kind == VOLUME) return grid->cell_volume;
    static const double lower_upper_centre[] = {0, 1, 0.5};
    const int axis = (kind - XLO) % 3;
    int64_t plane[3];
    qn_box_cell(domain_whole(sim), cell->number, plane);
    return grid->lo[axis] +
           ((double)plane[axis] + lower_upper_centre[(kind - XLO) / 3]) * grid->width[axis];
}

/* ---- Writing ---- */

static const char *row_name(const dump *item) {
    return item->of_cells ? "CELLS" : "ATOMS";
}

/* The caller frees *heading. */
static qn_status make_heading(const dump *item, char **heading) {
    const size_t size = 16 + (size_t)item->columns.count * REFERENCE_SIZE;
    QN_TRY(allocate("a dump", 1, size, (void **)heading));
    size_t used = (size_t)snprintf(*heading, size, "ITEM: %s", row_name(item));
    for (int n = 0; n < item->columns.count; n++) {
        used += (size_t)snprintf(*heading + used, size - used, " %s", item->columns.of[n].text);
    }
    return QN_OK;
}

static qn_status print_header(const simulation *sim, const dump *item, int64_t total,
                              qn_text_output *file) {
    const char *faces = sim->domain.boundary;
    const cell_grid *grid = &sim->domain.grid;
    qn_text_output_print(file, "ITEM: TIMESTEP\n%" PRId64 "\nITEM: NUMBER OF %s\n%" PRId64 "\n",
                         sim->step, row_name(item), total);
    qn_text_output_print(file, "ITEM: BOX BOUNDS %.2s %.2s %.2s\n", faces, faces + 2, faces + 4);
    for (int axis = 0; axis < 3; axis++) {
        qn_text_output_print(file, "%g %g\n", grid->lo[axis], grid->hi[axis]);
    }
    char *heading;
    QN_TRY(make_heading(item, &heading));
    qn_text_output_print(file, "%s \n", heading);
    free(heading);
    return QN_OK;
}

typedef struct {
    const simulation *sim;
    const dump *item;
    int64_t record_bytes;
    qn_text_output *file;
    int8_t kind[REFERENCE_LIMIT];
} printing;

static qn_status print_row(const printing *p, const void *record) {
    for (int n = 0; n < p->item->columns.count; n++) {
        const int kind = (int)p->kind[n];
        const double value = p->item->of_cells ? cell_value(p->sim, record, n, kind)
                                               : particle_value(p->sim, record, kind);
        const bool is_count = kind >= 0 && kind < COUNT_COLUMNS;
        char text[512];
        QN_TRY(qn_format_number(text, sizeof text, is_count ? "%d" : p->item->real_format, value));
        qn_text_output_print(p->file, "%s ", text);
    }
    qn_text_output_print(p->file, "\n");
    return QN_OK;
}

static qn_status print_rows(void *context, QN_UNUSED int64_t first, int64_t count,
                            const void *records) {
    const printing *p = context;
    qn_status status = QN_OK;
    for (int64_t n = 0; n < count && status == QN_OK; n++) {
        status = print_row(p, (const char *)records + n * p->record_bytes);
    }
    QN_TRY(qn_comm_agree(p->sim->comm, status));
    return qn_text_output_flush(p->file);
}

static bool has_file_for_each_step(const dump *item) {
    return strchr(item->path, '*') != NULL;
}

static qn_status write_items(simulation *sim, const dump *item, const qn_items *items) {
    printing p = {sim, item, items->item_bytes, NULL, {0}};
    for (int n = 0; n < item->columns.count; n++) p.kind[n] = (int8_t)column_kind(item, n);
    char path[QN_PATH_LIMIT];
    int64_t total;
    QN_TRY(qn_path_at_step(item->path, sim->step, item->digits, path, QN_PATH_LIMIT));
    QN_TRY(qn_items_count(sim->comm, items, &total));
    QN_TRY(qn_text_output_open(
        sim->comm, path, has_file_for_each_step(item) ? QN_TEXT_REPLACE : QN_TEXT_APPEND, &p.file));
    qn_status status = qn_comm_agree(
        sim->comm, sim->app->rank == 0 ? print_header(sim, item, total, p.file) : QN_OK);
    if (status == QN_OK)
        status = qn_items_visit(sim->comm, items, QN_PIECES_IN_TURN, print_rows, &p);
    if (status == QN_OK) return qn_text_output_commit(p.file);
    qn_text_output_close(p.file);
    return status;
}

static qn_status write_snapshot(simulation *sim, const dump *item) {
    const int count = item->columns.count;
    qn_const_f64_1d *columns;
    QN_TRY(allocate("a dump", count, sizeof *columns, (void **)&columns));
    qn_status status = QN_OK;
    for (int n = 0; n < count && status == QN_OK; n++) {
        if (column_kind(item, n) < 0)
            status = reference_cells(sim, &item->columns.of[n], &columns[n]);
    }
    item_source source;
    const qn_items items = item->of_cells ? cell_items(sim, columns, count, &source)
                                          : particle_items(sim, item->mixture, &source);
    if (status == QN_OK) status = write_items(sim, item, &items);
    item_source_free(&source);
    free(columns);
    return status;
}

static qn_status require_own_file(const simulation *sim, const dump *item) {
    EACH_NAMED(dump, other, sim->dumps) {
        if (other == item || !(strcmp(other->path, item->path) == 0 ||
                               (other->has_file && qn_same_file(other->path, item->path)))) {
            continue;
        }
        return qn_fail(QN_BAD_INPUT, "the dumps %s and %s both write %s; name another file",
                       other->id.name, item->id.name, item->path);
    }
    return QN_OK;
}

static void mark_written(const simulation *sim, dump *item) {
    item->written_age = sim->age;
    item->written_step = sim->step;
}

static qn_status prepare_file(simulation *sim, dump *item) {
    if (item->appends && !has_file_for_each_step(item)) return QN_OK;
    QN_TRY(qn_comm_agree(sim->comm, require_own_file(sim, item)));
    if (has_file_for_each_step(item)) return QN_OK;
    char *heading;
    bool has_step = false;
    QN_TRY(make_heading(item, &heading));
    const qn_status status =
        qn_dump_file_prepare(sim->app, item->path, heading, sim->step, sim->restarted, &has_step);
    free(heading);
    if (has_step) mark_written(sim, item);
    return status;
}

qn_status dumps_begin_run(simulation *sim) {
    EACH_NAMED(dump, item, sim->dumps) {
        for (int n = 0; n < item->columns.count; n++) {
            QN_TRY(reference_require_interval(sim, &item->columns.of[n], item->every));
        }
        if (!item->has_file) QN_TRY(prepare_file(sim, item));
        item->has_file = true;
    }
    return QN_OK;
}

qn_status dumps_write(simulation *sim) {
    EACH_NAMED(dump, item, sim->dumps) {
        const bool due =
            sim->step % item->every == 0 || (item->first_always && item->written_age < 0);
        if (!due || (item->written_age == sim->age && item->written_step == sim->step)) continue;
        mark_written(sim, item);
        QN_TRY(write_snapshot(sim, item));
    }
    return QN_OK;
}
