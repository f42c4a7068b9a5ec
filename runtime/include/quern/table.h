/* Tables of columns (thermo, stats, sweeps): printed, and kept at full precision in the run record.
 * Only rank 0's calls have an effect, so nothing here is collective. */
#ifndef QUERN_TABLE_H
#define QUERN_TABLE_H

#include <quern/app.h>

QN_BEGIN_C

typedef struct qn_table qn_table;

typedef struct {
    const char *heading;
    const char *format; /* as qn_format_number takes it ("%8d", "%12.8g"), or "%-10s" for text */
} qn_column;

typedef enum {
    QN_TABLE_ALIGNED, /* headings stand over their columns; rows are printed as they come */
    QN_TABLE_CENTRED, /* the same with centred headings, as LAMMPS prints them */
    QN_TABLE_PLAIN,   /* the same with single-spaced headings, as SPARTA prints them */
    QN_TABLE_SILENT,  /* only recorded: the app prints the values in a form of its own */
    QN_TABLE_SWEEP    /* aligned, and printed whole when the deck has ended well */
} qn_table_style;

/* Starts a table and prints its headings. For QN_TABLE_SWEEP it continues the table of the same
 * name and headings, if there is one. Texts are copied; the harness owns *table to the end. */
qn_status qn_table_open(qn_app *app, const char *name, qn_table_style style,
                        const qn_column *columns, int count, qn_table **table) QN_MUST_CHECK;

/* One value for each column; those of text columns are ignored. `texts` has one entry for each text
 * column, and may be NULL if there is none. Every cell is printed with a blank after it. */
qn_status qn_table_row(qn_table *table, const double *values,
                       const char *const *texts) QN_MUST_CHECK;

QN_END_C

#endif
