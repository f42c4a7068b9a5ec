/* The deck's wall models: reading them, and keeping the device's copies up to date. */
#include <string.h>

#include "geometry/boundary.h"

/* Sharper lobes would take thousands of draws each. */
static const double most_power = 1e4;

static void take_temp(qn_script *script, qn_args *args, sp_named_wall *model) {
    const char *word = qn_arg_peek(args, 0);
    if (strncmp(word, "s_", 2) == 0) {
        qn_args_fail(args, "a temperature for each element (%s) is not supported", word);
    } else if (strncmp(word, "v_", 2) != 0) {
        model->wall.temp = qn_arg_positive(args, "wall temperature");
    } else if (qn_reference_parse(qn_arg_word(args, "variable"), &model->temp) != QN_OK ||
               !qn_deck_has_variable(script->app->deck, model->temp.name)) {
        qn_args_fail(args, "the wall's temperature %s is no variable that is defined", word);
    }
}

static void take_reals(qn_args *args, const char *what, int count, double *values) {
    for (int n = 0; n < count; n++) values[n] = qn_arg_real(args, what);
}

static void take_lobe(qn_args *args, sp_wall_model *wall) {
    wall->soft_sphere = qn_arg_choice(args, "impulsive model", "softsphere|tempvar") == 0;
    if (wall->soft_sphere) {
        wall->speed_law[0] = qn_arg_real_in(args, "share of energy lost", 0, 1);
        wall->speed_law[1] = qn_arg_positive(args, "mass of a wall's atom");
    } else {
        take_reals(args, "term of the speed", 2, wall->speed_law);
    }
    wall->speed_spread = qn_arg_real_in(args, "spread of the speeds", 1e-6, 1e9);
    wall->peak = qn_direction_of_turns(qn_arg_real_in(args, "peak angle", 0, 90) / 360);
    wall->polar_power = qn_arg_real_in(args, "polar power", 0, most_power);
    wall->azimuth_power = qn_arg_real_in(args, "azimuthal power", 0, most_power);
}

/* Three numbers, for translation, rotation and vibration. */
static void take_modes(qn_args *args, const char *what, double most, double values[SP_MODES]) {
    for (int mode = SP_MODE_TANGENTIAL; mode < SP_MODES; mode++)
        values[mode] = qn_arg_real_in(args, what, 0, most);
    values[SP_MODE_NORMAL] = values[SP_MODE_TANGENTIAL];
}

static void take_keywords(qn_script *script, qn_args *args, sp_named_wall *model) {
    sp_wall_model *wall = &model->wall;
    const bool moves = wall->style == SP_WALL_DIFFUSE || wall->style == SP_WALL_CLL;
    const bool desorbs = wall->style == SP_WALL_DESORBING;
    double barrier = 0;
    while (qn_args_left(args)) {
        if (wall->style == SP_WALL_SPECULAR && qn_arg_is(args, "noslip")) {
            wall->no_slip = true;
        } else if (moves && qn_arg_is(args, "translate")) {
            take_reals(args, "wall velocity", 3, wall->velocity);
        } else if (moves && qn_arg_is(args, "rotate")) {
            take_reals(args, "point on the axis", 3, wall->pivot);
            take_reals(args, "angular velocity", 3, wall->spin);
        } else if (desorbs && qn_arg_is(args, "barrier")) {
            barrier = qn_arg_nonnegative(args, "barrier");
        } else if (desorbs && qn_arg_is(args, "bond")) {
            take_modes(args, "bond energy", 1e30, wall->extra_temp);
        } else if (desorbs && (qn_arg_is(args, "initenergy") || qn_arg_is(args, "init_energy"))) {
            take_modes(args, "share of the energy", 1, wall->kept);
        } else if (qn_arg_is(args, "temp/freq")) {
            model->temp_every = qn_arg_steps(script, args, "temp/freq", 1);
        } else if (qn_find_choice(qn_arg_peek(args, 0), "partial|step|double|intenergy") >= 0) {
            qn_args_fail(args, "surf_collide's keyword %s is not supported", qn_arg_peek(args, 0));
        } else {
            qn_arg_unknown(args, "surf_collide keyword");
        }
    }
    wall->extra_temp[SP_MODE_NORMAL] += barrier;
}

qn_status sp_walls_define(sp_box_walls *walls, qn_script *script, qn_args *args) {
    sp_named_wall model = {.number = walls->count, .temp_every = 1};
    sp_wall_model *wall = &model.wall;
    qn_arg_new_id(args, "surf_collide ID", true, model.id.name);
    const sp_wall_style style = wall->style =
        (sp_wall_style)qn_arg_style(args, "surf_collide style", SP_WALL_STYLE_NAMES);
    if (style == SP_WALL_DIFFUSE || (style >= SP_WALL_CLL && style <= SP_WALL_IMPULSIVE))
        take_temp(script, args, &model);
    for (int n = 0; n < (style == SP_WALL_CLL ? SP_MODES : style == SP_WALL_DIFFUSE); n++)
        wall->accommodation[n] = qn_arg_real_in(args, "accommodation", 0, 1);
    if (style == SP_WALL_IMPULSIVE) take_lobe(args, wall);
    take_keywords(script, args, &model);
    QN_TRY(qn_args_end(args));
    QN_TRY(qn_named_add(&walls->models, "surf_collide", &model, sizeof model, NULL));
    walls->count++;
    return QN_OK;
}

qn_status sp_walls_update(sp_box_walls *walls, qn_script *script, bool all) {
    qn_exec *exec = script->app->exec;
    if (walls->device.extent[0] != walls->count) {
        qn_view_free(exec, &walls->device);
        QN_TRY(qn_view_create(exec, &walls->device, "wall models", QN_DEVICE, walls->count));
    }
    QN_EACH(sp_named_wall, model, walls->models) {
        double *temp = &model->wall.temp;
        const bool due = model->temp.kind && (all || script->clock.step % model->temp_every == 0);
        if (due) QN_TRY(qn_reference_value(script, &model->temp, temp));
        if (due && !(*temp > 0 && isfinite(*temp)))
            return qn_fail(QN_BAD_INPUT, "%s gives wall model %s the temperature %g",
                           model->temp.text, model->id.name, *temp);
        if (due || all)
            QN_TRY(qn_copy_bytes(exec, walls->device.data + model->number, QN_DEVICE, &model->wall,
                                 QN_HOST, sizeof model->wall));
    }
    return QN_OK;
}

void sp_wall_extremes(const sp_wall_model *wall, const qn_script_box *box, double *temp,
                      double *speed) {
    double arm[3];
    for (int axis = 0; axis < 3; axis++)
        arm[axis] =
            fmax(fabs(box->lo[axis] - wall->pivot[axis]), fabs(box->hi[axis] - wall->pivot[axis]));
    *temp = *speed = 0;
    if (wall->style == SP_WALL_DIFFUSE && wall->accommodation[0] == 0) return;
    for (int mode = 0; mode < SP_MODES; mode++)
        *temp = fmax(*temp, wall->temp + wall->extra_temp[mode]);
    *speed =
        sp_length(wall->velocity) + sp_length(wall->spin) * sp_length(arm) + wall->speed_spread;
    if (wall->style == SP_WALL_IMPULSIVE && !wall->soft_sphere)
        *speed += fmax(wall->speed_law[0] * wall->temp + wall->speed_law[1], 0);
}

void sp_walls_destroy(qn_exec *exec, sp_box_walls *walls) {
    qn_named_clear(&walls->models);
    qn_view_free(exec, &walls->device);
}
