/* What the decks of LAMMPS and SPARTA share above the command language: the clock, regions, groups,
 * fixes and computes, the printed table, dumps, restart files and the keywords of `run`.
 *
 * An app's state starts with a qn_script, so the qn_..._command functions can stand in its table of
 * commands as they are. What differs between apps is in a qn_script_dialect. Functions are
 * collective unless they say otherwise. */
#ifndef QUERN_SCRIPT_H
#define QUERN_SCRIPT_H

#include <quern/checkpoint.h>
#include <quern/script/clock.h>
#include <quern/script/regions.h>
#include <quern/script/sources.h>
#include <quern/table.h>

QN_BEGIN_C

/* A value with a name of its own in the table and in formulas. */
enum { QN_KEYWORD_INTEGER = 1, QN_KEYWORD_NEEDS_BOX = 2, QN_KEYWORD_OWN_FLAG = 4 };

typedef struct {
    const char *name, *heading;
    int kind, which; /* for the function that evaluates it */
    int flags;
} qn_keyword;

/* In the order of QN_GROUP_FUNCTIONS. The last three have a value for each axis. */
typedef enum {
    QN_GROUP_COUNT,
    QN_GROUP_MASS,
    QN_GROUP_GYRATION,
    QN_GROUP_XCM,
    QN_GROUP_VCM,
    QN_GROUP_FCM
} qn_group_function;

typedef struct {
    qn_dialect language;
    int64_t step_limit;
    const char *table_name, *box_commands; /* as "thermo", and "create_box or read_restart" */
    qn_styles fixes, computes;

    /* Those beside step, elapsed, dt, time, cpu and the box's. The table ends with {0}. */
    const qn_keyword *keywords;
    qn_status (*evaluate)(void *state, const qn_keyword *keyword, double *value);

    /* Optional. For count(G), xcm(G,x) and the like in formulas. */
    qn_status (*group_function)(qn_context *context, qn_group_function function, int group,
                                double values[3]);

    /* The contents of a restart file. Writing must give all ranks the same status. */
    int restart_version;
    qn_status (*write_restart)(void *state, qn_file *file);
    qn_status (*read_restart)(void *state, const qn_file *file);
} qn_script_dialect;

/* The box as decks and dumps see it. The app keeps it up to date. */
typedef struct {
    bool exists;
    int dimension;
    double lo[3], hi[3];
    char boundary[6]; /* a letter for each face: xlo, xhi, ylo, ... */
} qn_script_box;

/* A group is a bit in a field of masks. `all` is number 0, and needs no bit. */
enum { QN_GROUP_LIMIT = 32 };

typedef struct qn_groups {
    const qn_scope *scope; /* of the members; set by an app that has groups */
    int count;
    char name[QN_GROUP_LIMIT][QN_NAME_LIMIT];
    qn_i32_1d mask; /* without data until there is a second group */
} qn_groups;

/* Users' formats, in order of precedence; "" is not given. */
enum { QN_TABLE_COLUMN_LIMIT = 256, QN_CELL_LIMIT = 512 };

typedef struct {
    char column[QN_TABLE_COLUMN_LIMIT][QN_NAME_LIMIT];
    char integer[QN_NAME_LIMIT], real[QN_NAME_LIMIT];
    char line[QN_TABLE_COLUMN_LIMIT][QN_NAME_LIMIT];
} qn_formats;

/* The table that a run prints as it goes: LAMMPS's thermo, and SPARTA's stats. */
typedef struct {
    int64_t every, next;
    qn_reference schedule; /* a variable that gives the next step, in place of `every` */
    qn_references columns;
    qn_formats formats;
    qn_column shown[QN_TABLE_COLUMN_LIMIT];
    double row[QN_TABLE_COLUMN_LIMIT];
    int64_t row_step;
    double row_seconds;
    qn_table *table;
} qn_thermo;

struct qn_script {
    qn_app *app;
    const qn_script_dialect *dialect;
    qn_context *context;
    qn_clock clock;
    qn_run run;
    qn_script_box box;
    double lattice_spacing[3]; /* what `units lattice` multiplies by */
    qn_named *regions, *computes, *fixes, *dumps;
    qn_groups groups;
    qn_thermo thermo;
    qn_checkpoints checkpoints;
    bool restarted;         /* the state came from a restart file */
    qn_named *kept_numbers; /* that file's, for fixes that are yet to be defined */
};

/* Both local. The script borrows the arguments; destroy it before the sets of its scopes. */
void qn_script_create(qn_app *app, const qn_script_dialect *dialect, qn_context *context,
                      qn_script *script);
void qn_script_destroy(qn_script *script);

static inline bool qn_speaks_lammps(const qn_script *script) {
    return script->dialect->language == QN_DIALECT_LAMMPS;
}

/* Local. They refuse a command that comes too early, or too late. */
qn_status qn_require_box(const qn_script *script, const qn_args *args) QN_MUST_CHECK;
qn_status qn_require_no_box(const qn_script *script, const qn_args *args) QN_MUST_CHECK;

/* Local. Says once that a style's accelerator suffix has no effect, if it has one. */
void qn_notice_suffix(qn_app *app, const char *style);

/* Local. A step number or an interval, from `least` on, in the manner of args.h. */
int64_t qn_arg_steps(const qn_script *script, qn_args *args, const char *what, int64_t least);

/* ---- Runs ---- */

/* Local. Reads `N [upto] [start S] [stop S] [pre yes|no] [post yes|no]` into a run that has not
 * begun. If it ends where `interrupted` would have, it goes on with that one's ramp. */
qn_status qn_run_read(qn_script *script, qn_args *args, const qn_run *interrupted,
                      qn_run *run) QN_MUST_CHECK;

/* Seconds since the run's loop began, on the slowest rank. */
double qn_run_seconds(const qn_script *script);

/* In megabytes, of a number of bytes on each rank. */
typedef struct {
    double least, mean, most;
} qn_spread;

qn_spread qn_memory_spread(qn_app *app, double bytes);

/* ---- Regions and groups ---- */

/* Both local. */
const char *qn_face_name(int face);
qn_status qn_region_command(void *state, qn_args *args);

/* Local. Refuses tilts xy, xz and yz that are more than rounding error, such as cos(90) leaves. */
qn_status qn_require_right_angles(const double length[3], const double tilt[3]) QN_MUST_CHECK;

/* Local. Takes a group's name, in the manner of args.h, and gives its number. */
int qn_arg_group(const qn_script *script, qn_args *args);
int qn_arg_group_of(const qn_groups *groups, qn_args *args);

/* Local. Gives the number of the group of this name, which is added if it is new. */
qn_status qn_group_called(qn_groups *groups, const char *name, int *group) QN_MUST_CHECK;

/* The whole numbers that a `group` command selects. The caller frees `of`. */
typedef struct {
    struct {
        int64_t first, last, step;
    } * of;
    int count;
} qn_number_list;

/* Both local. The first takes the rest of the words: a comparison, or numbers and ranges A:B. */
qn_status qn_number_list_take(qn_args *args, qn_number_list *list) QN_MUST_CHECK;
bool qn_number_list_has(const qn_number_list *list, int64_t number);

/* Local. Whether a group has the item of this record; and for kernels, of this slot. */
bool qn_group_has(const qn_script *script, int group, const void *record);

QN_INLINE bool qn_in_group(qn_const_i32_1d mask, int group, int64_t slot) {
    return group == 0 || (qn_at(mask, slot) >> group & 1);
}

/* LAMMPS's `group`, for a scope with the fields `id`, `type` and `x`. */
qn_status qn_group_command(void *state, qn_args *args);

/* ---- Fixes and computes ---- */

qn_status qn_fix_command(void *state, qn_args *args);
qn_status qn_unfix_command(void *state, qn_args *args);
qn_status qn_compute_command(void *state, qn_args *args);
qn_status qn_uncompute_command(void *state, qn_args *args);

/* Makes a source of a style that need not be in the dialect, from the words that are left. A fix
 * replaces one of the same ID and style. With NULL for `args`, the style must read no words. */
qn_status qn_source_create(qn_script *script, qn_named **list, const char *name, int group,
                           const qn_style *style, qn_args *args) QN_MUST_CHECK;

/* ---- The table ---- */

/* The value of a keyword or a reference now: the `keyword` of a qn_language. */
qn_status qn_keyword_value(void *state, const char *name, double *value);

/* `thermo N` and `stats N`, where N may be a variable that gives each next step. */
qn_status qn_thermo_interval_command(void *state, qn_args *args);

/* Local. Set the columns, from the rest of a command or from a text such as "step cpu np", and
 * forget the formats of single columns. */
qn_status qn_thermo_take_columns(qn_script *script, qn_args *args) QN_MUST_CHECK;
qn_status qn_thermo_set_columns(qn_script *script, const char *words) QN_MUST_CHECK;

/* Local. Takes a keyword of thermo_modify or stats_modify that both have, or refuses the word. */
qn_status qn_thermo_take_keyword(qn_script *script, qn_args *args) QN_MUST_CHECK;

/* Starts a run's table, with the formats that columns have unless the deck has given others. */
qn_status qn_thermo_open(qn_script *script, qn_table_style style, const char *integer_format,
                         const char *real_format) QN_MUST_CHECK;

/* Local. A run's last step is always due. */
static inline bool qn_thermo_due(const qn_script *script) {
    return script->run.ending || script->clock.step >= script->thermo.next;
}

/* Fills `row`, for the app to give to qn_table_row, and finds the next step that is due. */
qn_status qn_thermo_evaluate(qn_script *script) QN_MUST_CHECK;

/* ---- Dumps: text frames in order of id ---- */

/* Defines a dump from the rest of its command, `N FILE COLUMN...`. A dump in LAMMPS's `atom` style
 * has no columns there. */
qn_status qn_dump_define(qn_script *script, const char *name, const qn_scope *scope, int selection,
                         bool atom_style, qn_args *args) QN_MUST_CHECK;
qn_status qn_dump_modify_command(void *state, qn_args *args);
qn_status qn_undump_command(void *state, qn_args *args);

/* Before a run. Makes the files of new dumps, even of those that will get no frame. */
qn_status qn_dumps_open(qn_script *script) QN_MUST_CHECK;

/* Whether any is due, which is local; and writes those that are. */
bool qn_dumps_due(const qn_script *script);
qn_status qn_dumps_write(qn_script *script) QN_MUST_CHECK;

/* ---- Restart files ---- */

qn_status qn_restart_command(void *state, qn_args *args);
qn_status qn_write_restart_command(void *state, qn_args *args);

/* Finds the file as qn_checkpoint_open does, and has the dialect read it. */
qn_status qn_restart_read(qn_script *script, const char *name) QN_MUST_CHECK;

/* Writes a file if `restart` wants one at this step. */
qn_status qn_restart_if_due(qn_script *script) QN_MUST_CHECK;

/* Writes a file for a job that a signal has stopped, and fails with QN_STOPPED. */
qn_status qn_restart_and_stop(qn_script *script) QN_MUST_CHECK;

/* Local. Read an attribute, and refuse the file as damaged if that is outside [0, most], or longer
 * than `size` allows. */
qn_status qn_restart_get_count(const qn_file *file, const char *object, const char *name,
                               int64_t most, int64_t *value) QN_MUST_CHECK;
qn_status qn_restart_get_name(const qn_file *file, const char *object, const char *name, char *to,
                              size_t size) QN_MUST_CHECK;

QN_END_C

#endif
