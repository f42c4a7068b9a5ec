/* Formulas, and the conditions of `if`, which may also compare words. */
#ifndef QUERN_DECK_FORMULA_H
#define QUERN_DECK_FORMULA_H

#include <quern/status.h>

enum {
    QN_VARIABLE_NAME_LIMIT = 128, /* bytes in a name, with its zero byte */
    QN_FORMULA_DEPTH = 100,       /* brackets, signs and variables inside one another */
    QN_FORMULA_OPERANDS = 100000  /* in one evaluation, with those of its variables */
};

/* Gives names their values. `look_up` may evaluate other formulas in the same scope, and the limits
 * then hold for them all together. */
typedef struct {
    qn_status (*look_up)(void *context, const char *name, double *value);
    void *context;
    int depth, operands; /* start at zero */
} qn_formula_scope;

/* The result is finite. */
qn_status qn_formula_value(qn_formula_scope *scope, const char *formula,
                           double *value) QN_MUST_CHECK;
qn_status qn_formula_condition(qn_formula_scope *scope, const char *condition,
                               bool *holds) QN_MUST_CHECK;

/* The length of the letters, digits and underscores that `text` starts with. */
size_t qn_name_length(const char *text);

#endif
