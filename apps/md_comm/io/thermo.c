/* Thermo output in LAMMPS's two layouts, and in miniMD's. */
#include <inttypes.h>
#include <string.h>

#include "computes/styles.h"
#include "computes/tallied.h"
#include "fixes/styles.h"
#include "io/io.h"

/* miniMD prints energies in metal units scaled by this. */
static const double minimd_energy_scale = 2 * 524287.985533;

static qn_status find_pressure(const md_state *md, md_tallied_compute **pressure) {
    *pressure = qn_named_find(md->script.computes, md->thermo.pressure);
    if (*pressure && (*pressure)->source.style == &md_compute_pressure) return QN_OK;
    (void)qn_fail(QN_BAD_INPUT, "there is no compute pressure with the ID %s", md->thermo.pressure);
    return QN_BAD_INPUT;
}

/* As in LAMMPS, the pressure keeps this temperature even after another thermo_style. */
static qn_status share_temperature(md_state *md) {
    md_tallied_compute *pressure;
    QN_TRY(find_pressure(md, &pressure));
    memcpy(pressure->temperature, md->thermo.temperature, sizeof pressure->temperature);
    return QN_OK;
}

static qn_status define_usual_computes(md_state *md) {
    qn_script *script = &md->script;
    QN_TRY(qn_source_create(script, &script->computes, MD_THERMO_TEMP, 0, &md_compute_temp, NULL));
    QN_TRY(qn_source_create(script, &script->computes, MD_THERMO_PRESS, 0, &md_compute_pressure,
                            NULL));
    QN_TRY(qn_source_create(script, &script->computes, MD_THERMO_PE, 0, &md_compute_pe, NULL));
    return share_temperature(md);
}

qn_status md_set_thermo_style(md_state *md, md_thermo_layout layout) {
    static const char *const columns[] = {
        [MD_LAYOUT_ONE] = "step temp epair emol etotal press",
        [MD_LAYOUT_MULTI] = "etotal ke temp pe ebond eangle edihed eimp evdwl ecoul elong press",
        [MD_LAYOUT_MINIMD] = "step temp pe press cpu"};
    md->thermo =
        (md_thermo){.layout = layout, .temperature = MD_THERMO_TEMP, .pressure = MD_THERMO_PRESS};
    if (!md->script.computes) QN_TRY(define_usual_computes(md));
    md->ghosts.lost_rule = MD_LOST_ERROR;
    memset(&md->script.thermo.formats, 0, sizeof md->script.thermo.formats);
    QN_TRY(qn_thermo_set_columns(&md->script, columns[layout]));
    if (layout != MD_LAYOUT_MINIMD) md->thermo.usual_columns = md->script.thermo.columns.count;
    return QN_OK;
}

/* LAMMPS's own styles show the volume if the box or its division can change. */
static qn_status choose_volume_column(md_state *md) {
    if (md->thermo.usual_columns == 0) return QN_OK;
    bool changes = md_box_shrinks(&md->sys);
    QN_EACH(const qn_source, fix, md->script.fixes) changes |= fix->style == &md_fix_balance;
    md->script.thermo.columns.count = md->thermo.usual_columns;
    return changes ? qn_references_add(&md->script.thermo.columns, "vol") : QN_OK;
}

/* Log parsers find a table by the last of these lines. */
static void print_setup(md_state *md) {
    qn_app *app = md->script.app;
    const md_list_rules *rules = &md->lists.rules;
    const double range = md->pair.field.cutoff + rules->skin;
    qn_print(app,
             "Neighbor list info ...\n  update: every = %" PRId64 " steps, delay = %" PRId64
             " steps, check = %s\n  master list distance cutoff = %.8g\n"
             "  ghost atom cutoff = %.8g\n",
             rules->every, rules->delay, rules->check ? "yes" : "no", range, range);
    qn_print(app,
             "Setting up Verlet run ...\n  Unit style    : %s\n  Current step  : %" PRId64
             "\n  Time step     : %.15g\n",
             md->sys.units.name, md->script.clock.step, md->script.clock.dt);
    const qn_spread size =
        qn_memory_spread(app, (double)qn_memory_used(app->exec, QN_DEVICE).in_use);
    qn_print(app, "Per MPI rank memory allocation (min/avg/max) = %.4g | %.4g | %.4g Mbytes\n",
             size.least, size.mean, size.most);
}

qn_status md_begin_thermo(md_state *md) {
    static const qn_column minimd_columns[] = {
        {"Timestep", "%d"}, {"T", "%e"}, {"U", "%e"}, {"P", "%e"}, {"Time", "%6.3f"}};
    qn_script *script = &md->script;
    if (md->thermo.tolerates_lost_bonds && md->sys.bonds.count > 0)
        return qn_fail(
            QN_BAD_INPUT,
            "a bond that has lost an atom is always an error; remove `thermo_modify lost/bond`");
    QN_TRY(choose_volume_column(md));
    script->thermo.next = script->clock.step;
    if (md->thermo.layout == MD_LAYOUT_MINIMD) {
        qn_print(script->app, "# Timestep T U P Time\n");
        return qn_table_open(script->app, "thermo", QN_TABLE_SILENT, minimd_columns,
                             QN_COUNT_OF(minimd_columns), &script->thermo.table);
    }
    print_setup(md);
    return md->thermo.layout == MD_LAYOUT_MULTI
               ? qn_thermo_open(script, QN_TABLE_SILENT, "%14d", "%14.4f")
               : qn_thermo_open(script, QN_TABLE_CENTRED, "%10d", "% -14.8g");
}

static qn_status print_lines(const qn_script *script) {
    const qn_thermo *thermo = &script->thermo;
    qn_print(script->app, "------------ Step %14" PRId64 " ----- CPU = %12.7g (sec) -------------",
             script->clock.step, thermo->row_seconds);
    for (int n = 0; n < thermo->columns.count; n++) {
        char cell[QN_CELL_LIMIT];
        QN_TRY(qn_format_number(cell, sizeof cell, thermo->shown[n].format, thermo->row[n]));
        qn_print(script->app, "%s%-8s = %s ", n % 3 == 0 ? "\n" : "", thermo->shown[n].heading,
                 cell);
    }
    qn_print(script->app, "\n");
    return QN_OK;
}

qn_status md_print_thermo(md_state *md) {
    qn_thermo *thermo = &md->script.thermo;
    double *row = thermo->row;
    QN_TRY(qn_thermo_evaluate(&md->script));
    for (int n = 0; n < thermo->columns.count; n++) {
        const qn_reference *column = &thermo->columns.of[n];
        const qn_source *source = qn_reference_source(&md->script, column);
        if (source && source->extensive && (column->index > 0 || !source->intensive_scalar))
            row[n] /= md_thermo_norm(md);
    }
    if (md->thermo.layout == MD_LAYOUT_MULTI) QN_TRY(print_lines(&md->script));
    if (md->thermo.layout == MD_LAYOUT_MINIMD) {
        if (md->sys.units.style == MD_UNITS_METAL) row[2] *= minimd_energy_scale;
        qn_print(md->script.app, "%.0f %e %e %e %6.3f\n", row[0], row[1], row[2], row[3], row[4]);
    }
    return qn_table_row(thermo->table, row, NULL);
}

qn_status md_thermo_style_command(void *state, qn_args *args) {
    md_state *md = state;
    enum { ONE, MULTI, CUSTOM };
    const int style = qn_arg_choice(args, "thermo style", "one|multi|custom");
    QN_TRY(qn_args_status(args));
    if (md->thermo.modified)
        qn_warn(md->script.app,
                "New thermo_style command, previous thermo_modify settings will be lost");
    QN_TRY(md_set_thermo_style(md, style == MULTI ? MD_LAYOUT_MULTI : MD_LAYOUT_ONE));
    if (style != CUSTOM) return QN_OK;
    md->thermo.usual_columns = 0;
    return qn_thermo_take_columns(&md->script, args);
}

static qn_status take_temperature(md_state *md, qn_args *args) {
    md_temperature_compute *temperature;
    qn_arg_copy(args, "compute ID", md->thermo.temperature, sizeof md->thermo.temperature);
    QN_TRY(qn_args_status(args));
    QN_TRY(md_find_temperature(&md->context, md->thermo.temperature, &temperature));
    if (temperature->source.group != 0)
        qn_warn(md->script.app, "the pressure now has the motion of only group %s",
                md->script.groups.name[temperature->source.group]);
    return share_temperature(md);
}

static qn_status take_pressure(md_state *md, qn_args *args) {
    md_tallied_compute *pressure;
    qn_arg_copy(args, "compute ID", md->thermo.pressure, sizeof md->thermo.pressure);
    QN_TRY(qn_args_status(args));
    return find_pressure(md, &pressure);
}

qn_status md_thermo_modify_command(void *state, qn_args *args) {
    md_state *md = state;
    md->thermo.modified = true;
    do {
        if (qn_arg_is(args, "lost"))
            md->ghosts.lost_rule = qn_arg_choice(args, "rule for lost atoms", "error|warn|ignore");
        else if (qn_arg_is(args, "lost/bond"))
            md->thermo.tolerates_lost_bonds =
                qn_arg_choice(args, "rule for lost bonds", "error|warn|ignore") != 0;
        else if (qn_arg_is(args, "temp"))
            QN_TRY(take_temperature(md, args));
        else if (qn_arg_is(args, "press"))
            QN_TRY(take_pressure(md, args));
        else if (qn_arg_is(args, "norm"))
            md->thermo.norm = qn_arg_yes_no(args, "norm") ? MD_NORM_YES : MD_NORM_NO;
        else if (qn_arg_is(args, "line"))
            md->thermo.layout = qn_arg_choice(args, "line style", "one|multi");
        else
            QN_TRY(qn_thermo_take_keyword(&md->script, args));
    } while (qn_args_left(args));
    return qn_args_end(args);
}
