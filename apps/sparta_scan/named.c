#include "named.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void named_arg(qn_args *args, const char *what, char name[NAME_SIZE]) {
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    name[0] = '\0';
    qn_arg_copy(args, what, name, NAME_SIZE);
    if (name[0] == '\0' || name[strspn(name, allowed)] != '\0') {
        (void)qn_args_fail(args, "%s '%s' must consist of letters, digits and underscores", what,
                           name);
    }
}

void *named_find(named *list, const char *name) {
    while (list && strcmp(list->name, name) != 0) list = list->next;
    return list;
}

void *named_arg_existing(named *list, qn_args *args, const char *what) {
    const char *name = qn_arg_word(args, what);
    void *item = named_find(list, name);
    if (!item) (void)qn_args_fail(args, "there is no %s '%s'; define it first", what, name);
    return item;
}

qn_status named_add(named **list, const char *what, const char *name, size_t bytes, void **item) {
    if (named_find(*list, name)) {
        return qn_fail(QN_BAD_INPUT, "%s '%s' is already defined; choose another ID", what, name);
    }
    QN_TRY(allocate(what, 1, bytes, item));
    while (*list) list = &(*list)->next;
    *list = *item;
    snprintf((*list)->name, NAME_SIZE, "%s", name);
    return QN_OK;
}

void named_remove(named **list, void *item) {
    while (*list != item) list = &(*list)->next;
    *list = (*list)->next;
    free(item);
}

qn_status allocate(const char *what, int64_t count, size_t bytes, void **block) {
    *block = calloc((size_t)QN_MAX(count, 1), bytes);
    return *block ? QN_OK : qn_fail(QN_SYSTEM_FAILED, "out of host memory for %s", what);
}
