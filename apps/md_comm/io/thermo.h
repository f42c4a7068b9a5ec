/* Thermo output, and the same quantities as names in formulas. */
#ifndef MD_THERMO_H
#define MD_THERMO_H

#include <quern/table.h>

#include "io/formats.h"
#include "setup/settings.h"

typedef enum { MD_LOST_ERROR, MD_LOST_WARN, MD_LOST_IGNORE } md_lost_rule;
typedef enum { MD_NORM_BY_UNITS, MD_NORM_YES, MD_NORM_NO } md_norm_rule;
typedef enum { MD_LAYOUT_ONE, MD_LAYOUT_MULTI, MD_LAYOUT_MINIMD } md_thermo_layout;

typedef struct {
    int64_t every;
    int columns;
    char keyword[MD_COLUMN_LIMIT][MD_NAME_LIMIT];

    /* From thermo_modify. */
    bool modified;
    md_thermo_layout layout;
    md_norm_rule norm;
    md_lost_rule lost;
    md_formats formats;

    qn_table *table; /* of the present run */
} md_thermo;

/* Local. The defaults. */
void md_thermo_reset(md_thermo *thermo);

/* Local. A run's first and last steps are always due. */
bool md_thermo_due(const md_state *md);

qn_status md_begin_thermo(md_state *md);
qn_status md_print_thermo(md_state *md);

qn_status md_thermo_command(void *state, qn_args *args);
qn_status md_thermo_style_command(void *state, qn_args *args);
qn_status md_thermo_modify_command(void *state, qn_args *args);

/* ---- quantities.c ---- */

typedef struct {
    const char *keyword, *heading;
    bool integer;
} md_quantity;

/* Local. QN_BAD_INPUT for a keyword that is none. */
qn_status md_find_quantity(const char *keyword, md_quantity *quantity);

/* The value of a keyword now: the deck's hook for names in formulas. */
qn_status md_thermo_keyword(void *state, const char *keyword, double *value);

/* Local. From the sum of m v^2 over so many atoms. */
double md_temperature(const md_units *units, int64_t atoms, double twice_kinetic);

#endif
