/* The life of fixes and computes. */
#include <stdio.h>
#include <stdlib.h>

#include "parts.h"

static void replace(qn_named **link, qn_source *other);

static void free_source(qn_source *source) {
    qn_script *script = source->script;
    for (qn_named **link = &script->computes; *link;) {
        if (((qn_source *)*link)->owner == source)
            replace(link, NULL);
        else
            link = &(*link)->next;
    }
    if (source->style->destroy) source->style->destroy(script->context, source);
    if (source->scope) qn_columns_remove(source->scope->set, &source->values);
    free(source->inputs.of);
    free(source->vector);
    free(source);
    script->clock.version++;
}

static qn_status define(qn_source *source, qn_args *args) {
    if (source->style->define) QN_TRY(source->style->define(source->script->context, source, args));
    if (args) QN_TRY(qn_args_end(args));
    return qn_calloc("values", (int64_t)source->columns * QN_MAX(source->rows, 1), sizeof(double),
                     &source->vector);
}

/* Takes the source that a link leads to, if any, off its list, and puts another in its place. */
static void replace(qn_named **link, qn_source *other) {
    qn_source *old = (qn_source *)*link;
    qn_named *rest = old ? old->id.next : NULL;
    if (other) other->id.next = rest;
    *link = other ? &other->id : rest;
    if (old) free_source(old);
}

static qn_named **link_to(qn_named **list, const void *source) {
    while (*list != source) list = &(*list)->next;
    return list;
}

qn_status qn_source_create(qn_script *script, qn_named **list, const char *name, int group,
                           const qn_style *style, qn_args *args) {
    const qn_source *earlier = qn_named_find(*list, name);
    if (earlier && list == &script->computes)
        return qn_fail(QN_BAD_INPUT, "compute '%s' is already defined; choose another ID", name);
    if (earlier && earlier->style != style)
        return qn_fail(QN_BAD_INPUT,
                       "fix %s has another style; choose another ID, or unfix it first", name);
    qn_source *source;
    QN_TRY(qn_calloc(name, 1, QN_MAX(style->bytes, sizeof *source), &source));
    *source = (qn_source){.style = style, .script = script, .group = group};
    snprintf(source->id.name, sizeof source->id.name, "%s", name);
    const qn_status status = define(source, args);
    if (status == QN_OK) qn_kept_numbers_give_back(source);
    if (status == QN_OK)
        replace(link_to(list, earlier), source);
    else
        free_source(source);
    return status;
}

static qn_status create(qn_script *script, qn_args *args, bool fix) {
    const bool lammps = qn_speaks_lammps(script);
    const qn_styles *styles = fix ? &script->dialect->fixes : &script->dialect->computes;
    char name[QN_NAME_LIMIT];
    if (lammps) QN_TRY(qn_require_box(script, args));
    qn_arg_new_id(args, fix ? "fix ID" : "compute ID", !lammps || !fix, name);
    const int group = lammps ? qn_arg_group(script, args) : 0;
    if (lammps) qn_notice_suffix(script->app, qn_arg_peek(args, 0));
    const int style = qn_arg_style(args, fix ? "fix style" : "compute style", styles->names);
    QN_TRY(qn_args_status(args));
    return qn_source_create(script, fix ? &script->fixes : &script->computes, name, group,
                            styles->of[style], args);
}

qn_status qn_fix_command(void *state, qn_args *args) {
    return create(state, args, true);
}

qn_status qn_compute_command(void *state, qn_args *args) {
    return create(state, args, false);
}

static qn_status remove_named(qn_named **list, qn_args *args, const char *what) {
    const qn_source *source = qn_arg_named(args, what, *list);
    QN_TRY(qn_args_end(args));
    replace(link_to(list, source), NULL);
    return QN_OK;
}

qn_status qn_unfix_command(void *state, qn_args *args) {
    return remove_named(&((qn_script *)state)->fixes, args, "fix");
}

qn_status qn_uncompute_command(void *state, qn_args *args) {
    return remove_named(&((qn_script *)state)->computes, args, "compute");
}

void qn_sources_clear(qn_script *script) {
    while (script->fixes) replace(&script->fixes, NULL);
    while (script->computes) replace(&script->computes, NULL);
}

qn_status qn_run_stage(qn_named *sources, int stage) {
    QN_EACH(qn_source, source, sources) {
        qn_hook *hook = source->style->at[stage];
        if (hook) QN_TRY(hook(source->script->context, source));
    }
    return QN_OK;
}

qn_status qn_compute_update(qn_source *compute) {
    const qn_clock *clock = &compute->script->clock;
    /* Between LAMMPS's runs, any command may have changed what a compute sees. */
    const bool kept = compute->script->run.active || !qn_speaks_lammps(compute->script);
    if ((kept && compute->version == clock->version) || !compute->style->update) return QN_OK;
    if (compute->busy)
        return qn_fail(QN_BAD_INPUT, "compute %s depends on itself", compute->id.name);
    if (compute->scope && !compute->values.data)
        QN_TRY(qn_columns_add(compute->scope->set, QN_FIELD(&compute->values), "compute values",
                              compute->columns, 0));
    compute->busy = true;
    compute->averages = QN_AVERAGES_FORMED;
    const qn_status status = compute->style->update(compute->script->context, compute);
    compute->busy = false;
    if (status == QN_OK) compute->version = clock->version;
    return status;
}
