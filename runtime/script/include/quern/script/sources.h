/* Fixes and computes, and references to their values: c_ID, f_ID[2] and v_name.
 *
 * A style is a table of hooks, and a source is one fix or compute of a style. Its values are
 * global, or one for each item of a scope. Tables, dumps, formulas and other sources read them
 * through references alone. A compute is evaluated when it is read, and kept until the clock's
 * version changes. Hooks, and all functions here that take a script, are collective. */
#ifndef QUERN_SCRIPT_SOURCES_H
#define QUERN_SCRIPT_SOURCES_H

#include <quern/columns.h>
#include <quern/kernel.h>
#include <quern/script/names.h>

QN_BEGIN_C

typedef struct qn_script qn_script;

/* Each app defines this: the part of its state that fixes and computes may use. */
typedef struct qn_context qn_context;

/* A kind of item: atoms, particles, cells or surface elements. */
typedef struct {
    const char *noun, *heading; /* as "cell" and "CELLS" */
    qn_columns *set;
    bool has_records; /* whose first field is the id, and is zero in an empty slot */

    /* What dumps can show beside the fields and the sources, as "id|type|x", with the id first.
     * Bit n of `integers` says that the n-th is one. `record` is NULL if there are none. */
    const char *attributes;
    uint64_t integers;
    double (*attribute)(void *state, const void *record, int64_t slot, int which);

    /* Optional. Whether a dump's selection has the item; by default, that is a group. */
    bool (*selects)(void *state, int selection, const void *record, int64_t slot);

    /* Optional. The number by which dumps order an item, in place of its id. */
    int64_t (*order)(void *state, int64_t slot);

    /* Bit n of `coded` says that the n-th attribute is an int64_t in a double's bits. `spell` may
     * print it on any rank; if it gives false, the dump prints the number. */
    uint64_t coded;
    bool (*spell)(void *state, int which, int64_t code, char *to, size_t size);

    /* Optional, for compute reduce: the groups of its `subset`, and the items' areas. */
    const struct qn_groups *subsets;
    const qn_f64_1d *areas;
} qn_scope;

/* ---- References ---- */

enum { QN_REFERENCE_BYTES = QN_NAME_LIMIT + 16, QN_REFERENCE_LIMIT = 4096 };

typedef struct {
    char text[QN_REFERENCE_BYTES], name[QN_NAME_LIMIT];
    char kind;  /* c, f or v; 0 for any other word, which is in `text` */
    int index;  /* from 1; 0 if there is none */
    int column; /* a second index, of a global array whose row is the first */
} qn_reference;

/* The caller frees `of`. */
typedef struct {
    qn_reference *of;
    int count;
} qn_references;

/* All three are local. */
bool qn_is_reference(const char *word);
qn_status qn_reference_parse(const char *word, qn_reference *parsed) QN_MUST_CHECK;
qn_status qn_references_add(qn_references *list, const char *word) QN_MUST_CHECK;

/* Takes a word and appends it, or all that it stands for if its index is *, M*, *N or M*N. The
 * second takes all the words that are left, and at least one. */
qn_status qn_references_take(qn_script *script, qn_args *args, qn_references *list) QN_MUST_CHECK;
qn_status qn_references_take_all(qn_script *script, qn_args *args,
                                 qn_references *list) QN_MUST_CHECK;

/* ---- Styles ---- */

enum { QN_STAGE_LIMIT = 8, QN_KEPT_LIMIT = 256 };

/* `self` is the source, as a struct that starts with a qn_source. */
typedef qn_status qn_hook(qn_context *context, void *self);

/* All hooks are optional. */
typedef struct {
    size_t bytes; /* of that struct, which starts zeroed; 0 for a plain qn_source */

    /* Reads the words after the style's name, and says in the source what values it has. */
    qn_status (*define)(qn_context *context, void *self, qn_args *args);

    qn_hook *update; /* sets the values: a compute's if stale, and a fix's global ones */
    qn_hook *at[QN_STAGE_LIMIT];                      /* the stages are the app's */
    void (*destroy)(qn_context *context, void *self); /* local; also after `define` has failed */
} qn_style;

/* An app lists its styles as  #define FIXES(X) X(fix_nve, "nve") X(...),  and makes from that their
 * names, as "nve|...", and their table. */
#define QN_STYLE_NAME(style, name) "|" name
#define QN_STYLE_NAMES(LIST) (&(LIST(QN_STYLE_NAME))[1])
#define QN_STYLE_DECLARATION(style, name) extern const qn_style style;
#define QN_STYLE_ADDRESS(style, name) &style,
#define QN_STYLES(LIST)                                                                            \
    {                                                                                              \
        QN_STYLE_NAMES(LIST), (const qn_style *const[]) {                                          \
            LIST(QN_STYLE_ADDRESS)                                                                 \
        }                                                                                          \
    }

typedef struct {
    const char *names;
    const qn_style *const *of;
} qn_styles;

/* compute reduce, which both dialects have. */
extern const qn_style qn_compute_reduce;

/* ---- Sources ---- */

/* Whether values that are time averages, or are derived from some, mean anything yet. */
typedef enum {
    QN_AVERAGES_FORMED,
    QN_AVERAGES_ZERO,   /* the zeros that SPARTA shows on the step on which the fix was defined */
    QN_AVERAGES_MISSING /* they are NaN */
} qn_averages;

typedef struct {
    qn_named id;
    const qn_style *style;
    qn_script *script;
    int group;         /* 0 for all, as always in SPARTA's dialect */
    const void *owner; /* the fix that made this compute and takes it along, or NULL */

    /* Set by `define`. */
    const qn_scope *scope; /* NULL for global values */
    int columns;           /* for each item, or of the global vector */
    int rows;              /* unless 0, `vector` is an array with so many rows of `columns` */
    bool has_scalar;
    bool extensive;        /* it grows with the number of items */
    bool intensive_scalar; /* but only the vector does */
    int traits;            /* the app's own flags */
    int64_t frequency;     /* unless 0, the values are formed only on multiples of it */
    qn_references inputs;  /* freed with the source */
    double *kept;          /* numbers of a fix's own that restart files keep, and give back */
    int kept_count;        /* up to QN_KEPT_LIMIT */

    /* The values. Those of a scope are a field of its set, which a fix must add itself. */
    double scalar, *vector;
    qn_f64_2d values;
    qn_averages averages;

    int64_t version;
    bool busy;
} qn_source;

/* Calls the hooks of one stage, in the order of the list: the script's fixes or its computes. */
qn_status qn_run_stage(qn_named *sources, int stage) QN_MUST_CHECK;

qn_status qn_compute_update(qn_source *compute) QN_MUST_CHECK;

/* Local. The fix or compute that a reference names, or NULL. */
qn_source *qn_reference_source(const qn_script *script, const qn_reference *wanted);

/* Local. Refuses a reference that is not to one value for each item of the scope, or of any scope
 * if that is NULL. */
qn_status qn_reference_require_items(const qn_script *script, const qn_reference *wanted,
                                     const qn_scope *scope) QN_MUST_CHECK;

/* Local. Refuses a fix's averages that are to be read on multiples of `every`, unless they are
 * formed on all of those steps. Accepts any other reference. */
qn_status qn_reference_require_interval(const qn_script *script, const qn_reference *wanted,
                                        int64_t every) QN_MUST_CHECK;

/* Borrows the values, until the version changes. Inside a run, averages may be read only on the
 * steps on which they are formed; its first and last steps get the latest. Unless `worst` is NULL,
 * it is raised to the state of the values' averages. */
qn_status qn_reference_items(qn_script *script, const qn_reference *wanted, qn_const_f64_1d *values,
                             qn_averages *worst) QN_MUST_CHECK;

/* Brings a source's global values up to date. */
qn_status qn_reference_update(qn_script *script, const qn_reference *wanted,
                              qn_source **source) QN_MUST_CHECK;

qn_status qn_reference_value(qn_script *script, const qn_reference *wanted,
                             double *value) QN_MUST_CHECK;

/* The sum of all ranks' values, or of their squares, with the same bits on any rank count. */
qn_status qn_sum_column(qn_app *app, qn_const_f64_1d values, bool squared,
                        double *sum) QN_MUST_CHECK;

QN_END_C

#endif
