/* The named entries of the current run. */
#include "harness.h"

#include <stdlib.h>
#include <string.h>

qn_status qn_check_label(const char *name) {
    const size_t length = strlen(name);
    if (length > 0 && length < QN_LABEL_BYTES && strcspn(name, QN_BLANKS "/") == length)
        return QN_OK;
    return qn_fail(QN_BAD_INPUT, "the name '%.80s' must be one word of under %d bytes, without /",
                   name, QN_LABEL_BYTES);
}

static qn_entry *keep_failure(qn_harness *harness, qn_status status) {
    if (harness->entry_status == QN_OK) {
        harness->entry_status = status;
        qn_buffer_print(&harness->entry_fault, "%s", qn_error_message());
    }
    return NULL;
}

qn_entry *qn_entry_named(qn_harness *harness, qn_entry_kind kind, const char *name) {
    qn_entry **link = &harness->entries;
    for (; *link; link = &(*link)->next)
        if ((*link)->kind == kind && strcmp((*link)->name, name) == 0) return *link;
    if (qn_check_label(name) != QN_OK) return keep_failure(harness, QN_BAD_INPUT);
    *link = calloc(1, sizeof **link);
    if (!*link) return keep_failure(harness, qn_fail_no_memory());
    (*link)->kind = kind;
    snprintf((*link)->name, sizeof(*link)->name, "%s", name);
    return *link;
}

qn_status qn_entries_status(const qn_harness *harness) {
    if (harness->entry_status != QN_OK)
        return qn_fail(harness->entry_status, "%s", qn_buffer_text(&harness->entry_fault));
    for (const qn_entry *entry = harness->entries; entry; entry = entry->next) {
        QN_TRY(qn_buffer_status(&entry->text));
        QN_TRY(qn_buffer_status(&entry->samples));
    }
    return QN_OK;
}

qn_status qn_entries_agree(qn_harness *harness) {
    QN_TRY(qn_comm_agree(harness->app.comm, qn_entries_status(harness)));
    uint32_t hash = 0;
    for (const qn_entry *entry = harness->entries; entry; entry = entry->next) {
        for (const char *c = entry->name; *c; c++) hash = hash * 31 + (unsigned char)*c;
        hash = hash * 31 + (uint32_t)entry->kind;
    }
    int64_t extremes[2] = {hash, -(int64_t)hash};
    qn_comm_reduce(harness->app.comm, QN_OP_MAX, QN_I64, extremes, 2);
    if (extremes[0] == -extremes[1]) return QN_OK;
    return qn_fail(QN_CHECK_FAILED, "the ranks named different phases, figures, checks or notes");
}

void qn_entries_clear(qn_harness *harness) {
    while (harness->entries) {
        qn_entry *entry = harness->entries;
        harness->entries = entry->next;
        qn_buffer_free(&entry->text);
        qn_buffer_free(&entry->samples);
        free(entry);
    }
    harness->entry_status = QN_OK;
    qn_buffer_free(&harness->entry_fault);
}
