#include "system/labels.h"

#include <stdio.h>
#include <string.h>

/* Whatever starts otherwise is a number or a range. */
static bool looks_like_label(const char *word) {
    const bool has_sign = *word == '-' || *word == '+';
    return *word != '\0' && *word != '*' && strspn(word + has_sign, "0123456789") == 0;
}

static const char *kind_of(const md_labels *labels) {
    return labels->of_bonds ? "bond type" : "atom type";
}

/* 0 if no type has it. */
static int find(const md_labels *labels, int types, const char *label) {
    for (int type = 1; type <= types; type++)
        if (strcmp(labels->of[type], label) == 0) return type;
    return 0;
}

qn_status md_set_label(md_labels *labels, int types, int type, const char *label) {
    if (!looks_like_label(label) || strpbrk(label, "# \t\n\f\v") || strlen(label) >= QN_NAME_LIMIT)
        return qn_fail(QN_BAD_INPUT,
                       "'%.80s' cannot be a type label: that is one word of at most %d characters, "
                       "without #, and starts with neither a number nor *",
                       label, QN_NAME_LIMIT - 1);
    const int owner = find(labels, types, label);
    if (owner != 0 && owner != type)
        return qn_fail(QN_BAD_INPUT, "%s %d has the label %s already", kind_of(labels), owner,
                       label);
    snprintf(labels->of[type], QN_NAME_LIMIT, "%s", label);
    return QN_OK;
}

bool md_labels_complete(const md_labels *labels, int types) {
    return find(labels, types, "") == 0;
}

void md_arg_new_label(qn_args *args, md_labels *labels, int types) {
    const int type = (int)qn_arg_int(args, kind_of(labels), 1, types);
    const char *label = qn_arg_word(args, "type label");
    if (qn_args_status(args) == QN_OK && md_set_label(labels, types, type, label) != QN_OK)
        qn_args_fail(args, "%s", qn_error_message());
}

int md_arg_type(qn_args *args, const md_labels *labels, int types) {
    if (!looks_like_label(qn_arg_peek(args, 0)))
        return (int)qn_arg_int(args, kind_of(labels), 1, types);
    const char *label = qn_arg_word(args, kind_of(labels));
    const int type = find(labels, types, label);
    if (type == 0)
        qn_args_fail(args,
                     "no %s has the label '%.80s'; give a number, or put labelmap or a "
                     "section %s Type Labels first",
                     kind_of(labels), label, labels->of_bonds ? "Bond" : "Atom");
    return QN_MAX(type, 1);
}

qn_span md_arg_types(const md_labels *labels, int types, qn_args *args) {
    const char *word = qn_arg_peek(args, 0);
    if (strchr(word, '*') == NULL || looks_like_label(word)) {
        const int type = md_arg_type(args, labels, types);
        return (qn_span){type, type + 1};
    }
    char first[QN_NAME_LIMIT];
    qn_arg_copy(args, labels->of_bonds ? "range of bond types" : "range of atom types", first,
                sizeof first);
    char *last = strchr(first, '*');
    int64_t lo = 1, hi = types;
    if (last == NULL) return (qn_span){1, 2};
    *last++ = '\0';
    if ((*first && qn_parse_int(first, &lo) != QN_OK) ||
        (*last && qn_parse_int(last, &hi) != QN_OK) || lo < 1 || lo > hi || hi > types) {
        qn_args_fail(args, "'%s*%s' is not a range of %ss within 1*%d", first, last,
                     kind_of(labels), types);
        return (qn_span){1, 2};
    }
    return (qn_span){lo, hi + 1};
}
