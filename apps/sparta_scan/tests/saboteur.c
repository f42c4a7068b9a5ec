/* sparta_scan with two more commands, which spoil its results so that its checks can be seen to
 * fail. They touch device memory, and so need a host back end. */
#include "commands/commands.h"
#include "run/scan_trial.h"

enum { LOSE, MISPLACE, HEAT, KICK, POISON, BURY, HIDE, SHRINK };

typedef struct {
    qn_source source;
    int harm;
} saboteur;

static qn_status define(QN_UNUSED qn_context *context, void *self, qn_args *args) {
    ((saboteur *)self)->harm =
        qn_arg_choice(args, "harm", "lose|misplace|heat|kick|poison|bury|hide|shrink");
    return QN_OK;
}

/* Puts a particle in the middle of the box, where the tests have a body. To hide it there is to say
 * that its cell is all gas. */
static void bury(sp_particle_store *p, bool hides) {
    const sp_cell_grid *grid = &p->domain->grid;
    const sp_bounds box = sp_grid_box(grid);
    double x[3];
    sp_bounds_centre(&box, grid->dimension, x);
    for (int axis = 0; axis < (grid->dimension == 2 ? 2 : 3); axis++)
        qn_at(p->arrays.x[axis], 0) = x[axis];
    if (hides) qn_at(grid->tables.info, sp_grid_nearest_cell(grid, x)).kind = SP_CELL_GAS;
    sp_particles_rearranged(p);
}

static qn_status do_harm(qn_context *context, void *self) {
    sp_particle_store *p = context->particles;
    if (p->clock->step != context->script->run.last || p->app->rank != p->app->ranks - 1)
        return QN_OK;
    switch (((saboteur *)self)->harm) {
    case LOSE: p->set.count--; break;
    case MISPLACE: qn_at(p->arrays.x[0], 0) = 2 * context->script->box.hi[0]; break;
    case HEAT: qn_at(p->arrays.v[0], 0) *= 1 + 1e-6; break;
    case KICK: qn_at(p->arrays.v[0], 0) *= -1; break;
    case BURY: bury(p, false); break;
    case HIDE: bury(p, true); break;
    case SHRINK: qn_at(p->domain->host.tables.volume, 0) *= 1 - 1e-6; break;
    default: qn_at(p->arrays.v[0], 0) = NAN;
    }
    return QN_OK;
}

static qn_status sabotage_command(void *state, qn_args *args) {
    static const qn_style style = {
        .bytes = sizeof(saboteur), .define = define, .at[SP_STAGE_END_OF_STEP] = do_harm};
    qn_script *script = state;
    return qn_source_create(script, &script->fixes, "harm", 0, &style, args);
}

/* Checks the results of a trial of three items, with one of them wrong or none. */
static qn_status check_trial_command(void *state, qn_args *args) {
    enum { NONE, SCAN, COMPACTION, SORT };
    qn_app *app = ((qn_script *)state)->app;
    const int wrong = qn_arg_choice(args, "result", "none|scan|compaction|sort");
    int32_t counts[] = {2, 0, 5}, kept[] = {0, wrong == COMPACTION ? 1 : 2};
    int32_t cell[] = {1, 0, 1}, cell_offsets[] = {0, 1, 3}, order[] = {1, 2, 0};
    int64_t offsets[] = {0, 2, 2, wrong == SCAN ? 8 : 7}, id[] = {9, 8, wrong == SORT ? 10 : 7};
    uint8_t flags[] = {1, 0, 1};
    sp_scan_trial data = {.items = 3, .cells = 2, .kept_count = 2};
#define WRAP(name)                                                                                 \
    QN_TRY(qn_view_wrap(app->exec, &data.name, #name, QN_DEVICE, name, QN_COUNT_OF(name)))
    WRAP(counts);
    WRAP(offsets);
    WRAP(flags);
    WRAP(kept);
    WRAP(cell);
    WRAP(id);
    WRAP(cell_offsets);
    WRAP(order);
    QN_TRY(sp_check_trial(app, &data));
    return qn_report(app);
}

int main(int argc, char **argv) {
    qn_command commands[64] = {{"sabotage", "HARM", "spoil the last step", sabotage_command},
                               {"check_trial", "RESULT", "check a wrong one", check_trial_command}};
    qn_program program = sp_program();
    for (int n = 0; program.language.commands[n].name; n++) {
        commands[n + 2] = program.language.commands[n];
    }
    program.language.commands = commands;
    return qn_app_main(&program, argc, argv);
}
