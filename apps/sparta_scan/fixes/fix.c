#include "fixes/fix.h"

#include <stdio.h>
#include <stdlib.h>

#include "output/restart_averages.h"

static void free_fix(simulation *sim, fix *item) {
    if (item->style->destroy) item->style->destroy(item);
    qn_view_free(sim->exec, &item->values);
    qn_view_free(sim->exec, &item->sums);
    free(item);
    sim->version++;
}

/* The link that leads to the fix of this name, or the one at the list's end. */
static named **link_to(simulation *sim, const char *name) {
    named **link = &sim->fixes;
    while (*link && strcmp((*link)->name, name) != 0) link = &(*link)->next;
    return link;
}

static void remove_fix(simulation *sim, named **link) {
    fix *item = (fix *)*link;
    if (!item) return;
    *link = item->id.next;
    free_fix(sim, item);
}

qn_status fix_command(void *state, qn_args *args) {
    static const fix_style *const styles[] = {&EMIT_FACE, &AVE_GRID, &TEMP_RESCALE, &BALANCE,
                                              &HALT};
    simulation *sim = state;
    char name[NAME_SIZE];
    named_arg(args, "fix ID", name);
    const fix_style *style = styles[qn_arg_style(args, "fix style", FIX_STYLES)];
    QN_TRY(qn_args_status(args));
    if (style != &HALT) QN_TRY(require_grid(sim, args));
    const fix *earlier = named_find(sim->fixes, name);
    if (earlier && earlier->style != style) {
        return qn_args_fail(args, "fix %s has another style; choose another ID, or unfix it first",
                            name);
    }

    fix *item;
    QN_TRY(allocate("a fix", 1, style->bytes, (void **)&item));
    item->style = style;
    snprintf(item->id.name, NAME_SIZE, "%s", name);
    qn_status status = style->define(sim, item, args);
    if (status == QN_OK) status = qn_args_end(args);
    if (status != QN_OK) {
        free_fix(sim, item);
        return status;
    }
    named **link = link_to(sim, name);
    remove_fix(sim, link);
    item->id.next = *link;
    *link = &item->id;
    return QN_OK;
}

qn_status unfix_command(void *state, qn_args *args) {
    simulation *sim = state;
    const fix *item = named_arg_existing(sim->fixes, args, "fix");
    if (item) remove_fix(sim, link_to(sim, item->id.name));
    return qn_args_end(args);
}

void fixes_destroy(simulation *sim) {
    while (sim->fixes) remove_fix(sim, &sim->fixes);
    restart_drop_averages(sim, false);
}

bool fix_has_averages(simulation *sim, const fix *item) {
    if (item->averages == AVERAGES_FORMED) return true;
    qn_warn(sim->app, "f_%s is left out of the results: the fix has no complete window of samples",
            item->id.name);
    return false;
}

qn_status fixes_begin_run(simulation *sim) {
    if (sim->run.last > sim->step) restart_drop_averages(sim, true);
    EACH_NAMED(fix, item, sim->fixes) {
        if (item->style->begin_run) QN_TRY(item->style->begin_run(sim, item));
    }
    return QN_OK;
}

qn_status fixes_emit(simulation *sim) {
    EACH_NAMED(fix, item, sim->fixes) {
        if (item->style->emit) QN_TRY(item->style->emit(sim, item));
    }
    return QN_OK;
}

qn_status fixes_end_step(simulation *sim) {
    EACH_NAMED(fix, item, sim->fixes) {
        if (item->style->end_step) QN_TRY(item->style->end_step(sim, item));
    }
    return QN_OK;
}
