/* Values with names of their own, in the table's columns and in formulas. */
#include <stdio.h>
#include <string.h>

#include "parts.h"

enum { STEP, ELAPSED, DT, TIME, CPU, VOLUME, LENGTH, LOWER, UPPER };
enum { INTEGER = QN_KEYWORD_INTEGER, BOX = QN_KEYWORD_NEEDS_BOX };

static const qn_keyword shared_keywords[] = {{"step", "Step", STEP, 0, INTEGER},
                                             {"elapsed", "Elapsed", ELAPSED, 0, INTEGER},
                                             {"dt", "Dt", DT, 0, 0},
                                             {"time", "Time", TIME, 0, 0},
                                             {"cpu", "CPU", CPU, 0, 0},
                                             {"vol", "Volume", VOLUME, 0, BOX},
                                             {"lx", "Lx", LENGTH, 0, BOX},
                                             {"ly", "Ly", LENGTH, 1, BOX},
                                             {"lz", "Lz", LENGTH, 2, BOX},
                                             {"xlo", "Xlo", LOWER, 0, BOX},
                                             {"ylo", "Ylo", LOWER, 1, BOX},
                                             {"zlo", "Zlo", LOWER, 2, BOX},
                                             {"xhi", "Xhi", UPPER, 0, BOX},
                                             {"yhi", "Yhi", UPPER, 1, BOX},
                                             {"zhi", "Zhi", UPPER, 2, BOX},
                                             {0}};

static const qn_keyword *find_in(const qn_keyword *table, const char *name) {
    while (table->name && strcmp(table->name, name) != 0) table++;
    return table->name ? table : NULL;
}

const qn_keyword *qn_find_keyword(const qn_script *script, const char *name) {
    const qn_keyword *const tables[] = {shared_keywords, script->dialect->keywords};
    for (int n = 0; n < QN_COUNT_OF(tables); n++)
        if (find_in(tables[n], name)) return find_in(tables[n], name);
    char choices[4096] = "", what[QN_NAME_LIMIT];
    for (int n = 0; n < QN_COUNT_OF(tables); n++)
        for (const qn_keyword *key = tables[n]; key->name; key++)
            snprintf(strchr(choices, '\0'), sizeof choices - strlen(choices), "|%s", key->name);
    snprintf(what, sizeof what, "%s keyword", script->dialect->table_name);
    qn_fail_unknown(what, name, choices + 1);
    return NULL;
}

static double shared_value(const qn_script *script, const qn_keyword *key) {
    const qn_script_box *box = &script->box;
    double volume = 1;
    for (int axis = 0; axis < box->dimension; axis++) volume *= box->hi[axis] - box->lo[axis];
    switch (key->kind) {
    case STEP: return (double)script->clock.step;
    case ELAPSED: return (double)(script->clock.age - script->run.first_age);
    case DT: return script->clock.dt;
    case TIME: return qn_clock_time(&script->clock);
    case CPU: return qn_run_seconds(script);
    case LENGTH: return box->hi[key->which] - box->lo[key->which];
    case LOWER: return box->lo[key->which];
    case UPPER: return box->hi[key->which];
    default: return volume;
    }
}

qn_status qn_keyword_value(void *state, const char *name, double *value) {
    qn_script *script = state;
    if (strchr(name, '(')) return qn_function_value(script, name, value);
    if (qn_is_reference(name)) {
        qn_reference wanted;
        QN_TRY(qn_reference_parse(name, &wanted));
        return qn_reference_value(script, &wanted, value);
    }
    const qn_keyword *key = qn_find_keyword(script, name);
    if (!key) return QN_BAD_INPUT;
    if (key->flags & QN_KEYWORD_NEEDS_BOX && !script->box.exists)
        return qn_fail(QN_BAD_INPUT, "%s has no value until there is a box", name);
    if (key != find_in(shared_keywords, name)) return script->dialect->evaluate(state, key, value);
    *value = shared_value(script, key);
    return QN_OK;
}
