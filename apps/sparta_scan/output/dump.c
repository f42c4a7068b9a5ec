#include "output/dump.h"

#include <inttypes.h>
#include <quern/file.h>
#include <quern/text_output.h>
#include <stdio.h>
#include <stdlib.h>

#include "measure/compute.h"
#include "output/snapshot.h"
#include "step/particles.h"

/* In both, the columns that are counts come first. */
#define PARTICLE_COLUMN_NAMES "id|type|proc|cellID|x|y|z|xs|ys|zs|vx|vy|vz|ke|erot|evib"
enum { ID, TYPE, PROC, CELL_ID, X, XS = X + 3, VX = XS + 3, KE = VX + 3, EROT, EVIB };

#define CELL_COLUMN_NAMES "id|idstr|proc|split|xlo|ylo|zlo|xhi|yhi|zhi|xc|yc|zc|vol"
enum { SPLIT = 3, XLO, VOLUME = XLO + 9 };

enum { COUNT_COLUMNS = 4, FORMAT_SIZE = 32 };

typedef struct {
    named id;
    bool of_cells, appends, first_always, on_disk;
    int mixture, digits;
    int64_t every, written_age;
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
    if (qn_find_choice(qn_arg_peek(args, 0), "surf|image|movie|tally") >= 0) {
        return qn_args_fail(args, "dump %s is not supported", qn_arg_peek(args, 0));
    }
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

/* ---- Gathering a snapshot's rows ---- */

typedef struct {
    qn_i64_1d ids;
    qn_f64_2d values; /* [row, column] */
    int64_t count;
} dump_rows;

static double particle_value(const simulation *sim, const particle_arrays *p, int64_t i, int kind) {
    const cell_grid *grid = &sim->domain.grid;
    if (kind >= X && kind < XS) return qn_at(p->x[kind - X], i);
    if (kind >= VX && kind < KE) return qn_at(p->v[kind - VX], i);
    if (kind >= XS && kind < VX) {
        const int axis = kind - XS;
        return (qn_at(p->x[axis], i) - grid->lo[axis]) / (grid->hi[axis] - grid->lo[axis]);
    }
    int32_t plane[3];
    double speed_squared = 0;
    for (int axis = 0; axis < 3; axis++) {
        plane[axis] = grid_plane(grid, axis, qn_at(p->x[axis], i));
        speed_squared += qn_at(p->v[axis], i) * qn_at(p->v[axis], i);
    }
    switch (kind) {
    case ID: return (double)qn_at(p->id, i);
    case TYPE: return qn_at(p->species, i) + 1;
    case PROC: return sim->app->rank;
    case CELL_ID: return (double)grid_number(grid, plane) + 1;
    case KE: return 0.5 * sim->gas.species[qn_at(p->species, i)].mass * speed_squared;
    case EROT: return p->erot.data ? qn_at(p->erot, i) : 0;
    default: return p->evib.data ? qn_at(p->evib, i) : 0;
    }
}

static qn_status gather_particles(simulation *sim, const dump *item, dump_rows *rows) {
    particle_arrays host;
    int8_t group_of[SPECIES_LIMIT];
    QN_TRY(snapshot_take(sim, &host));
    mixture_groups(&sim->gas.mixtures[item->mixture], group_of);
    for (int column = 0; column < item->columns.count; column++) {
        const int kind = column_kind(item, column);
        rows->count = 0;
        for (int64_t i = 0; i < sim->particles.count; i++) {
            if (group_of[qn_at(host.species, i)] < 0) continue;
            qn_at(rows->ids, rows->count) = qn_at(host.id, i);
            qn_at(rows->values, rows->count, column) = particle_value(sim, &host, i, kind);
            rows->count++;
        }
    }
    particle_arrays_free(sim->exec, &host);
    return QN_OK;
}

static double cell_value(const simulation *sim, int32_t cell, int kind) {
    const cell_grid *grid = &sim->domain.grid;
    int32_t plane[3];
    grid_planes_of(grid, cell, plane);
    if (kind < PROC) return (double)grid_number(grid, plane) + 1;
    if (kind == PROC) return sim->app->rank;
    if (kind == SPLIT) return 0;
    if (kind == VOLUME) return grid_gas_volume(grid, cell);
    static const double lower_upper_centre[] = {0, 1, 0.5};
    const int axis = (kind - XLO) % 3;
    return grid->lo[axis] +
           (plane[axis] + lower_upper_centre[(kind - XLO) / 3]) * grid->width[axis];
}

static qn_status gather_cells(simulation *sim, const dump *item, dump_rows *rows) {
    rows->count = local_cells(sim);
    for (int32_t cell = 0; cell < rows->count; cell++) {
        qn_at(rows->ids, cell) = grid_global_cell(&sim->domain.grid, cell);
    }
    for (int column = 0; column < item->columns.count; column++) {
        const int kind = column_kind(item, column);
        qn_const_f64_1d values, host = {0};
        if (kind < 0) {
            QN_TRY(reference_cells(sim, &item->columns.of[column], &values));
            QN_TRY(qn_view_mirror_copy(sim->exec, &host, values, QN_HOST));
        }
        for (int32_t cell = 0; cell < rows->count; cell++) {
            qn_at(rows->values, cell, column) =
                kind < 0 ? qn_at(host, cell) : cell_value(sim, cell, kind);
        }
        qn_view_free(sim->exec, &host);
    }
    return QN_OK;
}

/* ---- Writing ---- */

static void print_header(const simulation *sim, const dump *item, int64_t total,
                         qn_text_output *file) {
    const char *what = item->of_cells ? "CELLS" : "ATOMS", *faces = sim->domain.boundary;
    const cell_grid *grid = &sim->domain.grid;
    qn_text_output_print(file, "ITEM: TIMESTEP\n%" PRId64 "\nITEM: NUMBER OF %s\n%" PRId64 "\n",
                         sim->step, what, total);
    qn_text_output_print(file, "ITEM: BOX BOUNDS %.2s %.2s %.2s\n", faces, faces + 2, faces + 4);
    for (int axis = 0; axis < 3; axis++) {
        qn_text_output_print(file, "%g %g\n", grid->lo[axis], grid->hi[axis]);
    }
    qn_text_output_print(file, "ITEM: %s ", what);
    for (int n = 0; n < item->columns.count; n++) {
        qn_text_output_print(file, "%s ", item->columns.of[n].text);
    }
    qn_text_output_print(file, "\n");
}

static qn_status print_rows(const dump *item, const double *values, int64_t rows,
                            qn_text_output *file) {
    bool is_count[REFERENCE_LIMIT];
    for (int n = 0; n < item->columns.count; n++) {
        is_count[n] = column_kind(item, n) >= 0 && column_kind(item, n) < COUNT_COLUMNS;
    }
    for (int64_t row = 0; row < rows; row++) {
        for (int n = 0; n < item->columns.count; n++) {
            char text[512];
            QN_TRY(qn_format_number(text, sizeof text, is_count[n] ? "%d" : item->real_format,
                                    *values++));
            qn_text_output_print(file, "%s ", text);
        }
        qn_text_output_print(file, "\n");
    }
    return QN_OK;
}

static qn_status write_sorted(simulation *sim, dump *item, const qn_id_order *order,
                              const double *values) {
    char path[QN_PATH_LIMIT];
    QN_TRY(qn_path_at_step(item->path, sim->step, item->digits, path, QN_PATH_LIMIT));
    const qn_text_mode mode = strchr(item->path, '*')          ? QN_TEXT_REPLACE
                              : item->appends || item->on_disk ? QN_TEXT_APPEND
                                                               : QN_TEXT_STREAM;
    qn_text_output *file;
    QN_TRY(qn_text_output_open(sim->comm, path, mode, &file));
    item->on_disk = true;
    if (sim->app->rank == 0) print_header(sim, item, qn_id_order_total(order), file);
    const qn_span share = qn_id_order_share(order);
    const qn_status status = print_rows(item, values, share.end - share.begin, file);
    if (status == QN_OK) return qn_text_output_commit(file);
    qn_text_output_close(file);
    return status;
}

static qn_status write_snapshot(simulation *sim, dump *item) {
    const int64_t most = item->of_cells ? local_cells(sim) : sim->particles.count;
    dump_rows rows = {0};
    QN_TRY(qn_view_create(sim->exec, &rows.ids, "dump ids", QN_HOST, most));
    QN_TRY(
        qn_view_create(sim->exec, &rows.values, "dump rows", QN_HOST, most, item->columns.count));
    QN_TRY(item->of_cells ? gather_cells(sim, item, &rows) : gather_particles(sim, item, &rows));

    qn_id_order *order;
    void *sorted = NULL;
    QN_TRY(qn_id_order_create(sim->comm, rows.ids.data, rows.count, &order));
    qn_status status = qn_id_order_apply(order, rows.values.data,
                                         item->columns.count * (int64_t)sizeof(double), &sorted);
    qn_view_free(sim->exec, &rows.ids);
    qn_view_free(sim->exec, &rows.values);
    if (status == QN_OK) status = write_sorted(sim, item, order, sorted);
    free(sorted);
    qn_id_order_destroy(order);
    return status;
}

qn_status dumps_write(simulation *sim) {
    EACH_NAMED(dump, item, sim->dumps) {
        const bool due = sim->step % item->every == 0 || (item->first_always && !item->on_disk);
        if (!due || item->written_age == sim->age) continue;
        item->written_age = sim->age;
        QN_TRY(write_snapshot(sim, item));
    }
    return QN_OK;
}
