#include <quern/scatter.h>
#include <quern/sort.h>

#include "arguments.h"
#include "scatter_kernels.h"

static qn_status fill_plan(qn_exec *exec, qn_scatter_plan *plan, const char *label,
                           qn_const_i32_1d target, int64_t targets) {
    const int flags = QN_DEVICE | QN_UNINITIALIZED;
    QN_TRY(qn_view_create(exec, &plan->offsets, label, flags, targets + 1));
    QN_TRY(qn_view_create(exec, &plan->order, label, flags, target.extent[0]));
    return qn_sort_by_cell(exec, target, plan->offsets, plan->order);
}

qn_status qn_scatter_plan_create(qn_exec *exec, qn_scatter_plan *plan, const char *label,
                                 qn_const_i32_1d target, int64_t targets) {
    *plan = (qn_scatter_plan){0};
    QN_REQUIRE_VIEW(exec, target, 0);
    QN_REQUIRE_32_BIT(target);
    if (targets < 0 || targets >= INT32_MAX) {
        return qn_fail(QN_BAD_INPUT, "%s: `targets` is %" PRId64 ", but must be 0 to %d", __func__,
                       targets, INT32_MAX - 1);
    }
    const qn_status status = fill_plan(exec, plan, label, target, targets);
    if (status != QN_OK) qn_scatter_plan_free(exec, plan);
    return status;
}

void qn_scatter_plan_free(qn_exec *exec, qn_scatter_plan *plan) {
    qn_view_free(exec, &plan->offsets);
    qn_view_free(exec, &plan->order);
}

static qn_status scatter_add(qn_exec *exec, qn_scatter_plan plan, qn_scatter_args args) {
    const int64_t targets = plan.offsets.extent[0] - 1, items = plan.order.extent[0];
    if (targets <= 0) return QN_OK;
    const int64_t pieces = items < QN_PIECE ? 0 : qn_ceil_div(items, QN_PIECE);
    void *workspace = NULL;
    QN_TRY(qn_workspace(exec, pieces * (int64_t)sizeof(double), &workspace));
    QN_TRY(qn_view_wrap(exec, &args.pieces, "pieces", QN_DEVICE, (double *)workspace, pieces));
    args.offsets = plan.offsets.ro;
    args.order = plan.order.ro;
    QN_TRY(qn_launch_with(exec, qn_scatter_pieces, pieces, args));
    return qn_launch_with(exec, qn_scatter_targets, targets, args);
}

qn_status qn_scatter_add_f64(qn_exec *exec, qn_scatter_plan plan, qn_const_f64_strided values,
                             qn_f64_strided sums) {
    QN_REQUIRE_VIEW(exec, values, plan.order.extent[0]);
    QN_REQUIRE_VIEW(exec, sums, plan.offsets.extent[0] - 1);
    return scatter_add(exec, plan, (qn_scatter_args){.values = values, .sums = sums});
}

qn_status qn_scatter_add_f32(qn_exec *exec, qn_scatter_plan plan, qn_const_f32_strided values,
                             qn_f32_strided sums) {
    QN_REQUIRE_VIEW(exec, values, plan.order.extent[0]);
    QN_REQUIRE_VIEW(exec, sums, plan.offsets.extent[0] - 1);
    return scatter_add(
        exec, plan,
        (qn_scatter_args){.single = true, .single_values = values, .single_sums = sums});
}
