#include "fixes/saved_averages.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { STORED_SAMPLES, STORED_IN_WINDOW, STORED_SAMPLED_AGE, STORED_STATE, STORED_COUNTS };

typedef struct {
    char group[32], definition[48], sums[48], values[48], globals[48];
} stored_paths;

static stored_paths paths_of(int index) {
    stored_paths paths;
    snprintf(paths.group, sizeof paths.group, "/averages/%d", index);
    snprintf(paths.definition, sizeof paths.definition, "%s/definition", paths.group);
    snprintf(paths.sums, sizeof paths.sums, "%s/sums", paths.group);
    snprintf(paths.values, sizeof paths.values, "%s/values", paths.group);
    snprintf(paths.globals, sizeof paths.globals, "%s/globals", paths.group);
    return paths;
}

typedef struct {
    char text[QN_FIELD_NAME_LIMIT];
} field_name;

static field_name name_of(const sp_time_sums *item, const char *what) {
    field_name name;
    snprintf(name.text, sizeof name.text, "%s of fix %s", what, item->source.id.name);
    return name;
}

qn_status sp_take_schedule(qn_script *script, qn_args *args, sp_time_sums *item) {
    qn_source *source = &item->source;
    item->every = qn_arg_int(args, "Nevery", 1, INT32_MAX);
    item->repeat = qn_arg_int(args, "Nrepeat", 1, INT32_MAX);
    source->frequency = qn_arg_steps(script, args, "Nfreq", 1);
    item->sampled_age = -1;
    if (source->frequency % item->every || item->repeat * item->every > source->frequency)
        return qn_args_fail(args,
                            "Nfreq must be a multiple of Nevery, and at least Nrepeat * Nevery");
    do QN_TRY(qn_references_take(script, args, &source->inputs));
    while (qn_args_left(args) && qn_is_reference(qn_arg_peek(args, 0)));
    return QN_OK;
}

int64_t sp_sample_due(const qn_clock *clock, sp_time_sums *item) {
    const int64_t frequency = item->source.frequency;
    const int64_t ahead = (frequency - clock->step % frequency) % frequency;
    const int64_t place = item->repeat - 1 - ahead / item->every;
    if (ahead % item->every || place < 0 || item->sampled_age == clock->age) return -1;
    if (place == 0) item->samples_in_window = 0;
    return place == item->samples_in_window ? place : -1;
}

void sp_count_sample(const qn_clock *clock, sp_time_sums *item) {
    item->samples++;
    item->samples_in_window++;
    item->sampled_age = clock->age;
}

bool sp_window_is_lost(const qn_clock *clock, const sp_time_sums *item) {
    return clock->step % item->source.frequency == 0 && item->sampled_age != clock->age;
}

static qn_status fit_field(const sp_time_sums *item, sp_cell_field *field, const char *what,
                           int columns) {
    qn_columns *set = item->source.scope->set;
    if (field->data && field->extent[1] == columns) return QN_OK;
    qn_columns_remove(set, field);
    return qn_columns_add(set, QN_FIELD(field), name_of(item, what).text, columns, QN_MIGRATES);
}

static int64_t layout_of(const qn_context *context, const sp_time_sums *item) {
    return item->source.scope == context->cells ? context->domain->shapes
                                                : context->domain->surface->version;
}

bool sp_items_have_changed(const qn_context *context, const sp_time_sums *item) {
    return item->source.scope && item->layout != layout_of(context, item);
}

qn_status sp_mark_unformed(qn_context *context, qn_source *fix, qn_averages state) {
    fix->averages = state;
    context->script->clock.version++;
    return qn_view_fill(context->particles->exec, fix->values, state == QN_AVERAGES_ZERO ? 0 : NAN);
}

qn_status sp_void_outdated_averages(qn_context *context, const qn_scope *scope) {
    QN_EACH(qn_source, fix, context->script->fixes) {
        if (fix->scope != scope || !fix->frequency ||
            !sp_items_have_changed(context, (sp_time_sums *)fix))
            continue;
        const bool is_new = fix->averages == QN_AVERAGES_ZERO;
        QN_TRY(sp_mark_unformed(context, fix, is_new ? QN_AVERAGES_ZERO : QN_AVERAGES_MISSING));
    }
    return QN_OK;
}

qn_status sp_fit_time_sums(const qn_context *context, sp_time_sums *item, int sums, int values) {
    item->layout = layout_of(context, item);
    QN_TRY(fit_field(item, &item->sums, "sums", sums));
    return fit_field(item, &item->source.values, "values", values);
}

void sp_free_time_sums(sp_time_sums *item) {
    if (item->source.scope) qn_columns_remove(item->source.scope->set, &item->sums);
    free(item->definition);
    free(item->globals);
}

static qn_status write_one(qn_context *context, qn_file *file, int index,
                           const sp_time_sums *item) {
    const stored_paths paths = paths_of(index);
    const int64_t counts[STORED_COUNTS] = {item->samples, item->samples_in_window,
                                           item->sampled_age, item->source.averages};
    qn_file_set_text(file, paths.group, "id", item->source.id.name);
    qn_file_set(file, paths.group, "counts", QN_I64, QN_DIMS(STORED_COUNTS), counts);
    qn_file_write_text(file, paths.definition, item->definition);
    if (!item->source.scope)
        return qn_file_write(file, paths.globals, QN_F64, QN_DIMS(item->global_count),
                             item->globals);
    if (item->source.scope == context->cells) {
        QN_TRY(sp_field_write(context->domain, file, paths.sums, item->sums, false));
        return sp_field_write(context->domain, file, paths.values, item->source.values, false);
    }
    const sp_surface *surface = context->domain->surface;
    qn_file_set_i64(file, paths.group, "of_elements", 1);
    QN_TRY(sp_surface_write_field(surface, file, paths.sums, item->sums, false));
    return sp_surface_write_field(surface, file, paths.values, item->source.values, false);
}

/* The sums belong to the steps as they were numbered, and to the cells as they were. */
static bool are_outdated(const qn_context *context) {
    return context->script->clock.step != context->saved_averages.step ||
           context->domain->shapes != context->saved_averages.shapes;
}

qn_status sp_restart_write_averages(qn_context *context, qn_file *file) {
    int index = 0;
    QN_EACH(qn_source, item, context->script->fixes) {
        if (item->frequency && !sp_items_have_changed(context, (sp_time_sums *)item))
            QN_TRY(write_one(context, file, index++, (sp_time_sums *)item));
    }
    if (are_outdated(context)) return QN_OK;
    QN_EACH(sp_time_sums, item, context->saved_averages.list) {
        QN_TRY(write_one(context, file, index++, item));
    }
    return QN_OK;
}

static qn_status read_globals(const qn_file *file, const char *path, sp_time_sums *item) {
    qn_dims dims;
    QN_TRY(qn_file_dims(file, path, &dims));
    if (dims.of[0] > SP_GLOBAL_SUM_LIMIT) return qn_fail_damaged(file, path);
    item->global_count = dims.of[0];
    QN_TRY(qn_calloc("saved averages", item->global_count, sizeof(double), &item->globals));
    return qn_file_read(file, path, QN_F64, QN_DIMS(item->global_count), item->globals);
}

static qn_status read_field(qn_context *context, const qn_file *file, const char *path,
                            sp_time_sums *item, sp_cell_field *field, const char *what) {
    if (item->source.scope == context->cells)
        return sp_field_read(context->domain, file, path, name_of(item, what).text, -INFINITY,
                             INFINITY, field);
    qn_dims dims;
    QN_TRY(qn_file_dims(file, path, &dims));
    if (dims.rank != 2 || dims.of[1] < 1 || dims.of[1] > QN_REFERENCE_LIMIT)
        return qn_fail_damaged(file, path);
    QN_TRY(fit_field(item, field, what, (int)dims.of[1]));
    return sp_surface_read_field(context->domain->surface, file, path, *field);
}

static qn_status read_one(qn_context *context, const qn_file *file, const stored_paths *paths) {
    int64_t counts[STORED_COUNTS];
    QN_TRY(qn_file_get(file, paths->group, "counts", QN_I64, QN_DIMS(STORED_COUNTS), counts));
    if (counts[STORED_IN_WINDOW] < 0 || counts[STORED_IN_WINDOW] > counts[STORED_SAMPLES] ||
        counts[STORED_SAMPLES] > context->script->clock.age + 1 ||
        counts[STORED_SAMPLED_AGE] > context->script->clock.age ||
        counts[STORED_STATE] < QN_AVERAGES_FORMED || counts[STORED_STATE] > QN_AVERAGES_MISSING) {
        return qn_fail_damaged(file, paths->group);
    }
    sp_time_sums *item, saved = {.source.averages = (qn_averages)counts[STORED_STATE],
                                 .samples = counts[STORED_SAMPLES],
                                 .samples_in_window = counts[STORED_IN_WINDOW],
                                 .sampled_age = counts[STORED_SAMPLED_AGE]};
    QN_TRY(qn_restart_get_name(file, paths->group, "id", saved.source.id.name, QN_NAME_LIMIT));
    QN_TRY(qn_named_add(&context->saved_averages.list, "saved fix", &saved, sizeof saved, &item));
    QN_TRY(qn_file_read_text(file, paths->definition, &item->definition));
    if (qn_file_has(file, paths->globals)) return read_globals(file, paths->globals, item);
    const bool of_elements = qn_file_has_attribute(file, paths->group, "of_elements");
    item->source.scope = of_elements ? context->elements : context->cells;
    QN_TRY(read_field(context, file, paths->sums, item, &item->sums, "sums"));
    return read_field(context, file, paths->values, item, &item->source.values, "values");
}

qn_status sp_restart_read_averages(qn_context *context, const qn_file *file) {
    context->saved_averages.step = context->script->clock.step;
    context->saved_averages.shapes = context->domain->shapes;
    context->saved_averages.just_read = true;
    for (int index = 0;; index++) {
        const stored_paths paths = paths_of(index);
        if (!qn_file_has(file, paths.group)) return QN_OK;
        QN_TRY(read_one(context, file, &paths));
    }
}

static void remove_saved(qn_context *context, sp_time_sums *item) {
    if (item->source.scope) qn_columns_remove(item->source.scope->set, &item->source.values);
    sp_free_time_sums(item);
    qn_named_remove(&context->saved_averages.list, item);
}

bool sp_restart_claim_averages(qn_context *context, sp_time_sums *fresh, int sums, int values) {
    const char *name = fresh->source.id.name;
    sp_time_sums *saved = qn_named_find(context->saved_averages.list, name);
    if (!saved) {
        if (context->resumes) {
            qn_warn(context->script->app,
                    "fix %s starts afresh: the restart file has no sums for it", name);
        }
        return false;
    }
    const bool same = strcmp(saved->definition, fresh->definition) == 0 &&
                      saved->source.scope == fresh->source.scope &&
                      saved->global_count == fresh->global_count && saved->sums.extent[1] == sums &&
                      saved->source.values.extent[1] == values;
    if (!same || are_outdated(context)) {
        qn_warn(context->script->app, "fix %s starts afresh: %s", name,
                !same ? "its intervals or inputs are not those of the sums in the restart file"
                : context->domain->shapes != context->saved_averages.shapes
                    ? "the grid or the surface has changed since its sums were saved"
                    : "reset_timestep has renumbered the steps of its saved sums");
        remove_saved(context, saved);
        return false;
    }
    qn_print(context->script->app, "Fix %s continues from %" PRId64 " saved samples\n", name,
             saved->samples);
    fresh->samples = saved->samples;
    fresh->samples_in_window = saved->samples_in_window;
    fresh->sampled_age = saved->sampled_age;
    fresh->source.averages = saved->source.averages;
    if (saved->source.scope) {
        qn_columns_release(saved->source.scope->set, &saved->sums);
        qn_columns_release(saved->source.scope->set, &saved->source.values);
    } else {
        memcpy(fresh->globals, saved->globals, (size_t)saved->global_count * sizeof(double));
    }
    remove_saved(context, saved);
    return true;
}

void sp_restart_drop_averages(qn_context *context, bool warns) {
    context->saved_averages.just_read = false;
    while (context->saved_averages.list) {
        if (warns) {
            qn_warn(context->script->app,
                    "the restart file's sums of fix %s are dropped, as the deck has not defined "
                    "that fix again",
                    context->saved_averages.list->name);
        }
        remove_saved(context, (sp_time_sums *)context->saved_averages.list);
    }
}
