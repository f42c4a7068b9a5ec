/* The numbers that fixes keep in restart files: the datasets /fixes/1 and on, each with its fix's
 * ID and style as attributes. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "parts.h"

typedef struct {
    qn_named id;
    const qn_style *style;
    int count;
    double values[QN_KEPT_LIMIT];
} kept_numbers;

typedef struct {
    char text[QN_NAME_LIMIT];
} name;

static name path_of(int number) {
    name path;
    snprintf(path.text, sizeof path.text, "/fixes/%d", number);
    return path;
}

static name style_name(const qn_styles *styles, const qn_style *style) {
    const char *first = styles->names;
    for (int n = 0; styles->of[n] != style; n++) first = strchr(first, '|') + 1;
    name found;
    snprintf(found.text, sizeof found.text, "%.*s", (int)strcspn(first, "|"), first);
    return found;
}

void qn_kept_numbers_write(const qn_script *script, qn_file *file) {
    int number = 0;
    QN_EACH(qn_source, fix, script->fixes) {
        if (fix->kept_count == 0) continue;
        const name path = path_of(++number);
        qn_file_write(file, path.text, QN_F64, QN_DIMS(fix->kept_count), fix->kept);
        qn_file_set_text(file, path.text, "id", fix->id.name);
        qn_file_set_text(file, path.text, "style",
                         style_name(&script->dialect->fixes, fix->style).text);
    }
}

static qn_status read_one(qn_script *script, const qn_file *file, const char *path) {
    const qn_styles *styles = &script->dialect->fixes;
    kept_numbers kept = {0};
    name style;
    qn_dims dims;
    QN_TRY(qn_restart_get_name(file, path, "id", kept.id.name, sizeof kept.id.name));
    QN_TRY(qn_restart_get_name(file, path, "style", style.text, sizeof style.text));
    QN_TRY(qn_file_dims(file, path, &dims));
    const int found = qn_find_choice(style.text, styles->names);
    if (found < 0 || dims.rank != 1 || dims.of[0] > QN_KEPT_LIMIT)
        return qn_fail_damaged(file, path);
    kept.style = styles->of[found];
    kept.count = (int)dims.of[0];
    QN_TRY(qn_file_read(file, path, QN_F64, dims, kept.values));
    for (int n = 0; n < kept.count; n++)
        if (!isfinite(kept.values[n])) return qn_fail_damaged(file, path);
    return qn_named_add(&script->kept_numbers, "fix", &kept, sizeof kept, NULL);
}

qn_status qn_kept_numbers_read(qn_script *script, const qn_file *file) {
    for (int number = 1; qn_file_has(file, path_of(number).text); number++)
        QN_TRY(read_one(script, file, path_of(number).text));
    return QN_OK;
}

void qn_kept_numbers_give_back(qn_source *fix) {
    qn_script *script = fix->script;
    kept_numbers *kept = qn_named_find(script->kept_numbers, fix->id.name);
    if (!kept || kept->style != fix->style) return;
    if (kept->count == fix->kept_count) {
        memcpy(fix->kept, kept->values, (size_t)kept->count * sizeof *fix->kept);
        qn_print(script->app, "Resetting global fix info from restart file:\n  fix ID: %s\n",
                 fix->id.name);
    } else {
        qn_warn(script->app,
                "fix %s has other settings than in the restart file, so it starts anew",
                fix->id.name);
    }
    qn_named_remove(&script->kept_numbers, kept);
}
