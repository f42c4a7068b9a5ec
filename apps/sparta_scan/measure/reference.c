#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "fixes/fix.h"
#include "measure/compute.h"

bool is_reference(const char *word) {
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

qn_status reference_parse(const char *word, reference *parsed) {
    *parsed = (reference){0};
    if (strlen(word) >= REFERENCE_SIZE) return qn_fail(QN_BAD_INPUT, "'%s' is too long", word);
    snprintf(parsed->text, sizeof parsed->text, "%s", word);
    if (!is_reference(word)) return QN_OK;
    parsed->kind = word[0];
    const size_t length = strcspn(word + 2, "[");
    if (length == 0 || length >= NAME_SIZE) return refuse_form(word);
    memcpy(parsed->name, word + 2, length);
    const char *rest = word + 2 + length;
    if (*rest == '\0') return QN_OK;
    rest = scan_index(rest + 1, &parsed->index);
    const bool good = parsed->index > 0 && parsed->kind != 'v' && strcmp(rest, "]") == 0;
    return good ? QN_OK : refuse_form(word);
}

/* What a reference to a compute or a fix names. */
typedef struct {
    compute *compute;
    fix *fix;
    bool per_cell;
    int columns;
} provider;

static qn_status find_provider(simulation *sim, const reference *wanted, provider *found) {
    *found = (provider){0};
    if (wanted->kind == 'c' && (found->compute = named_find(sim->computes, wanted->name))) {
        found->per_cell = compute_is_per_cell(found->compute);
        found->columns = found->compute->columns;
    } else if (wanted->kind == 'f' && (found->fix = named_find(sim->fixes, wanted->name))) {
        found->per_cell = found->fix->values.extent[1] > 0;
        found->columns =
            found->per_cell ? (int)found->fix->values.extent[1] : found->fix->style->vector_length;
    } else if (wanted->kind == 'c' || wanted->kind == 'f') {
        return qn_fail(QN_BAD_INPUT, "%s names no %s; define it first", wanted->text,
                       wanted->kind == 'c' ? "compute" : "fix");
    } else {
        return qn_fail(QN_BAD_INPUT, "'%s' is not a value of a compute (c_ID) or a fix (f_ID)",
                       wanted->text);
    }
    return QN_OK;
}

static qn_status require_column(const reference *wanted, const provider *found) {
    if (wanted->index ? wanted->index <= found->columns : found->columns == 1) return QN_OK;
    if (found->columns == 0) return qn_fail(QN_BAD_INPUT, "%s has no values", wanted->text);
    return qn_fail(QN_BAD_INPUT, "%s needs an index from [1] to [%d]", wanted->text,
                   found->columns);
}

static qn_status append(reference_list *list, const char *word) {
    if (list->count == REFERENCE_LIMIT) {
        return qn_fail(QN_BAD_INPUT, "a command can have at most %d values", REFERENCE_LIMIT);
    }
    reference *longer = realloc(list->of, (size_t)(list->count + 1) * sizeof *longer);
    if (!longer) return qn_fail(QN_SYSTEM_FAILED, "out of host memory for a command's values");
    list->of = longer;
    QN_TRY(reference_parse(word, &list->of[list->count]));
    list->count++;
    return QN_OK;
}

qn_status references_take(simulation *sim, qn_args *args, reference_list *list) {
    char word[REFERENCE_SIZE] = "";
    qn_arg_copy(args, "value", word, sizeof word);
    QN_TRY(qn_args_status(args));
    char *bracket = strchr(word, '[');
    if (!is_reference(word) || !bracket || !strchr(bracket, '*')) return append(list, word);

    int first = 1, last = -1;
    const char *rest = scan_index(bracket + 1, &first);
    if (*rest != '*' || strcmp(scan_index(rest + 1, &last), "]") != 0) return refuse_form(word);
    *bracket = '\0';
    reference whole;
    provider found;
    QN_TRY(reference_parse(word, &whole));
    QN_TRY(find_provider(sim, &whole, &found));
    if (last < 0) last = found.columns;
    if (first < 1 || first > last || last > found.columns) {
        return qn_fail(QN_BAD_INPUT, "%s has %d values, so the range is wrong", word,
                       found.columns);
    }
    for (int index = first; index <= last; index++) {
        char one[2 * REFERENCE_SIZE];
        snprintf(one, sizeof one, "%s[%d]", word, index);
        QN_TRY(append(list, one));
    }
    return QN_OK;
}

static qn_status find_cell_provider(simulation *sim, const reference *wanted, provider *found) {
    QN_TRY(find_provider(sim, wanted, found));
    if (!found->per_cell) {
        return qn_fail(QN_BAD_INPUT, "%s has no value for each cell", wanted->text);
    }
    return require_column(wanted, found);
}

qn_status reference_require_cells(simulation *sim, const reference *wanted) {
    provider found;
    return find_cell_provider(sim, wanted, &found);
}

static const fix *averaging_fix(simulation *sim, const reference *wanted) {
    const fix *item = wanted->kind == 'f' ? named_find(sim->fixes, wanted->name) : NULL;
    return item && item->frequency ? item : NULL;
}

qn_status reference_require_interval(simulation *sim, const reference *wanted, int64_t every) {
    const fix *source = averaging_fix(sim, wanted);
    if (!source || every % source->frequency == 0) return QN_OK;
    return qn_fail(QN_BAD_INPUT,
                   "%s would be read on step %" PRId64 ", but fix %s forms its averages only on "
                   "multiples of %" PRId64 "; make the interval one too",
                   wanted->text, every, wanted->name, source->frequency);
}

averages_state reference_averages(simulation *sim, const reference *wanted) {
    const fix *source = averaging_fix(sim, wanted);
    if (source) return source->averages;
    const compute *item = wanted->kind == 'c' ? named_find(sim->computes, wanted->name) : NULL;
    return item ? item->averages : AVERAGES_FORMED;
}

qn_status reference_cells(simulation *sim, const reference *wanted, qn_const_f64_1d *values) {
    provider found;
    QN_TRY(find_cell_provider(sim, wanted, &found));
    if (sim->run.active && sim->step != sim->run.first && !sim->run.ending) {
        QN_TRY(reference_require_interval(sim, wanted, sim->step));
    }
    if (found.compute) QN_TRY(compute_update(sim, found.compute));
    const cell_field field = found.compute ? found.compute->cells : found.fix->values;
    *values = field_column(field, QN_MAX(wanted->index, 1) - 1).ro;
    return QN_OK;
}

qn_status reference_value(simulation *sim, const reference *wanted, double *value) {
    if (wanted->kind == 'v') return qn_deck_variable(sim->app->deck, wanted->name, value);
    provider found;
    QN_TRY(find_provider(sim, wanted, &found));
    if (found.per_cell) {
        return qn_fail(QN_BAD_INPUT, "%s has a value for each cell; pass it through compute reduce",
                       wanted->text);
    }
    if (found.fix) {
        if (wanted->index || !found.fix->style->has_scalar) QN_TRY(require_column(wanted, &found));
        return found.fix->style->value(sim, found.fix, wanted->index, value);
    }
    QN_TRY(require_column(wanted, &found));
    QN_TRY(compute_update(sim, found.compute));
    *value = found.compute->globals[QN_MAX(wanted->index, 1) - 1];
    return QN_OK;
}
