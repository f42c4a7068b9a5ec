#include "pair/eam_file.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FEWEST_POINTS = 6 }; /* resampling drops one, and a slope takes five */

qn_status md_read_units(void *context, qn_text *text) {
    char *units = context;
    const char *title = qn_text_line(text), *tag = title ? strstr(title, "UNITS:") : NULL;
    if (tag == NULL || sscanf(tag, "UNITS: %63s", units) != 1) units[0] = '\0';
    return title ? QN_OK : qn_text_fail(text, "the file ends before its header does");
}

static qn_status read_titles(md_eam_file *file, qn_text *text, int lines) {
    char unused[QN_NAME_LIMIT];
    for (int n = 0; n < lines; n++) QN_TRY(md_read_units(n == 0 ? file->units : unused, text));
    return QN_OK;
}

/* The lattice that follows the mass is not used. */
static qn_status read_mass(md_element *element, qn_text *text) {
    qn_args *row = qn_text_row(text);
    const double number = qn_arg_real(row, "atomic number");
    element->mass = qn_arg_real(row, "mass");
    QN_TRY(qn_args_status(row));
    if (number == floor(number) && element->mass > 0) return QN_OK;
    return qn_text_fail(text, "an atomic number and a positive mass should stand here; check Nrho "
                              "and Nr in the header, and that the file is for this pair style");
}

static qn_status read_grid(md_eam_file *file, qn_text *text) {
    qn_args *row = qn_text_row(text);
    file->rho_points = (int)qn_arg_int(row, "Nrho", FEWEST_POINTS, MD_POINT_LIMIT);
    file->rho_step = qn_arg_real_in(row, "drho", 1e-30, 1e30);
    file->r_points = (int)qn_arg_int(row, "Nr", FEWEST_POINTS, MD_POINT_LIMIT);
    file->r_step = qn_arg_real_in(row, "dr", 1e-30, 1e30);
    file->cutoff = qn_arg_real_in(row, "cutoff", 1e-30, 1e30);
    return qn_args_status(row);
}

/* Whether the whole word is an infinity or a NaN, as C, Python or Fortran print them. */
static bool is_not_finite(const char *word) {
    char *end;
    const char *name = word + (word[0] == '-' || word[0] == '+');
    return isalpha((unsigned char)name[0]) && !isfinite(strtod(word, &end)) && *end == '\0';
}

static bool is_value(const char *word) {
    double value;
    return is_not_finite(word) || qn_parse_real(word, &value) == QN_OK;
}

/* A table begins on a new line, and its values are laid out freely. */
static qn_status read_function(qn_text *text, const char *what, int points, double **values) {
    double *table = *values = malloc((size_t)points * sizeof(double));
    if (table == NULL) return qn_fail(QN_SYSTEM_FAILED, "out of memory for the %s", what);
    for (int n = 0; n < points;) {
        if (!qn_text_more(text))
            return qn_text_fail(text,
                                "the file ends after %d of the %d values of %s; is it cut short, "
                                "or for another pair style?",
                                n, points, what);
        qn_args *row = qn_text_row(text);
        for (; n < points && qn_args_left(row); n++) {
            const bool finite = !is_not_finite(qn_arg_peek(row, 0));
            table[n] = finite ? qn_arg_real(row, what) : NAN;
            if (!finite) qn_args_skip(row, 1);
        }
    }
    return qn_text_status(text);
}

/* Lines of values after the last table mean that the tables were cut in the wrong places. Notes may
 * follow it. */
static qn_status refuse_more_values(qn_text *text) {
    if (!qn_text_more(text)) return qn_text_status(text);
    const qn_args *row = qn_text_row(text);
    for (int n = 0; n < qn_args_left(row); n++)
        if (!is_value(qn_arg_peek(row, n))) return QN_OK;
    return qn_text_fail(text, "values are left over after the last table; check Nrho and Nr in the "
                              "header, and that the file is for this pair style");
}

qn_status md_read_funcfl(void *context, qn_text *text) {
    md_eam_file *file = context;
    md_element *element = &file->element[0];
    file->elements = 1;
    QN_TRY(read_titles(file, text, 1));
    QN_TRY(read_mass(element, text));
    QN_TRY(read_grid(file, text));
    QN_TRY(read_function(text, "embedding energy", file->rho_points, &element->embedding));
    QN_TRY(read_function(text, "effective charge", file->r_points, &element->pair[0]));
    QN_TRY(read_function(text, "density", file->r_points, &element->density[0]));
    return refuse_more_values(text);
}

static qn_status read_alloy(md_eam_file *file, qn_text *text, bool finnis_sinclair) {
    QN_TRY(read_titles(file, text, 3));
    qn_args *row = qn_text_row(text);
    file->elements = (int)qn_arg_int(row, "number of elements", 1, MD_ELEMENT_LIMIT);
    for (int i = 0; i < file->elements; i++)
        qn_arg_copy(row, "element name", file->element[i].name, QN_NAME_LIMIT);
    QN_TRY(qn_args_end(row));
    QN_TRY(read_grid(file, text));

    for (int i = 0; i < file->elements; i++) {
        md_element *element = &file->element[i];
        QN_TRY(read_mass(element, text));
        QN_TRY(read_function(text, "embedding energy", file->rho_points, &element->embedding));
        for (int j = 0; j < (finnis_sinclair ? file->elements : 1); j++)
            QN_TRY(read_function(text, "density", file->r_points, &element->density[j]));
    }
    for (int i = 0; i < file->elements; i++)
        for (int j = 0; j <= i; j++)
            QN_TRY(read_function(text, "pair energy", file->r_points, &file->element[i].pair[j]));
    return refuse_more_values(text);
}

qn_status md_read_setfl(void *context, qn_text *text) {
    return read_alloy(context, text, false);
}

qn_status md_read_finnis_sinclair(void *context, qn_text *text) {
    return read_alloy(context, text, true);
}

void md_eam_file_free(md_eam_file *file) {
    for (int i = 0; i < file->elements; i++) {
        free(file->element[i].embedding);
        for (int j = 0; j < file->elements; j++) {
            free(file->element[i].density[j]);
            free(file->element[i].pair[j]);
        }
    }
    memset(file, 0, sizeof *file);
}
