#include "snap/snap_file.h"

#include <stdlib.h>
#include <string.h>

#include "snap/coupling.h"

static int coeffs_for(int components, bool quadratic) {
    return 1 + components + (quadratic ? components * (components + 1) / 2 : 0);
}

static qn_status read_element(md_snap_files *files, md_snap_element *element, qn_text *text) {
    qn_args *row = qn_text_row(text);
    qn_arg_copy(row, "element name", element->name, QN_NAME_LIMIT);
    element->radius = qn_arg_real_in(row, "radius", 1e-30, 1e30);
    element->weight = qn_arg_real(row, "weight");
    QN_TRY(qn_args_end(row));
    for (const md_snap_element *other = files->element; other < element; other++)
        if (strcmp(other->name, element->name) == 0)
            return qn_text_fail(text, "element %s is in the file twice", element->name);

    QN_TRY(qn_calloc("SNAP coefficients", files->coeffs, sizeof(double), &element->coeffs));
    for (int n = 0; n < files->coeffs; n++) {
        if (!qn_text_more(text))
            return qn_text_fail(text, "the file ends after %d of the %d coefficients of %s", n,
                                files->coeffs, element->name);
        row = qn_text_row(text);
        element->coeffs[n] = qn_arg_real(row, "coefficient");
        QN_TRY(qn_args_end(row));
    }
    return QN_OK;
}

qn_status md_read_snap_coeffs(void *context, qn_text *text) {
    md_snap_files *files = context;
    qn_args *row = qn_text_row(text);
    files->elements = (int)qn_arg_int(row, "number of elements", 1, MD_ELEMENT_LIMIT);
    files->coeffs =
        (int)qn_arg_int(row, "number of coefficients", 2, coeffs_for(MD_COMPONENT_LIMIT, true));
    QN_TRY(qn_args_end(row));
    for (int n = 0; n < files->elements; n++) QN_TRY(read_element(files, &files->element[n], text));
    if (!qn_text_more(text)) return qn_text_status(text);
    qn_text_row(text);
    return qn_text_fail(text, "lines are left over after the last coefficient; check the counts "
                              "in the header");
}

static bool arg_flag(qn_args *row, const char *name) {
    return qn_arg_int(row, name, 0, 1) == 1;
}

static qn_status read_parameter(md_snap_parameters *to, qn_args *row) {
    const char *key = qn_arg_peek(row, 0);
    if (qn_arg_is(row, "rcutfac"))
        to->rcutfac = qn_arg_real_in(row, key, 1e-30, 1e30);
    else if (qn_arg_is(row, "twojmax"))
        to->twojmax = (int)qn_arg_int(row, key, 0, MD_TWOJMAX_LIMIT);
    else if (qn_arg_is(row, "rfac0"))
        to->rfac0 = qn_arg_real_in(row, key, 1e-6, 1);
    else if (qn_arg_is(row, "rmin0"))
        to->rmin0 = qn_arg_real_in(row, key, -1e30, 1e30);
    else if (qn_arg_is(row, "switchflag"))
        to->switched = arg_flag(row, key);
    else if (qn_arg_is(row, "bzeroflag"))
        to->bzero = arg_flag(row, key);
    else if (qn_arg_is(row, "quadraticflag"))
        to->quadratic = arg_flag(row, key);
    else if (qn_arg_is(row, "chunksize") || qn_arg_is(row, "parallelthresh")) /* LAMMPS's tuning */
        qn_arg_int(row, key, 0, INT64_MAX);
    else if (qn_find_choice(key, "chemflag|bnormflag|wselfallflag|switchinnerflag") < 0)
        qn_arg_unknown(row, "SNAP parameter");
    else if (arg_flag(row, qn_arg_word(row, "flag")))
        qn_args_fail(row, "%s 1 is not supported", key);
    return qn_args_end(row);
}

qn_status md_read_snap_parameters(void *context, qn_text *text) {
    md_snap_files *files = context;
    md_snap_parameters *to = &files->parameters;
    *to = (md_snap_parameters){.rfac0 = 0.99363, .twojmax = -1, .switched = true, .bzero = true};
    while (qn_text_more(text)) QN_TRY(read_parameter(to, qn_text_row(text)));
    QN_TRY(qn_text_status(text));
    if (to->rcutfac == 0 || to->twojmax < 0)
        return qn_text_fail(text, "the file must set rcutfac and twojmax");

    md_triple triples[MD_COMPONENT_LIMIT];
    const int needed = coeffs_for(md_list_triples(to->twojmax, triples), to->quadratic);
    if (files->coeffs != needed)
        return qn_text_fail(text,
                            "twojmax %d and quadraticflag %d need %d coefficients for an element, "
                            "and the other file has %d",
                            to->twojmax, to->quadratic, needed, files->coeffs);
    for (int n = 0; n < files->elements; n++)
        if (2 * files->element[n].radius * to->rcutfac <= to->rmin0)
            return qn_text_fail(text, "rmin0 must be less than the cutoff of %s",
                                files->element[n].name);
    return QN_OK;
}

void md_snap_files_free(md_snap_files *files) {
    for (int n = 0; n < files->elements; n++) free(files->element[n].coeffs);
    memset(files, 0, sizeof *files);
}
