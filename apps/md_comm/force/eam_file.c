#include "force/eam_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FEWEST_POINTS = 6 }; /* resampling drops one, and a slope takes five */

static qn_status read_titles(md_eam_file *file, qn_text *text, int lines) {
    for (int n = 0; n < lines; n++) {
        const char *title = qn_text_line(text);
        if (title == NULL) return qn_text_fail(text, "the file ends before its header does");
        const char *tag = n == 0 ? strstr(title, "UNITS:") : NULL;
        if (tag != NULL && sscanf(tag, "UNITS: %63s", file->units) != 1) file->units[0] = '\0';
    }
    return QN_OK;
}

/* The lattice that follows the mass is not used. */
static qn_status read_mass(md_element *element, qn_text *text) {
    qn_args *row = qn_text_row(text);
    qn_arg_real(row, "atomic number");
    element->mass = qn_arg_positive(row, "mass");
    return qn_args_status(row);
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

static qn_status read_function(qn_text *text, const char *what, int points, double **values) {
    *values = malloc((size_t)points * sizeof(double));
    if (*values == NULL) return qn_fail(QN_SYSTEM_FAILED, "out of memory for the %s", what);
    return qn_text_reals(text, what, points, *values);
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
    return read_function(text, "density", file->r_points, &element->density);
}

qn_status md_read_setfl(void *context, qn_text *text) {
    md_eam_file *file = context;
    QN_TRY(read_titles(file, text, 3));
    qn_args *row = qn_text_row(text);
    file->elements = (int)qn_arg_int(row, "number of elements", 1, MD_ELEMENT_LIMIT);
    for (int i = 0; i < file->elements; i++)
        qn_arg_copy(row, "element name", file->element[i].name, MD_NAME_LIMIT);
    QN_TRY(qn_args_end(row));
    QN_TRY(read_grid(file, text));

    for (int i = 0; i < file->elements; i++) {
        md_element *element = &file->element[i];
        QN_TRY(read_mass(element, text));
        QN_TRY(read_function(text, "embedding energy", file->rho_points, &element->embedding));
        QN_TRY(read_function(text, "density", file->r_points, &element->density));
    }
    for (int i = 0; i < file->elements; i++)
        for (int j = 0; j <= i; j++)
            QN_TRY(read_function(text, "pair energy", file->r_points, &file->element[i].pair[j]));
    return QN_OK;
}

void md_eam_file_free(md_eam_file *file) {
    for (int i = 0; i < file->elements; i++) {
        free(file->element[i].embedding);
        free(file->element[i].density);
        for (int j = 0; j <= i; j++) free(file->element[i].pair[j]);
    }
    memset(file, 0, sizeof *file);
}
