/* Any bytes as a formula, a condition and a number's format. */
#include "deck/formula.h"
#include "testing/fuzz.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* v_self is the formula itself, which reaches the limits on depth and size. */
typedef struct {
    qn_formula_scope scope;
    char *formula;
} trial;

static qn_status look_up(void *context, const char *name, double *value) {
    trial *t = context;
    if (strcmp(name, "v_self") == 0) return qn_formula_value(&t->scope, t->formula, value);
    *value = (double)strlen(name);
    return name[0] == 'x' ? qn_fail_unknown("keyword", name, "temp|xlo") : QN_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    trial t = {{.look_up = look_up, .context = &t}, strndup((const char *)data, size)};
    QN_FUZZ_REQUIRE(t.formula);
    double value = 0;
    bool holds = false;
    const qn_status as_formula = qn_formula_value(&t.scope, t.formula, &value);
    QN_FUZZ_REQUIRE(as_formula == QN_BAD_INPUT || (as_formula == QN_OK && isfinite(value)));
    const qn_status as_condition = qn_formula_condition(&t.scope, t.formula, &holds);
    QN_FUZZ_REQUIRE(as_condition <= QN_BAD_INPUT && t.scope.depth == 0);

    char number[64];
    if (qn_format_number(number, sizeof number, t.formula, -1e10 * (double)size) == QN_OK)
        QN_FUZZ_REQUIRE(strlen(number) < sizeof number);
    free(t.formula);
    return 0;
}
