/* Reading the values of computes, fixes and variables by name. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "parts.h"

bool qn_is_reference(const char *word) {
    return word[0] && strchr("cfv", word[0]) && word[1] == '_';
}

/* Reads an index if there is one, and gives what follows it. */
static const char *scan_index(const char *text, int *index) {
    const size_t digits = strspn(text, "0123456789");
    if (digits == 0 || digits > 6) return text;
    *index = (int)strtol(text, NULL, 10);
    return text + digits;
}

static qn_status refuse_form(const char *word) {
    return qn_fail(QN_BAD_INPUT,
                   "'%s' must have the form c_ID, c_ID[N], f_ID, f_ID[N] or v_name, "
                   "with N from 1",
                   word);
}

qn_status qn_reference_parse(const char *word, qn_reference *parsed) {
    *parsed = (qn_reference){0};
    if (strlen(word) >= sizeof parsed->text) return qn_fail(QN_BAD_INPUT, "'%s' is too long", word);
    snprintf(parsed->text, sizeof parsed->text, "%s", word);
    if (!qn_is_reference(word)) return QN_OK;
    parsed->kind = word[0];
    const size_t length = strcspn(word + 2, "[");
    if (length == 0 || length >= sizeof parsed->name) return refuse_form(word);
    memcpy(parsed->name, word + 2, length);
    const char *rest = word + 2 + length;
    if (*rest == '\0') return QN_OK;
    rest = scan_index(rest + 1, &parsed->index);
    const bool has_two = strncmp(rest, "][", 2) == 0;
    if (has_two) rest = scan_index(rest + 2, &parsed->column);
    const bool good = parsed->index > 0 && has_two == (parsed->column > 0) && parsed->kind != 'v' &&
                      strcmp(rest, "]") == 0;
    return good ? QN_OK : refuse_form(word);
}

qn_source *qn_reference_source(const qn_script *script, const qn_reference *wanted) {
    if (wanted->kind != 'c' && wanted->kind != 'f') return NULL;
    return qn_named_find(wanted->kind == 'c' ? script->computes : script->fixes, wanted->name);
}

static qn_status find_source(const qn_script *script, const qn_reference *wanted,
                             qn_source **found) {
    *found = qn_reference_source(script, wanted);
    if (*found) return QN_OK;
    if (wanted->kind == 'c' || wanted->kind == 'f')
        return qn_fail(QN_BAD_INPUT, "%s names no %s; define it first", wanted->text,
                       wanted->kind == 'c' ? "compute" : "fix");
    return qn_fail(QN_BAD_INPUT, "'%s' is not a value of a compute (c_ID) or a fix (f_ID)",
                   wanted->text);
}

static qn_status require_column(const qn_reference *wanted, const qn_source *source) {
    if (source->rows) {
        if (wanted->column && wanted->column <= source->columns && wanted->index <= source->rows)
            return QN_OK;
        return qn_fail(QN_BAD_INPUT, "%s needs a row and a column, from [1][1] to [%d][%d]",
                       wanted->text, source->rows, source->columns);
    }
    if (wanted->column)
        return qn_fail(QN_BAD_INPUT, "%s has two indices, but is no global array", wanted->text);
    if (wanted->index ? wanted->index <= source->columns : source->columns == 1) return QN_OK;
    if (source->columns == 0) return qn_fail(QN_BAD_INPUT, "%s has no values", wanted->text);
    return qn_fail(QN_BAD_INPUT, "%s needs an index from [1] to [%d]", wanted->text,
                   source->columns);
}

qn_status qn_references_add(qn_references *list, const char *word) {
    if (list->count == QN_REFERENCE_LIMIT)
        return qn_fail(QN_BAD_INPUT, "a command can have at most %d values", QN_REFERENCE_LIMIT);
    qn_reference *longer = realloc(list->of, (size_t)(list->count + 1) * sizeof *longer);
    if (!longer) return qn_fail(QN_SYSTEM_FAILED, "out of host memory for a command's values");
    list->of = longer;
    QN_TRY(qn_reference_parse(word, &list->of[list->count]));
    list->count++;
    return QN_OK;
}

qn_status qn_references_take(qn_script *script, qn_args *args, qn_references *list) {
    char word[QN_REFERENCE_BYTES] = "";
    qn_arg_copy(args, "value", word, sizeof word);
    QN_TRY(qn_args_status(args));
    char *bracket = strchr(word, '[');
    if (!qn_is_reference(word) || !bracket || !strchr(bracket, '*'))
        return qn_references_add(list, word);

    int first = 1, last = -1;
    const char *rest = scan_index(bracket + 1, &first);
    if (*rest != '*' || strcmp(scan_index(rest + 1, &last), "]") != 0) return refuse_form(word);
    *bracket = '\0';
    qn_reference whole;
    qn_source *source;
    QN_TRY(qn_reference_parse(word, &whole));
    QN_TRY(find_source(script, &whole, &source));
    if (last < 0) last = source->columns;
    if (first < 1 || first > last || last > source->columns)
        return qn_fail(QN_BAD_INPUT, "%s has %d values, so the range is wrong", word,
                       source->columns);
    for (int index = first; index <= last; index++) {
        char one[2 * QN_REFERENCE_BYTES];
        snprintf(one, sizeof one, "%s[%d]", word, index);
        QN_TRY(qn_references_add(list, one));
    }
    return QN_OK;
}

qn_status qn_references_take_all(qn_script *script, qn_args *args, qn_references *list) {
    do QN_TRY(qn_references_take(script, args, list));
    while (qn_args_left(args));
    return QN_OK;
}

qn_status qn_reference_require_items(const qn_script *script, const qn_reference *wanted,
                                     const qn_scope *scope) {
    qn_source *source;
    QN_TRY(find_source(script, wanted, &source));
    if (source->scope && (!scope || source->scope == scope)) return require_column(wanted, source);
    const char *usual = qn_speaks_lammps(script) ? "atom" : "cell";
    return qn_fail(QN_BAD_INPUT, "%s has no value for each %s", wanted->text,
                   scope ? scope->noun : usual);
}

qn_status qn_reference_require_interval(const qn_script *script, const qn_reference *wanted,
                                        int64_t every) {
    const qn_source *source = qn_reference_source(script, wanted);
    if (!source || !source->frequency || every % source->frequency == 0) return QN_OK;
    return qn_fail(QN_BAD_INPUT,
                   "%s would be read on step %" PRId64 ", but fix %s forms its averages only on "
                   "multiples of %" PRId64 "; make the interval one too",
                   wanted->text, every, wanted->name, source->frequency);
}

qn_status qn_reference_items(qn_script *script, const qn_reference *wanted, qn_const_f64_1d *values,
                             qn_averages *worst) {
    QN_TRY(qn_reference_require_items(script, wanted, NULL));
    qn_source *source = qn_reference_source(script, wanted);
    const qn_run *run = &script->run;
    if (run->active && script->clock.step != run->first && !run->ending)
        QN_TRY(qn_reference_require_interval(script, wanted, script->clock.step));
    if (wanted->kind == 'c') QN_TRY(qn_compute_update(source));
    *values = qn_field_column(source->scope->set, source->values, QN_MAX(wanted->index, 1) - 1).ro;
    if (worst) *worst = QN_MAX(*worst, source->averages);
    return QN_OK;
}

qn_status qn_reference_update(qn_script *script, const qn_reference *wanted, qn_source **source) {
    QN_TRY(find_source(script, wanted, source));
    if ((*source)->scope)
        return qn_fail(QN_BAD_INPUT, "%s has a value for each %s; pass it through compute reduce",
                       wanted->text, (*source)->scope->noun);
    if (wanted->kind == 'c') return qn_compute_update(*source);
    const qn_run *run = &script->run;
    if (run->active && script->clock.step != run->first && !run->ending)
        QN_TRY(qn_reference_require_interval(script, wanted, script->clock.step));
    qn_hook *update = (*source)->style->update;
    return update ? update(script->context, *source) : QN_OK;
}

qn_status qn_reference_value(qn_script *script, const qn_reference *wanted, double *value) {
    if (wanted->kind == 'v') return qn_deck_variable(script->app->deck, wanted->name, value);
    qn_source *source;
    QN_TRY(qn_reference_update(script, wanted, &source));
    const bool scalar = source->has_scalar && wanted->index == 0;
    if (!scalar) QN_TRY(require_column(wanted, source));
    const int first = QN_MAX(wanted->index, 1) - 1;
    const int place = source->rows ? first * source->columns + wanted->column - 1 : first;
    *value = scalar ? source->scalar : source->vector[place];
    return QN_OK;
}
