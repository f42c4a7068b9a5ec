/* compute reduce: the sum, mean or extreme of values that each item has. Sums are in fixed point,
 * at a scale that the largest value sets, so the rank count cannot change them. */
#include <quern/script.h>
#include <quern/sum.h>

/* The values of a group's items. Without ids, every slot has an item. */
typedef struct {
    qn_const_f64_1d values;
    qn_const_f64_1d weights; /* of a sum's terms, if they have data */
    qn_const_i64_1d id;
    qn_const_i32_1d mask;
    int group;
    double factor; /* of the values for the largest; and the scale of the sum */
    bool squared;
} selection, qn_column_largest_args, qn_column_sum_args, qn_column_count_args;
QN_DECLARE_REDUCE(qn_column_largest, qn_max_f64);
QN_DECLARE_REDUCE(qn_column_sum, qn_fixed_sum);
QN_DECLARE_REDUCE(qn_column_count, qn_sum_i64);

QN_INLINE bool is_selected(const selection *k, int64_t i) {
    return (!k->id.data || qn_at(k->id, i) > 0) && qn_in_group(k->mask, k->group, i);
}

QN_INLINE double term_of(const selection *k, int64_t i) {
    return k->weights.data ? qn_at(k->weights, i) * qn_at(k->values, i) : qn_at(k->values, i);
}

QN_SIMD_REDUCE_KERNEL(qn_column_largest, k, i, largest, qn_max_f64) {
    qn_max_f64_add(largest, is_selected(k, i) ? k->factor * term_of(k, i) : -INFINITY);
}

QN_SIMD_REDUCE_KERNEL(qn_column_sum, k, i, sum, qn_fixed_sum) {
    const double value = is_selected(k, i) ? term_of(k, i) : 0;
    qn_fixed_sum_add(sum, k->squared ? value * value : value, k->factor);
}

QN_REDUCE_KERNEL(qn_column_count, k, i, count, qn_sum_i64) {
    *count += is_selected(k, i);
}

#if QN_PASS_HOST
enum { SUM, MIN, MAX, AVE, SUMSQ, AVESQ, SUM_AREA, AVE_AREA };

typedef struct {
    qn_source source;
    int mode, subset;
} reduce;

static qn_status find_largest(qn_app *app, selection items, double factor, double *largest) {
    items.factor = factor;
    QN_TRY(qn_reduce_with(app->exec, qn_column_largest, items.values.extent[0], largest, QN_HOST,
                          items));
    *largest = qn_comm_reduce_f64(app->comm, QN_OP_MAX, *largest);
    return QN_OK;
}

static qn_status find_sum(qn_app *app, selection items, double *sum) {
    double above, below;
    QN_TRY(find_largest(app, items, 1, &above));
    QN_TRY(find_largest(app, items, -1, &below));
    const double size = fmax(fmax(above, below), 1e-140);
    items.factor = qn_fixed_sum_scale(items.squared ? size * size : size);
    qn_fixed_sum fixed;
    QN_TRY(
        qn_reduce_with(app->exec, qn_column_sum, items.values.extent[0], &fixed, QN_HOST, items));
    qn_comm_sum_fixed(app->comm, &fixed, 1);
    *sum = qn_fixed_sum_value(&fixed, items.factor);
    return QN_OK;
}

qn_status qn_sum_column(qn_app *app, qn_const_f64_1d values, bool squared, double *sum) {
    return find_sum(app, (selection){.values = values, .squared = squared}, sum);
}

/* As in LAMMPS, an empty group has a mean of 0 and extremes of 1e20. */
static qn_status reduce_items(qn_app *app, selection items, int mode, double *result) {
    if (mode == MIN || mode == MAX) {
        const double sign = mode == MIN ? -1 : 1;
        QN_TRY(find_largest(app, items, sign, result));
        *result = sign * (*result == -INFINITY ? -1e20 : *result);
        return QN_OK;
    }
    items.squared = mode == SUMSQ || mode == AVESQ;
    QN_TRY(find_sum(app, items, result));
    if (mode == AVE_AREA) {
        double area;
        items.values = items.weights;
        items.weights = (qn_const_f64_1d){0};
        QN_TRY(find_sum(app, items, &area));
        if (area > 0) *result /= area;
    }
    if (mode != AVE && mode != AVESQ) return QN_OK;
    int64_t count = items.values.extent[0];
    if (items.id.data || items.group)
        QN_TRY(qn_reduce_with(app->exec, qn_column_count, count, &count, QN_HOST, items));
    *result /= fmax((double)qn_comm_reduce_i64(app->comm, QN_OP_SUM, count), 1);
    return QN_OK;
}

/* In LAMMPS's dialect, an input may be a component of the atoms' field x, v or f. NULL if not. */
static const qn_field *field_of(const qn_script *script, const qn_reference *input, int *axis) {
    static const char *const fields[] = {"x", "v", "f"};
    const int which = qn_find_choice(input->text, "x|y|z|vx|vy|vz|fx|fy|fz");
    if (which < 0 || !qn_speaks_lammps(script) || !script->groups.scope) return NULL;
    *axis = which % 3;
    return qn_columns_find(script->groups.scope->set, fields[which / 3]);
}

static const qn_scope *scope_of(const qn_script *script, const qn_reference *input) {
    return input->kind ? qn_reference_source(script, input)->scope : script->groups.scope;
}

static qn_status read_input(qn_script *script, const qn_reference *input, qn_const_f64_1d *values,
                            qn_averages *averages) {
    int axis;
    const qn_field *field = field_of(script, input, &axis);
    if (!field) return qn_reference_items(script, input, values, averages);
    const qn_f64_2d *view = field->view.slot.view;
    *values = qn_field_column(script->groups.scope->set, *view, axis).ro;
    return QN_OK;
}

/* An input may have been defined anew since the compute was. */
static qn_status require_kind(const reduce *compute, const qn_reference *input) {
    const qn_scope *scope = scope_of(compute->source.script, input);
    if ((compute->mode < SUM_AREA || scope->areas) && (!compute->subset || scope->subsets))
        return QN_OK;
    return qn_fail(QN_BAD_INPUT, "sum-area, ave-area and subset are for surface elements, not %s",
                   input->text);
}

static qn_status update(QN_UNUSED qn_context *context, void *self) {
    qn_source *source = self;
    qn_script *script = source->script;
    for (int n = 0; n < source->columns; n++) {
        const qn_reference *input = &source->inputs.of[n];
        qn_averages averages = QN_AVERAGES_FORMED;
        selection items = {.mask = script->groups.mask.ro, .group = source->group};
        QN_TRY(read_input(script, input, &items.values, &averages));
        const qn_scope *scope = scope_of(script, input);
        const reduce *compute = self;
        QN_TRY(require_kind(compute, input));
        if (compute->mode >= SUM_AREA)
            items.weights = qn_view_range(*scope->areas, 0, scope->set->count).ro;
        if (compute->subset) {
            items.mask = scope->subsets->mask.ro;
            items.group = compute->subset;
        }
        if (scope->has_records)
            QN_TRY(qn_view_wrap(script->app->exec, &items.id, "id", QN_DEVICE,
                                (int64_t *)scope->set->fields->block, scope->set->count));
        source->averages = QN_MAX(source->averages, averages);
        source->vector[n] = NAN;
        if (averages != QN_AVERAGES_MISSING)
            QN_TRY(reduce_items(script->app, items, compute->mode, &source->vector[n]));
    }
    return QN_OK;
}

static qn_status define(QN_UNUSED qn_context *context, void *self, qn_args *args) {
    reduce *compute = self;
    qn_source *source = self;
    qn_script *script = source->script;
    const int mode = compute->mode =
        qn_arg_choice(args, "reduce mode",
                      qn_speaks_lammps(script) ? "sum|min|max|ave|sumsq|avesq"
                                               : "sum|min|max|ave|sumsq|avesq|sum-area|ave-area");
    do QN_TRY(qn_references_take(script, args, &source->inputs));
    while (qn_args_left(args) && strcmp(qn_arg_peek(args, 0), "subset") != 0);
    source->columns = source->inputs.count;
    source->extensive = mode == SUM || mode == SUMSQ;
    for (int n = 0; n < source->columns; n++) {
        int axis;
        if (!field_of(script, &source->inputs.of[n], &axis))
            QN_TRY(qn_reference_require_items(script, &source->inputs.of[n], NULL));
    }
    if (qn_arg_is(args, "subset")) {
        const qn_groups *subsets = scope_of(script, source->inputs.of)->subsets;
        if (!subsets) return qn_args_fail(args, "a subset must be one of surface elements");
        compute->subset = qn_arg_group_of(subsets, args);
    }
    for (int n = 0; n < source->columns; n++) QN_TRY(require_kind(compute, &source->inputs.of[n]));
    return QN_OK;
}

const qn_style qn_compute_reduce = {.bytes = sizeof(reduce), .define = define, .update = update};
#endif
