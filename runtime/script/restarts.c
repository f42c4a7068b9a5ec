/* When restart files are written and read. The dialect gives their contents, but for the names of
 * the groups, which are the attributes `group_1` and on of /restart. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <quern/text_output.h>

#include "harness/harness.h"
#include "parts.h"

typedef struct {
    char text[32];
} attribute_name;

static attribute_name group_attribute(int group) {
    attribute_name name;
    snprintf(name.text, sizeof name.text, "group_%d", group);
    return name;
}

/* A failed write sticks to the file, so committing it then removes it. */
static qn_status write_restart(void *state, const char *path) {
    qn_script *script = state;
    qn_file *file;
    QN_TRY(qn_restart_create(script->app->comm, path, qn_harness_of(script->app)->program->name,
                             script->dialect->restart_version, &file));
    for (int group = 1; group < script->groups.count; group++)
        qn_file_set_text(file, "/restart", group_attribute(group).text, script->groups.name[group]);
    qn_kept_numbers_write(script, file);
    const qn_status status = script->dialect->write_restart(state, file);
    if (status == QN_OK || qn_file_status(file) != QN_OK) return qn_file_commit(file);
    qn_file_close(file);
    return status;
}

qn_status qn_restart_command(void *state, qn_args *args) {
    qn_script *script = state;
    return qn_checkpoints_read(script->app, &script->checkpoints, args);
}

qn_status qn_write_restart_command(void *state, qn_args *args) {
    qn_script *script = state;
    QN_TRY(qn_require_box(script, args));
    const char *name = qn_arg_word(args, "restart file");
    QN_TRY(qn_args_end(args));
    char path[QN_PATH_LIMIT];
    QN_TRY(qn_path_at_step(name, script->clock.step, 0, path, sizeof path));
    return write_restart(script, path);
}

qn_status qn_restart_if_due(qn_script *script) {
    if (!qn_checkpoint_due(&script->checkpoints, script->clock.step)) return QN_OK;
    return qn_checkpoint_write(&script->checkpoints, script->clock.step, write_restart, script);
}

qn_status qn_restart_and_stop(qn_script *script) {
    char path[QN_PATH_LIMIT], rest[64] = "";
    const int64_t step = script->clock.step;
    QN_TRY(qn_checkpoint_at_stop(script->app, &script->checkpoints, step, write_restart, script,
                                 path));
    if (script->run.active)
        snprintf(rest, sizeof rest, " and `run %" PRId64 " upto`", script->run.last);
    return qn_fail(QN_STOPPED,
                   "stopped by a signal at step %" PRId64 "; continue with `read_restart %s`%s",
                   step, path, rest);
}

static qn_status read_contents(qn_script *script, const qn_file *file) {
    qn_groups *groups = &script->groups;
    QN_TRY(script->dialect->read_restart(script, file));
    for (; groups->scope && groups->count < QN_GROUP_LIMIT; groups->count++) {
        const attribute_name name = group_attribute(groups->count);
        if (!qn_file_has_attribute(file, "/restart", name.text)) break;
        QN_TRY(qn_restart_get_name(file, "/restart", name.text, groups->name[groups->count],
                                   QN_NAME_LIMIT));
        QN_TRY(qn_groups_add_mask(script));
    }
    return qn_kept_numbers_read(script, file);
}

qn_status qn_restart_read(qn_script *script, const char *name) {
    qn_file *file;
    QN_TRY(qn_checkpoint_open(script->app, name, script->dialect->restart_version, &file));
    script->restarted = true;
    const qn_status status = read_contents(script, file);
    (status == QN_OK ? qn_file_close_together : qn_file_close)(file);
    return status;
}

qn_status qn_restart_get_count(const qn_file *file, const char *object, const char *name,
                               int64_t most, int64_t *value) {
    QN_TRY(qn_file_get_i64(file, object, name, value));
    return *value >= 0 && *value <= most ? QN_OK : qn_fail_damaged(file, name);
}

qn_status qn_restart_get_name(const qn_file *file, const char *object, const char *name, char *to,
                              size_t size) {
    char *text;
    QN_TRY(qn_file_get_text(file, object, name, &text));
    const bool fits = (size_t)snprintf(to, size, "%s", text) < size;
    free(text);
    return fits ? QN_OK : qn_fail_damaged(file, name);
}
