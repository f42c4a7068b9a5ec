/* Type labels: names that may stand wherever a type's number may. All local. */
#ifndef MD_LABELS_H
#define MD_LABELS_H

#include "system/common.h"

typedef struct {
    char of[MD_TYPE_LIMIT + 1][QN_NAME_LIMIT]; /* by type; "" for none */
    bool of_bonds;                             /* and not of atoms; the messages say which */
} md_labels;

/* Refuses a label that is malformed, or that another of the `types` has. */
qn_status md_set_label(md_labels *labels, int types, int type, const char *label);

/* Whether each of the types has a label. */
bool md_labels_complete(const md_labels *labels, int types);

/* Readers in the manner of args.h: a type's number and its new label; a type by number or label;
 * and that or a range such as `*` or `2*4`. */
void md_arg_new_label(qn_args *args, md_labels *labels, int types);
int md_arg_type(qn_args *args, const md_labels *labels, int types);
qn_span md_arg_types(const md_labels *labels, int types, qn_args *args);

#endif
