#include "root_value.h"

#include <stdlib.h>
#include <string.h>

qn_status qn_root_dims(qn_file *file, const char *path, qn_dims *dims) {
    QN_TRY(qn_file_reserve(file, 0));
    qn_comm_broadcast(file->comm, 0, dims, sizeof *dims);
    bool possible = dims->rank >= 0 && dims->rank <= QN_FILE_MAX_RANK;
    for (int axis = 0; possible && axis < dims->rank; axis++) possible = dims->of[axis] >= 0;
    if (possible) return QN_OK;
    return qn_file_agree(
        file, qn_fail(QN_BAD_INPUT, "%s in %s is given an impossible shape", path, file->path));
}

qn_status qn_root_strings(qn_file *file, const char *const *texts, int64_t *count, int64_t *width,
                          char **table) {
    *table = NULL;
    QN_TRY(qn_file_reserve(file, 0));
    int64_t size[2] = {QN_MAX(*count, 0), 1};
    qn_status status = QN_OK;
    if (qn_comm_rank(file->comm) == 0) {
        for (int64_t t = 0; t < size[0]; t++) size[1] = QN_MAX(size[1], (int64_t)strlen(texts[t]));
        *table = calloc((size_t)size[0] + 1, (size_t)size[1]);
        if (!*table) status = qn_fail(QN_SYSTEM_FAILED, "out of memory writing %s", file->path);
        for (int64_t t = 0; *table && t < size[0]; t++)
            memcpy(*table + t * size[1], texts[t], strlen(texts[t]));
    }
    qn_comm_broadcast(file->comm, 0, size, sizeof size);
    *count = size[0];
    *width = size[1];
    return qn_file_agree(file, status);
}
