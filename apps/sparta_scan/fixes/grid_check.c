/* fix grid/check: looks for particles outside their cells or inside a body, as every run does at
 * its end. Its scalar is the number found in this run. */
#include <inttypes.h>

#include "fixes/styles.h"

enum { FAILS, WARNS, IS_SILENT };

typedef struct {
    qn_source source;
    int64_t every;
    int response;
    bool thoroughly;
} grid_check;

static qn_status define(qn_context *context, void *self, qn_args *args) {
    grid_check *fix = self;
    QN_TRY(sp_require_grid(context->domain, args));
    fix->every = qn_arg_steps(context->script, args, "interval", 1);
    fix->response = qn_arg_choice(args, "response", "error|warn|silent");
    fix->thoroughly = qn_arg_is(args, "outside") && qn_arg_yes_no(args, "outside");
    if (qn_args_left(args)) qn_arg_unknown(args, "grid/check keyword");
    fix->source.has_scalar = true;
    return QN_OK;
}

static qn_status setup(qn_context *context, void *self) {
    if (!context->continues) ((qn_source *)self)->scalar = 0;
    return QN_OK;
}

static qn_status end_of_step(qn_context *context, void *self) {
    grid_check *fix = self;
    const int64_t step = context->script->clock.step;
    if (step % fix->every) return QN_OK;
    int64_t misplaced, buried;
    QN_TRY(sp_count_misplaced(context->particles, &misplaced));
    QN_TRY(sp_count_buried(context->particles, fix->thoroughly, &buried));
    fix->source.scalar += (double)(misplaced + buried);
    if (misplaced + buried == 0) return QN_OK;
#define FINDING                                                                                    \
    "on step %" PRId64 ", %" PRId64 " particles are in the wrong cell and %" PRId64 " in a body"
    if (fix->response == FAILS) return qn_fail(QN_CHECK_FAILED, FINDING, step, misplaced, buried);
    if (fix->response == WARNS) qn_warn(context->script->app, FINDING, step, misplaced, buried);
    return QN_OK;
}

const qn_style sp_fix_grid_check = {
    .bytes = sizeof(grid_check),
    .define = define,
    .at = {[SP_STAGE_SETUP] = setup, [SP_STAGE_END_OF_STEP] = end_of_step}};
