#include "output/restart_averages.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "output/restart.h"
#include "output/snapshot.h"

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

static qn_status write_one(simulation *sim, qn_file *file, int index, const time_sums *item) {
    const stored_paths paths = paths_of(index);
    const int64_t counts[STORED_COUNTS] = {item->samples, item->samples_in_window,
                                           item->sampled_age, item->base.averages};
    qn_file_set_text(file, paths.group, "id", item->base.id.name);
    qn_file_set(file, paths.group, "counts", QN_I64, QN_DIMS(STORED_COUNTS), counts);
    qn_file_write_text(file, paths.definition, item->definition);
    QN_TRY(snapshot_write_field(sim, file, paths.sums, item->base.sums));
    return snapshot_write_field(sim, file, paths.values, item->base.values);
}

/* The sums belong to the steps as they were numbered when they were saved. */
static bool clock_was_reset(const simulation *sim) {
    return sim->step != sim->saved_averages.step;
}

qn_status restart_write_averages(simulation *sim, qn_file *file) {
    int index = 0;
    EACH_NAMED(fix, item, sim->fixes) {
        if (item->style == &AVE_GRID) QN_TRY(write_one(sim, file, index++, (time_sums *)item));
    }
    if (clock_was_reset(sim)) return QN_OK;
    EACH_NAMED(time_sums, item, sim->saved_averages.list) {
        QN_TRY(write_one(sim, file, index++, item));
    }
    return QN_OK;
}

static qn_status refuse(const qn_file *file, const char *what) {
    return qn_fail(QN_BAD_INPUT, "%s is damaged: impossible %s", qn_file_path(file), what);
}

static qn_status read_field(simulation *sim, const qn_file *file, const char *path,
                            cell_field *field) {
    qn_dims dims;
    QN_TRY(qn_file_dims(file, path, &dims));
    if (dims.rank != 4 || dims.of[3] < 1) return refuse(file, path);
    const double bytes = 8.0 * (double)dims.of[3] * (double)local_cells(sim);
    QN_TRY(qn_require_memory(sim->app, "storing the averages", bytes, bytes));
    return qn_comm_agree(
        sim->comm, restart_read_field(sim, file, path, dims.of[3], -INFINITY, INFINITY, field));
}

static qn_status add_named(simulation *sim, const qn_file *file, const char *group,
                           time_sums **item) {
    char *name;
    QN_TRY(qn_file_get_text(file, group, "id", &name));
    const qn_status status =
        named_add(&sim->saved_averages.list, "saved fix", name, sizeof **item, (void **)item);
    free(name);
    return status;
}

static qn_status read_one(simulation *sim, const qn_file *file, const stored_paths *paths) {
    int64_t counts[STORED_COUNTS];
    QN_TRY(qn_file_get(file, paths->group, "counts", QN_I64, QN_DIMS(STORED_COUNTS), counts));
    if (counts[STORED_IN_WINDOW] < 0 || counts[STORED_IN_WINDOW] > counts[STORED_SAMPLES] ||
        counts[STORED_SAMPLES] > sim->age + 1 || counts[STORED_SAMPLED_AGE] > sim->age ||
        counts[STORED_STATE] < AVERAGES_FORMED || counts[STORED_STATE] > AVERAGES_MISSING) {
        return refuse(file, paths->group);
    }
    time_sums *item;
    QN_TRY(add_named(sim, file, paths->group, &item));
    item->samples = counts[STORED_SAMPLES];
    item->samples_in_window = counts[STORED_IN_WINDOW];
    item->sampled_age = counts[STORED_SAMPLED_AGE];
    item->base.averages = (averages_state)counts[STORED_STATE];
    QN_TRY(qn_file_read_text(file, paths->definition, &item->definition));
    QN_TRY(read_field(sim, file, paths->sums, &item->base.sums));
    return read_field(sim, file, paths->values, &item->base.values);
}

qn_status restart_read_averages(simulation *sim, const qn_file *file) {
    sim->saved_averages.step = sim->step;
    sim->saved_averages.just_read = true;
    for (int index = 0;; index++) {
        const stored_paths paths = paths_of(index);
        if (!qn_file_has(file, paths.group)) return QN_OK;
        QN_TRY(read_one(sim, file, &paths));
    }
}

static void remove_saved(simulation *sim, time_sums *item) {
    qn_view_free(sim->exec, &item->base.sums);
    qn_view_free(sim->exec, &item->base.values);
    free(item->definition);
    named_remove(&sim->saved_averages.list, item);
}

bool restart_claim_averages(simulation *sim, time_sums *fresh, int sums, int values) {
    const char *name = fresh->base.id.name;
    time_sums *saved = named_find(sim->saved_averages.list, name);
    if (!saved) {
        if (sim->resumes) {
            qn_warn(sim->app, "fix %s starts afresh: the restart file has no sums for it", name);
        }
        return false;
    }
    const bool same = strcmp(saved->definition, fresh->definition) == 0 &&
                      saved->base.sums.extent[1] == sums && saved->base.values.extent[1] == values;
    if (!same || clock_was_reset(sim)) {
        qn_warn(sim->app, "fix %s starts afresh: %s", name,
                same ? "reset_timestep has renumbered the steps of its saved sums"
                     : "its intervals or inputs are not those of the sums in the restart file");
        remove_saved(sim, saved);
        return false;
    }
    qn_print(sim->app, "Fix %s continues from %" PRId64 " saved samples\n", name, saved->samples);
    fresh->samples = saved->samples;
    fresh->samples_in_window = saved->samples_in_window;
    fresh->sampled_age = saved->sampled_age;
    fresh->base.averages = saved->base.averages;
    fresh->base.sums = saved->base.sums;
    fresh->base.values = saved->base.values;
    saved->base.sums = saved->base.values = (cell_field){0};
    remove_saved(sim, saved);
    return true;
}

void restart_drop_averages(simulation *sim, bool warns) {
    sim->saved_averages.just_read = false;
    while (sim->saved_averages.list) {
        if (warns) {
            qn_warn(sim->app,
                    "the restart file's sums of fix %s are dropped, as the deck has not defined "
                    "that fix again",
                    sim->saved_averages.list->name);
        }
        remove_saved(sim, (time_sums *)sim->saved_averages.list);
    }
}
