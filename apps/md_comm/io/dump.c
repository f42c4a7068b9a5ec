#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <quern/dump_file.h>

#include "md.h"

/* After the first three, columns come in threes: one for each axis. */
enum {
    ID,
    TYPE,
    MASS,
    PLAIN = 3,
    SCALED = 6,
    UNWRAPPED = 9,
    BOTH = 12,
    IMAGE = 15,
    VELOCITY = 18,
    FORCE = 21
};
static const char *const column_names[] = {"id", "type", "mass", "x",  "y",   "z",   "xs",  "ys",
                                           "zs", "xu",   "yu",   "zu", "xsu", "ysu", "zsu", "ix",
                                           "iy", "iz",   "vx",   "vy", "vz",  "fx",  "fy",  "fz"};

static double value_of(const md_state *md, const md_atom *atom, int column) {
    const int axis = column % 3;
    const double scaled = (atom->x[axis] - md->box.lo[axis]) * (1 / md->box.length[axis]);
    switch (column - axis) {
    case PLAIN: return atom->x[axis];
    case SCALED: return scaled;
    case UNWRAPPED: return atom->x[axis] + atom->image[axis] * md->box.length[axis];
    case BOTH: return scaled + atom->image[axis];
    case IMAGE: return atom->image[axis];
    case VELOCITY: return atom->v[axis];
    case FORCE: return atom->f[axis];
    default:
        return column == ID ? (double)atom->id : column == TYPE ? atom->type : md->mass[atom->type];
    }
}

static void choose_atom_columns(md_dump *dump) {
    dump->columns = dump->images ? 8 : 5;
    dump->column[0] = ID;
    dump->column[1] = TYPE;
    for (int axis = 0; axis < 3; axis++) {
        dump->column[2 + axis] = (dump->scaled ? SCALED : PLAIN) + axis;
        dump->column[5 + axis] = IMAGE + axis;
    }
}

/* ---- Writing ---- */

static bool is_due(const md_state *md, const md_dump *dump) {
    return md->clock.step % dump->every == 0 && md->clock.step != dump->last_step;
}

bool md_dumps_due(const md_state *md) {
    for (int n = 0; n < md->dumps.count; n++)
        if (is_due(md, &md->dumps.dump[n])) return true;
    return false;
}

void md_forget_dumped_steps(md_dumps *dumps) {
    for (int n = 0; n < dumps->count; n++) dumps->dump[n].last_step = -1;
}

typedef struct {
    char text[16 + 8 * MD_COLUMN_LIMIT];
} heading;

static heading heading_of(const md_dump *dump) {
    heading line = {"ITEM: ATOMS"};
    for (int n = 0; n < dump->columns; n++) {
        const size_t used = strlen(line.text);
        snprintf(line.text + used, sizeof line.text - used, " %s", column_names[dump->column[n]]);
    }
    return line;
}

static bool has_file_for_each_frame(const md_dump *dump) {
    return strchr(dump->path, '*') != NULL;
}

static qn_status require_own_file(const md_state *md, const md_dump *dump) {
    for (const md_dump *other = md->dumps.dump; other < md->dumps.dump + md->dumps.count; other++)
        if (other != dump && (strcmp(other->path, dump->path) == 0 ||
                              (other->output != NULL && qn_same_file(other->path, dump->path))))
            return qn_fail(QN_BAD_INPUT, "the dumps %s and %s both write %s; name another file",
                           other->name, dump->name, dump->path);
    return QN_OK;
}

qn_status md_open_dumps(md_state *md) {
    for (md_dump *dump = md->dumps.dump; dump < md->dumps.dump + md->dumps.count; dump++) {
        if (dump->output != NULL) continue;
        if (!dump->append) QN_TRY(qn_comm_agree(md->comm, require_own_file(md, dump)));
        if (has_file_for_each_frame(dump)) continue;
        bool has_step = false;
        if (!dump->append)
            QN_TRY(qn_dump_file_prepare(md->app, dump->path, heading_of(dump).text, md->clock.step,
                                        md->restarted, &has_step));
        if (has_step) dump->last_step = md->clock.step;
        QN_TRY(qn_text_output_open(md->comm, dump->path, QN_TEXT_APPEND, &dump->output));
    }
    return QN_OK;
}

static void print_header(const md_state *md, const md_dump *dump) {
    qn_text_output *out = dump->output;
    qn_text_output_print(out,
                         "ITEM: TIMESTEP\n%" PRId64 "\nITEM: NUMBER OF ATOMS\n%" PRId64
                         "\nITEM: BOX BOUNDS pp pp pp\n",
                         md->clock.step, md->atoms.total);
    for (int axis = 0; axis < 3; axis++)
        qn_text_output_print(out, "%.16e %.16e\n", md->box.lo[axis], md->box.hi[axis]);
    qn_text_output_print(out, "%s\n", heading_of(dump).text);
}

static qn_status print_row(const md_state *md, const md_dump *dump, const md_atom *atom) {
    for (int n = 0; n < dump->columns; n++) {
        const int column = dump->column[n];
        const bool integer = column < MASS || column - column % 3 == IMAGE;
        const char *format = md_format_of(&dump->formats, n, integer, integer ? "%d" : "%g");
        char cell[MD_CELL_LIMIT];
        QN_TRY(qn_format_number(cell, sizeof cell, format, value_of(md, atom, column)));
        qn_text_output_print(dump->output, "%s%c", cell, n + 1 < dump->columns ? ' ' : '\n');
    }
    return QN_OK;
}

typedef struct {
    const md_state *md;
    const md_dump *dump;
} frame;

static qn_status print_rows(void *context, QN_UNUSED int64_t first, int64_t count,
                            const void *items) {
    const frame *f = context;
    qn_status status = QN_OK;
    for (int64_t n = 0; n < count && status == QN_OK; n++)
        status = print_row(f->md, f->dump, (const md_atom *)items + n);
    QN_TRY(qn_comm_agree(f->md->comm, status));
    return qn_text_output_flush(f->dump->output);
}

static qn_status write_frame(md_state *md, md_dump *dump) {
    if (has_file_for_each_frame(dump)) {
        char path[QN_PATH_LIMIT];
        QN_TRY(qn_path_at_step(dump->path, md->clock.step, dump->pad, path, sizeof path));
        QN_TRY(qn_text_output_open(md->comm, path, dump->append ? QN_TEXT_APPEND : QN_TEXT_REPLACE,
                                   &dump->output));
    }
    if (md->app->rank == 0) print_header(md, dump);
    const qn_items atoms = md_atom_items(md);
    QN_TRY(qn_items_visit(md->comm, &atoms, QN_PIECES_IN_TURN, print_rows, &(frame){md, dump}));
    dump->last_step = md->clock.step;
    if (!has_file_for_each_frame(dump)) return QN_OK;
    qn_text_output *output = dump->output;
    dump->output = NULL;
    return qn_text_output_commit(output);
}

qn_status md_write_dumps(md_state *md) {
    for (int n = 0; n < md->dumps.count; n++)
        if (is_due(md, &md->dumps.dump[n])) QN_TRY(write_frame(md, &md->dumps.dump[n]));
    return QN_OK;
}

void md_dumps_close(md_dumps *dumps) {
    for (int n = 0; n < dumps->count; n++) qn_text_output_close(dumps->dump[n].output);
    dumps->count = 0;
}

/* ---- Commands ---- */

static md_dump *find(md_dumps *dumps, const char *name) {
    for (int n = 0; n < dumps->count; n++)
        if (strcmp(dumps->dump[n].name, name) == 0) return &dumps->dump[n];
    return NULL;
}

static qn_status require_plain_text(const char *path) {
    const char *dot = strrchr(path, '.');
    if (strchr(path, '%') == NULL &&
        (dot == NULL || qn_find_choice(dot + 1, "bin|lammpsbin|gz|zst|bz2|xz|lzma|lz4|mpiio") < 0))
        return QN_OK;
    return qn_fail(QN_BAD_INPUT,
                   "%s asks for a binary, compressed or per-rank dump, and only "
                   "plain text is supported; change the name",
                   path);
}

qn_status md_dump_command(void *state, qn_args *args) {
    md_state *md = state;
    md_dumps *dumps = &md->dumps;
    QN_TRY(md_require_box(md, args));
    md_dump dump = {.last_step = -1, .scaled = true};
    qn_arg_copy(args, "dump ID", dump.name, sizeof dump.name);
    md_arg_group(args);
    dump.custom = qn_arg_choice(args, "dump style", "atom|custom") == 1;
    dump.every = qn_arg_int(args, "dump interval", 1, MD_COUNT_LIMIT);
    qn_arg_copy(args, "dump file", dump.path, sizeof dump.path);
    if (dump.custom) {
        do {
            dump.column[dump.columns++] =
                qn_arg_choice_of(args, "dump column", column_names, QN_COUNT_OF(column_names));
        } while (qn_args_left(args) && dump.columns < MD_COLUMN_LIMIT);
    } else {
        choose_atom_columns(&dump);
    }
    QN_TRY(qn_args_end(args));
    QN_TRY(require_plain_text(dump.path));
    if (find(dumps, dump.name) != NULL)
        return qn_fail(QN_BAD_INPUT, "there is a dump %s already; undump it first", dump.name);
    if (dumps->count == MD_DUMP_LIMIT)
        return qn_fail(QN_BAD_INPUT, "there can be at most %d dumps", MD_DUMP_LIMIT);

    char path[QN_PATH_LIMIT];
    QN_TRY(qn_path_at_step(dump.path, md->clock.step, 0, path, sizeof path));
    QN_TRY(qn_file_check_writable(md->comm, path));
    dumps->dump[dumps->count++] = dump;
    return QN_OK;
}

static qn_status read_dump_id(md_state *md, qn_args *args, md_dump **dump) {
    const char *name = qn_arg_word(args, "dump ID");
    QN_TRY(qn_args_status(args));
    *dump = find(&md->dumps, name);
    return *dump != NULL ? QN_OK : qn_fail(QN_BAD_INPUT, "there is no dump %s", name);
}

qn_status md_dump_modify_command(void *state, qn_args *args) {
    md_dump *dump;
    QN_TRY(read_dump_id(state, args, &dump));
    do {
        if (qn_arg_is(args, "append"))
            dump->append = qn_arg_yes_no(args, "append");
        else if (qn_arg_is(args, "every"))
            dump->every = qn_arg_int(args, "dump interval", 1, MD_COUNT_LIMIT);
        else if (qn_arg_is(args, "flush")) /* every frame is flushed anyway */
            qn_arg_yes_no(args, "flush");
        else if (qn_arg_is(args, "format"))
            md_arg_format(args, dump->columns, &dump->formats);
        else if (qn_arg_is(args, "pad"))
            dump->pad = (int)qn_arg_int(args, "number of digits", 0, 32);
        else if (qn_arg_is(args, "sort"))
            qn_arg_choice(args, "order", "id|off");
        else if (!dump->custom && qn_arg_is(args, "scale"))
            dump->scaled = qn_arg_yes_no(args, "scale");
        else if (!dump->custom && qn_arg_is(args, "image"))
            dump->images = qn_arg_yes_no(args, "image");
        else
            qn_arg_unknown(args, "keyword");
        if (!dump->custom) choose_atom_columns(dump);
    } while (qn_args_left(args));
    return qn_args_end(args);
}

qn_status md_undump_command(void *state, qn_args *args) {
    md_state *md = state;
    md_dump *dump;
    QN_TRY(read_dump_id(md, args, &dump));
    qn_text_output_close(dump->output);
    *dump = md->dumps.dump[--md->dumps.count];
    return QN_OK;
}
