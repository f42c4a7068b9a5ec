/* The commands that define and change dumps. */
#include <stdio.h>
#include <stdlib.h>

#include <quern/dump_file.h>

#include "dump.h"

qn_status qn_dump_find_column(const qn_script *script, const qn_dump *dump, int n,
                              qn_dump_column *column) {
    const qn_scope *scope = dump->scope;
    const qn_reference *wanted = &dump->columns.of[n];
    *column = (qn_dump_column){.attribute = qn_find_choice(wanted->text, scope->attributes)};
    bool integer = column->attribute >= 0 && scope->integers >> column->attribute & 1;
    if (wanted->kind) {
        QN_TRY(qn_reference_require_items(script, wanted, scope));
    } else if (column->attribute < 0) {
        const qn_field *field = column->field = qn_columns_find(scope->set, wanted->text);
        if (!scope->has_records || !field || field->width > 1 || !(field->flags & QN_STORED))
            return qn_fail_unknown("dump column", wanted->text, scope->attributes);
        integer = field->view.type != QN_F64;
    }
    column->format = qn_format_of(&dump->formats, n, integer, integer ? "%d" : "%g");
    return QN_OK;
}

static qn_status choose_atom_columns(qn_dump *dump) {
    const char *const words[] = {"id",
                                 "type",
                                 dump->scaled ? "xs" : "x",
                                 dump->scaled ? "ys" : "y",
                                 dump->scaled ? "zs" : "z",
                                 "ix",
                                 "iy",
                                 "iz"};
    dump->columns.count = 0;
    for (int n = 0; n < (dump->images ? 8 : 5); n++)
        QN_TRY(qn_references_add(&dump->columns, words[n]));
    return QN_OK;
}

static qn_status require_plain_text(const qn_script *script, const char *path) {
    const char *dot = strrchr(path, '.');
    const char *others =
        qn_speaks_lammps(script) ? "bin|lammpsbin|gz|zst|bz2|xz|lzma|lz4|mpiio" : "bin|gz";
    if (!dot || qn_find_choice(dot + 1, others) < 0) return QN_OK;
    return qn_fail(QN_BAD_INPUT,
                   "%s asks for a binary or compressed dump, and only plain text is "
                   "supported; change the name",
                   path);
}

/* Gives each file `count` consecutive ranks, or else makes `count` files. */
static qn_status deal_files(const qn_script *script, qn_dump *dump, bool ranks_a_file,
                            int64_t count) {
    const qn_app *app = script->app;
    dump->files = (int)(ranks_a_file ? qn_ceil_div(app->ranks, count) : QN_MIN(count, app->ranks));
    dump->file =
        (int)(ranks_a_file ? app->rank / count : (int64_t)app->rank * dump->files / app->ranks);
    return qn_comm_agree(app->comm,
                         qn_path_of_file(dump->name, dump->file, dump->path, sizeof dump->path));
}

static qn_status deal_files_anew(const qn_script *script, qn_dump *dump, bool ranks_a_file,
                                 qn_args *args) {
    const int64_t count =
        qn_arg_int(args, ranks_a_file ? "number of ranks" : "number of files", 1, INT32_MAX);
    QN_TRY(qn_args_status(args));
    if (!strchr(dump->name, '%'))
        return qn_fail(QN_BAD_INPUT, "fileper and nfile need a %% in the name %s", dump->name);
    if (dump->has_file)
        return qn_fail(QN_BAD_INPUT, "fileper and nfile must come before the dump's first run");
    return deal_files(script, dump, ranks_a_file, count);
}

static void remove_dump(qn_script *script, qn_dump *dump) {
    qn_text_output_close(dump->output);
    qn_comm_finish(dump->writers);
    free(dump->columns.of);
    qn_named_remove(&script->dumps, dump);
}

void qn_dumps_clear(qn_script *script) {
    while (script->dumps) remove_dump(script, (qn_dump *)script->dumps);
}

qn_status qn_dump_define(qn_script *script, const char *name, const qn_scope *scope, int selection,
                         bool atom_style, qn_args *args) {
    qn_dump *dump, model = {.scope = scope,
                            .selection = selection,
                            .every = qn_arg_steps(script, args, "dump interval", 1),
                            .written_age = -1,
                            .atom_style = atom_style,
                            .scaled = true};
    snprintf(model.id.name, sizeof model.id.name, "%s", name);
    qn_arg_copy(args, "dump file", model.name, sizeof model.name);
    QN_TRY(qn_args_status(args));
    QN_TRY(require_plain_text(script, model.name));
    QN_TRY(deal_files(script, &model, true, 1));
    QN_TRY(qn_named_add(&script->dumps, "dump", &model, sizeof model, &dump));
    QN_TRY(atom_style ? choose_atom_columns(dump)
                      : qn_references_take_all(script, args, &dump->columns));
    QN_TRY(qn_args_end(args));
    qn_dump_column column;
    for (int n = 0; n < dump->columns.count; n++)
        QN_TRY(qn_dump_find_column(script, dump, n, &column));
    char path[QN_PATH_LIMIT];
    QN_TRY(qn_path_at_step(dump->path, script->clock.step, 0, path, sizeof path));
    return qn_file_check_writable(script->app->comm, path);
}

qn_status qn_dump_modify_command(void *state, qn_args *args) {
    qn_script *script = state;
    qn_dump *dump = qn_arg_named(args, "dump", script->dumps);
    while (dump && qn_args_left(args)) {
        if (qn_arg_is(args, "append"))
            dump->appends = qn_arg_yes_no(args, "append");
        else if (qn_arg_is(args, "every"))
            dump->every = qn_arg_steps(script, args, "dump interval", 1);
        else if (qn_arg_is(args, "fileper"))
            QN_TRY(deal_files_anew(script, dump, true, args));
        else if (qn_arg_is(args, "nfile"))
            QN_TRY(deal_files_anew(script, dump, false, args));
        else if (qn_arg_is(args, "first"))
            dump->first_always = qn_arg_yes_no(args, "first");
        else if (qn_arg_is(args, "flush") || qn_arg_is(args, "buffer")) /* frames are flushed */
            qn_arg_yes_no(args, "flag");
        else if (qn_arg_is(args, "format"))
            qn_arg_format(script, args, dump->columns.count, &dump->formats);
        else if (qn_arg_is(args, "pad"))
            dump->digits = (int)qn_arg_int(args, "number of digits", 0, 32);
        else if (qn_speaks_lammps(script) && qn_arg_is(args, "sort"))
            qn_arg_choice(args, "order", "id|off");
        else if (dump->atom_style && qn_arg_is(args, "scale"))
            dump->scaled = qn_arg_yes_no(args, "scale");
        else if (dump->atom_style && qn_arg_is(args, "image"))
            dump->images = qn_arg_yes_no(args, "image");
        else
            qn_arg_unknown(args, "dump_modify keyword");
        if (dump->atom_style) QN_TRY(choose_atom_columns(dump));
    }
    return qn_args_end(args);
}

qn_status qn_undump_command(void *state, qn_args *args) {
    qn_script *script = state;
    qn_dump *dump = qn_arg_named(args, "dump", script->dumps);
    if (dump) remove_dump(script, dump);
    return qn_args_end(args);
}
