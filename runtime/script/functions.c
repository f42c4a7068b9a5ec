/* The functions in formulas that need a simulation: those of a run's progress, and of a group. The
 * formula hands them over as text, with the numbers among the arguments evaluated. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "parts.h"

static qn_status of_progress(const qn_script *script, const char *name, const char *arguments,
                             double *value) {
    const qn_run *run = &script->run;
    const bool ramp = strcmp(name, "ramp") == 0;
    double x[3] = {0};
    char *end = NULL;
    for (int n = 0; n < 3 && *arguments; n++, arguments = end + 1) x[n] = strtod(arguments, &end);
    *value = x[0];
    if (!run->active)
        return ramp ? QN_OK : qn_fail(QN_BAD_INPUT, "%s() has a value only during a run", name);
    const double steps = (double)(script->clock.step - run->ramp_first);
    const double time = steps * script->clock.dt;
    if (ramp)
        *value += steps / fmax((double)(run->ramp_last - run->ramp_first), 1) * (x[1] - x[0]);
    else if (strcmp(name, "vdisplace") == 0)
        *value += x[1] * time;
    else if (x[2] == 0)
        return qn_fail(QN_BAD_INPUT, "%s() needs a period that is not zero", name);
    else if (strcmp(name, "swiggle") == 0)
        *value += x[1] * sin(2 * M_PI / x[2] * time);
    else
        *value += x[1] * (1 - cos(2 * M_PI / x[2] * time));
    return QN_OK;
}

static qn_status of_group(qn_script *script, qn_group_function function, const char *call,
                          const char *arguments, double *value) {
    if (!script->dialect->group_function)
        return qn_fail(QN_BAD_INPUT, "%s: this program has no functions of groups", call);
    if (!script->box.exists) return qn_fail(QN_BAD_INPUT, "%s needs a box", call);
    const size_t length = strcspn(arguments, ",)");
    const bool vector = function >= QN_GROUP_XCM;
    const int axis = qn_find_choice(arguments + length, vector ? ",x)|,y)|,z)" : ")");
    if (axis < 0)
        return qn_fail(QN_BAD_INPUT, "%s must name a group%s, and no region", call,
                       vector ? " and x, y or z" : "");
    for (int group = 0; group < script->groups.count; group++) {
        const char *name = script->groups.name[group];
        if (length == 0 || strlen(name) != length || strncmp(name, arguments, length) != 0)
            continue;
        double values[3];
        QN_TRY(script->dialect->group_function(script->context, function, group, values));
        *value = values[axis];
        return QN_OK;
    }
    return qn_fail(QN_BAD_INPUT, "%s names no group; define it first", call);
}

qn_status qn_function_value(qn_script *script, const char *call, double *value) {
    char name[QN_NAME_LIMIT];
    const int length = (int)strcspn(call, "(");
    snprintf(name, sizeof name, "%.*s", length, call);
    const int function = qn_find_choice(name, QN_GROUP_FUNCTIONS);
    return function < 0
               ? of_progress(script, name, call + length + 1, value)
               : of_group(script, (qn_group_function)function, call, call + length + 1, value);
}
