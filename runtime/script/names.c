#include <quern/script/names.h>

#include <stdlib.h>
#include <string.h>

void qn_arg_new_id(qn_args *args, const char *what, bool plain, char name[QN_NAME_LIMIT]) {
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    name[0] = '\0';
    qn_arg_copy(args, what, name, QN_NAME_LIMIT);
    if (name[0] == '\0') qn_args_fail(args, "a %s cannot be empty", what);
    if (plain && name[strspn(name, allowed)] != '\0')
        qn_args_fail(args, "%s '%s' must consist of letters, digits and underscores", what, name);
}

void *qn_named_find(qn_named *list, const char *name) {
    while (list && strcmp(list->name, name) != 0) list = list->next;
    return list;
}

void *qn_arg_named(qn_args *args, const char *what, qn_named *list) {
    const char *name = qn_arg_word(args, what);
    void *item = qn_named_find(list, name);
    if (!item) qn_args_fail(args, "there is no %s '%s'; define it first", what, name);
    return item;
}

qn_status qn_named_add(qn_named **list, const char *what, const void *item, size_t bytes,
                       void *copy) {
    const char *name = ((const qn_named *)item)->name;
    if (qn_named_find(*list, name))
        return qn_fail(QN_BAD_INPUT, "%s '%s' is already defined; choose another ID", what, name);
    while (*list) list = &(*list)->next;
    QN_TRY(qn_calloc(what, 1, bytes, list));
    memcpy(*list, item, bytes);
    (*list)->next = NULL;
    if (copy) memcpy(copy, list, sizeof *list);
    return QN_OK;
}

void qn_named_remove(qn_named **list, void *item) {
    while (*list != item) list = &(*list)->next;
    *list = (*list)->next;
    free(item);
}

void qn_named_clear(qn_named **list) {
    while (*list) qn_named_remove(list, *list);
}

qn_status qn_calloc(const char *what, int64_t count, size_t bytes, void *pointer) {
    void *block = calloc((size_t)QN_MAX(count, 1), bytes);
    memcpy(pointer, &block, sizeof block);
    return block ? QN_OK : qn_fail(QN_SYSTEM_FAILED, "out of host memory for %s", what);
}
