#include "fixes/saved_averages.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { STORED_SAMPLES, STORED_IN_WINDOW, STORED_SAMPLED_AGE, STORED_STATE, STORED_COUNTS };

typedef struct {
    char group[32], definition[48], sums[48], values[48];
} stored_paths;

static stored_paths paths_of(int index) {
    stored_paths paths;
    snprintf(paths.group, sizeof paths.group, "/averages/%d", index);
    snprintf(paths.definition, sizeof paths.definition, "%s/definition", paths.group);
    snprintf(paths.sums, sizeof paths.sums, "%s/sums", paths.group);
    snprintf(paths.values, sizeof paths.values, "%s/values", paths.group);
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

qn_status sp_fit_time_sums(sp_grid_domain *domain, sp_time_sums *item, int sums, int values) {
    QN_TRY(sp_field_fit(domain, &item->sums, name_of(item, "sums").text, sums, QN_MIGRATES));
    return sp_field_fit(domain, &item->source.values, name_of(item, "values").text, values,
                        QN_MIGRATES);
}

static qn_status write_one(qn_context *context, qn_file *file, int index,
                           const sp_time_sums *item) {
    const stored_paths paths = paths_of(index);
    const int64_t counts[STORED_COUNTS] = {item->samples, item->samples_in_window,
                                           item->sampled_age, item->source.averages};
    qn_file_set_text(file, paths.group, "id", item->source.id.name);
    qn_file_set(file, paths.group, "counts", QN_I64, QN_DIMS(STORED_COUNTS), counts);
    qn_file_write_text(file, paths.definition, item->definition);
    QN_TRY(sp_field_write(context->domain, file, paths.sums, item->sums));
    return sp_field_write(context->domain, file, paths.values, item->source.values);
}

/* The sums belong to the steps as they were numbered when they were saved. */
static bool clock_was_reset(const qn_context *context) {
    return context->script->clock.step != context->saved_averages.step;
}

qn_status sp_restart_write_averages(qn_context *context, qn_file *file) {
    int index = 0;
    QN_EACH(qn_source, item, context->script->fixes) {
        if (item->style == &sp_fix_ave_grid)
            QN_TRY(write_one(context, file, index++, (sp_time_sums *)item));
    }
    if (clock_was_reset(context)) return QN_OK;
    QN_EACH(sp_time_sums, item, context->saved_averages.list) {
        QN_TRY(write_one(context, file, index++, item));
    }
    return QN_OK;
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
    QN_TRY(sp_field_read(context->domain, file, paths->sums, name_of(item, "sums").text, -INFINITY,
                         INFINITY, &item->sums));
    return sp_field_read(context->domain, file, paths->values, name_of(item, "values").text,
                         -INFINITY, INFINITY, &item->source.values);
}

qn_status sp_restart_read_averages(qn_context *context, const qn_file *file) {
    context->saved_averages.step = context->script->clock.step;
    context->saved_averages.just_read = true;
    for (int index = 0;; index++) {
        const stored_paths paths = paths_of(index);
        if (!qn_file_has(file, paths.group)) return QN_OK;
        QN_TRY(read_one(context, file, &paths));
    }
}

static void remove_saved(qn_context *context, sp_time_sums *item) {
    qn_columns_remove(&context->domain->set, &item->sums);
    qn_columns_remove(&context->domain->set, &item->source.values);
    free(item->definition);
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
                      saved->sums.extent[1] == sums && saved->source.values.extent[1] == values;
    if (!same || clock_was_reset(context)) {
        qn_warn(context->script->app, "fix %s starts afresh: %s", name,
                same ? "reset_timestep has renumbered the steps of its saved sums"
                     : "its intervals or inputs are not those of the sums in the restart file");
        remove_saved(context, saved);
        return false;
    }
    qn_print(context->script->app, "Fix %s continues from %" PRId64 " saved samples\n", name,
             saved->samples);
    fresh->samples = saved->samples;
    fresh->samples_in_window = saved->samples_in_window;
    fresh->sampled_age = saved->sampled_age;
    fresh->source.averages = saved->source.averages;
    qn_columns_release(&context->domain->set, &saved->sums);
    qn_columns_release(&context->domain->set, &saved->source.values);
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
