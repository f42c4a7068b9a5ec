/* The fields of a set, their scratch, and their memory. The set allocates plain blocks, and the
 * owners' views only borrow them, so that growing, lending and swapping are all a change of
 * pointer.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "comm/migration.h"
#include "core/executor.h"
#include "field.h"

/* Every component starts on a cache line, and neighbouring components in different cache sets. */
enum { ROW_PERIOD = 512, ROW_EXCESS = 168 };

static int64_t room_of(const qn_columns *set, const qn_field *field) {
    return field->flags & QN_GHOST_ROOM ? set->room_with_ghosts : set->room;
}

void qn_field_point(const qn_columns *set, qn_field *field) {
    const qn_view_slot slots[] = {qn_field_slot(field), field->view.slot};
    for (int n = 0; n < 2 && slots[n].view; n++) {
        const qn_status status QN_UNUSED = /* the block exists, so its extents are sound */
            qn_any_wrap(set->app->exec, slots[n], field->name, QN_DEVICE | QN_LAYOUT_LEFT,
                        field->block, qn_make_extents(room_of(set, field), field->width, 1, 1));
    }
}

static qn_status reserve_for_arrivals(void *set, int64_t count) {
    return count <= ((qn_columns *)set)->room ? QN_OK : qn_columns_reserve(set, count, 0);
}

qn_status qn_columns_trim(qn_columns *set) {
    return qn_migration_trim(set->migration);
}

qn_status qn_columns_create(qn_app *app, qn_columns_options options, qn_columns *set) {
    const int staging = QN_PINNED | QN_UNINITIALIZED;
    *set = (qn_columns){.app = app, .options = options};
    QN_TRY(qn_view_create(app->exec, &set->staged, "staged records", staging, 0));
    QN_TRY(qn_view_create(app->exec, &set->staged_slots, "staged slots", staging, 0));
    QN_TRY(qn_migration_create(app->comm, app->exec, &set->migration));
    qn_migration_grow_by(set->migration, reserve_for_arrivals, set);
    return QN_OK;
}

static void disown(const qn_columns *set, qn_field *field) {
    if (field->view.slot.view) qn_any_free(set->app->exec, field->view.slot);
    field->view.slot.view = NULL;
}

/* It leaves the owner's view alone: after a failure, a borrower's may be gone. */
static void free_field(qn_columns *set, qn_field **link) {
    qn_field *field = *link;
    qn_free(set->app->exec, field->block);
    *link = field->next;
    free(field);
}

void qn_columns_destroy(qn_columns *set) {
    if (!set->app) return;
    while (set->fields) free_field(set, &set->fields);
    while (set->scratch) free_field(set, &set->scratch);
    qn_migration_destroy(set->migration);
    qn_view_free(set->app->exec, &set->staged);
    qn_view_free(set->app->exec, &set->staged_slots);
    *set = (qn_columns){0};
}

/* ---- Fields ---- */

/* The link to the field with this view, or the one at the list's end. */
static qn_field **link_to(qn_field **list, const void *view) {
    while (*list && (*list)->view.slot.view != view) list = &(*list)->next;
    return list;
}

static void lay_out_record(qn_columns *set) {
    int64_t end = 0;
    QN_EACH_FIELD(field, set->fields) {
        if (!qn_field_in_record(field)) continue;
        field->offset = qn_round_up(end, field->item_bytes / field->width);
        end = field->offset + field->item_bytes;
    }
    set->record_bytes = qn_round_up(end, 8);
}

/* A loop over neighbours loads from one field just after storing to another, a few items back. A
 * CPU holds up a load whose place in its page is that of a recent store, so such fields all start
 * on a page. Left to the heap, their places cost a pair loop up to a tenth of its speed. */
static qn_status allocate_field(const qn_columns *set, const qn_field *field, void **block) {
    qn_exec *exec = set->app->exec;
    const int64_t bytes = room_of(set, field) * field->item_bytes;
    if (field->flags & QN_GHOST_ROOM) return qn_alloc_on_page(exec, field->name, bytes, block);
    return qn_alloc(exec, field->name, QN_DEVICE, bytes, block);
}

static qn_status append_field(qn_columns *set, qn_field **list, qn_field model, qn_field **added) {
    QN_TRY(allocate_field(set, &model, &model.block));
    while (*list) list = &(*list)->next;
    *added = *list = malloc(sizeof model);
    if (!*added) return qn_fail(QN_SYSTEM_FAILED, "out of host memory for a field");
    **added = model;
    qn_field_point(set, *added);
    return QN_OK;
}

static qn_status add_scratch(qn_columns *set, int64_t item_bytes, int flags) {
    const qn_field model = {
        .name = "scratch", .width = 1, .flags = flags & QN_GHOST_ROOM, .item_bytes = item_bytes};
    qn_field *added;
    return append_field(set, &set->scratch, model, &added);
}

static bool has_twin(const qn_columns *set, const qn_field *field) {
    return set->options.double_buffered && field->flags & QN_MIGRATES;
}

static void remove_twin(qn_columns *set, const qn_field *field) {
    const qn_field *twin =
        has_twin(set, field) ? qn_idle_scratch(set, field->item_bytes, field->flags) : NULL;
    qn_field **link = &set->scratch;
    while (*link && *link != twin) link = &(*link)->next;
    if (*link) free_field(set, link);
}

static void remove_field(qn_columns *set, qn_field **link) {
    remove_twin(set, *link);
    disown(set, *link);
    free_field(set, link);
    lay_out_record(set);
}

/* Zeroes the components from `first` on, and finds the field its place in a record and its twin. */
static qn_status complete_field(qn_columns *set, const qn_field *field, int first) {
    lay_out_record(set);

    /* Component by component, so that each thread is the first to touch its own items. */
    const int64_t bytes = room_of(set, field) * qn_type_bytes(field->view.type);
    for (int component = first; component < field->width; component++)
        QN_TRY(qn_zero_bytes(set->app->exec, (char *)field->block + component * bytes, QN_DEVICE,
                             bytes));
    return has_twin(set, field) ? add_scratch(set, field->item_bytes, field->flags) : QN_OK;
}

/* Takes over a field that has no owner if it has this shape, and drops it if not. */
static bool take_over(qn_columns *set, qn_field_view view, const char *name, int width, int flags) {
    for (qn_field **link = &set->fields; *link; link = &(*link)->next) {
        qn_field *field = *link;
        if (field->view.slot.view || strcmp(field->name, name) != 0) continue;
        if (field->view.type != view.type || field->width != width || field->flags != flags) {
            remove_field(set, link);
            return false;
        }
        field->view = view;
        qn_field_point(set, field);
        return true;
    }
    return false;
}

qn_status qn_columns_add(qn_columns *set, qn_field_view view, const char *name, int width,
                         int flags) {
    qn_field model = {.view = view,
                      .width = width,
                      .flags = flags,
                      .item_bytes = width * qn_type_bytes(view.type)};
    if (snprintf(model.name, sizeof model.name, "%s", name) >= QN_FIELD_NAME_LIMIT || width < 1 ||
        (view.slot.rank == 1 && width > 1))
        return qn_fail(QN_BAD_INPUT, "the field '%s' has too long a name, or a wrong width", name);
    if (take_over(set, view, name, width, flags)) return QN_OK;
    qn_field *field;
    QN_TRY(append_field(set, &set->fields, model, &field));
    return complete_field(set, field, 0);
}

qn_status qn_columns_set_width(qn_columns *set, const void *view, int width) {
    qn_field *field = *link_to(&set->fields, view);
    if (!field || width < 1 || field->view.slot.rank != 2)
        return qn_fail(QN_BAD_INPUT, "only a field of rank 2 can get a new width, of 1 or more");
    if (width == field->width) return QN_OK;
    qn_exec *exec = set->app->exec;
    const int kept = QN_MIN(width, field->width);
    const int64_t element_bytes = qn_type_bytes(field->view.type);
    void *before = field->block;
    qn_field after = *field;
    after.width = width;
    after.item_bytes = width * element_bytes;
    remove_twin(set, field);
    QN_TRY(allocate_field(set, &after, &after.block));
    *field = after;
    qn_field_point(set, field);
    const qn_status status = qn_copy_bytes(exec, field->block, QN_DEVICE, before, QN_DEVICE,
                                           kept * room_of(set, field) * element_bytes);
    qn_free(exec, before);
    return status == QN_OK ? complete_field(set, field, kept) : status;
}

void qn_columns_remove(qn_columns *set, void *view) {
    qn_field **link = link_to(&set->fields, view);
    if (*link) remove_field(set, link);
}

void qn_columns_release(qn_columns *set, void *view) {
    qn_field *field = *link_to(&set->fields, view);
    if (field) disown(set, field);
}

void qn_columns_drop_unowned(qn_columns *set) {
    while (*link_to(&set->fields, NULL)) qn_columns_remove(set, NULL);
}

void qn_columns_set_flag(qn_columns *set, const void *view, int flag, bool on) {
    qn_field *field = *link_to(&set->fields, view);
    if (field) field->flags = on ? field->flags | flag : field->flags & ~flag;
}

void qn_columns_set_initial(qn_columns *set, const void *view, double value) {
    qn_field *field = *link_to(&set->fields, view);
    if (field) field->initial = value;
}

const qn_field *qn_columns_find(const qn_columns *set, const char *name) {
    QN_EACH_FIELD(field, set->fields) {
        if (strcmp(field->name, name) == 0) return field;
    }
    return NULL;
}

qn_f64_2d qn_field_columns(const qn_columns *set, qn_f64_2d field, int64_t first, int64_t count) {
    field.data += first * field.stride[1];
    field.extent[0] = set->count;
    field.extent[1] = count;
    field.origin.owns = false;
    return field;
}

qn_f64_1d qn_field_column(const qn_columns *set, qn_f64_2d field, int64_t column) {
    field = qn_field_columns(set, field, column, 1);
    return (qn_f64_1d){
        .data = field.data, .extent = {set->count}, .stride = {1}, .origin = field.origin};
}

/* ---- Scratch ---- */

qn_status qn_columns_keep_scratch(qn_columns *set, int64_t item_bytes) {
    return add_scratch(set, item_bytes, 0);
}

qn_field *qn_idle_scratch(const qn_columns *set, int64_t item_bytes, int flags) {
    QN_EACH_FIELD(scratch, set->scratch) {
        if (!scratch->view.slot.view && scratch->item_bytes == item_bytes &&
            scratch->flags == (flags & QN_GHOST_ROOM))
            return scratch;
    }
    return NULL;
}

qn_status qn_columns_borrow(qn_columns *set, qn_field_view view, const char *name, int width,
                            int flags) {
    if (*link_to(&set->scratch, view.slot.view)) return QN_OK;
    const int64_t bytes = width * view.slot.element_bytes;
    qn_field *scratch = qn_idle_scratch(set, bytes, flags);
    if (!scratch) {
        qn_fail(QN_SYSTEM_FAILED, "no scratch of %d bytes an item is free for '%s'", (int)bytes,
                name);
        QN_EACH_FIELD(other, set->scratch) {
            if (other->item_bytes == bytes && other->view.slot.view)
                qn_fail(QN_SYSTEM_FAILED, "%s; '%s' has some", qn_error_message(), other->name);
        }
        return QN_SYSTEM_FAILED;
    }
    scratch->name[0] = '\0';
    strncat(scratch->name, name, sizeof scratch->name - 1);
    scratch->view = view;
    scratch->width = width;
    qn_field_point(set, scratch);
    return QN_OK;
}

void qn_columns_return(qn_columns *set, void *view) {
    qn_field *scratch = *link_to(&set->scratch, view);
    if (!scratch) return;
    disown(set, scratch);
    if (qn_exec_backend(set->app->exec) != QN_BACKEND_CHECK) return;
    const int64_t poison = -1; /* NaN as a double, and no index as an integer */
    const qn_status status QN_UNUSED = qn_any_fill(set->app->exec, qn_field_any(scratch), &poison);
}

void qn_field_swap(const qn_columns *set, qn_field *a, qn_field *b) {
    void *block = a->block;
    a->block = b->block;
    b->block = block;
    qn_field_point(set, a);
    qn_field_point(set, b);
}

void qn_columns_swap(qn_columns *set, const void *field_view, const void *scratch_view) {
    qn_field *field = *link_to(&set->fields, field_view);
    qn_field *scratch = *link_to(&set->scratch, scratch_view);
    if (field && scratch) qn_field_swap(set, field, scratch);
}

/* ---- Memory ---- */

static double sum_bytes(const qn_columns *set, bool of_all_items) {
    double bytes = 0;
    for (int list = 0; list < 2; list++) {
        QN_EACH_FIELD(field, list ? set->scratch : set->fields)
            bytes += (double)field->item_bytes * (of_all_items ? (double)room_of(set, field) : 1);
    }
    return bytes;
}

double qn_columns_item_bytes(const qn_columns *set) {
    return sum_bytes(set, false);
}

double qn_columns_bytes(const qn_columns *set) {
    return sum_bytes(set, true);
}

qn_status qn_columns_require_room(qn_columns *set, const char *what, double more,
                                  double other_device_bytes, double host_bytes) {
    char purpose[64];
    snprintf(purpose, sizeof purpose, "storing the %s", what);
    const double each = qn_columns_item_bytes(set) * (1 + set->options.headroom);
    QN_TRY(qn_require_memory(set->app, purpose, more * (each + other_device_bytes),
                             more * host_bytes));
    const double most = qn_comm_reduce_f64(set->app->comm, QN_OP_MAX, (double)set->count + more);
    if (most <= QN_ITEM_LIMIT) return QN_OK;
    return qn_fail(QN_BAD_INPUT, "a rank would have %.4g %s, and can have %d; use more ranks", most,
                   what, QN_ITEM_LIMIT);
}

/* A set that has had to grow once will again, so it then gets at least an eighth more. */
static int64_t room_for(const qn_columns *set, int64_t room, int64_t needed) {
    if (set->options.headroom == 0) return needed;
    if (needed <= room) return room;
    const double spare = fmax((double)needed * set->options.headroom, (double)set->count / 8);
    return qn_round_up(needed + (int64_t)spare, ROW_PERIOD) + ROW_EXCESS;
}

static qn_status resize(qn_columns *set, qn_field *field, bool keeps_contents) {
    qn_exec *exec = set->app->exec;
    qn_any_view before = qn_field_any(field);
    if (before.extent[0] == room_of(set, field)) return QN_OK;
    if (!keeps_contents) {
        qn_free(exec, field->block);
        before.data = field->block = NULL;
    }
    void *block;
    QN_TRY(allocate_field(set, field, &block));
    field->block = block;
    qn_field_point(set, field);
    qn_any_view after = qn_field_any(field);
    before.extent[0] = after.extent[0] = QN_MIN(before.extent[0], after.extent[0]);
    const qn_status status = keeps_contents ? qn_any_copy(exec, after, before) : QN_OK;
    qn_free(exec, before.data);
    return status;
}

qn_status qn_columns_reserve(qn_columns *set, int64_t count, int64_t ghosts) {
    if (set->options.headroom > 0 && count + ghosts > QN_ITEM_LIMIT)
        return qn_fail(QN_SYSTEM_FAILED, "a rank has more than %d particles; use more ranks",
                       QN_ITEM_LIMIT);
    const int64_t room = room_for(set, set->room, count);
    const int64_t with_ghosts = QN_MAX(room_for(set, set->room_with_ghosts, count + ghosts), room);
    if (room == set->room && with_ghosts == set->room_with_ghosts) return QN_OK;
    set->room = room;
    set->room_with_ghosts = with_ghosts;
    QN_EACH_FIELD(field, set->fields) QN_TRY(resize(set, field, true));
    QN_EACH_FIELD(scratch, set->scratch) QN_TRY(resize(set, scratch, scratch->view.slot.view));
    return QN_OK;
}

qn_status qn_field_initialise(const qn_columns *set, qn_field *field, qn_span items) {
    qn_any_view added = qn_field_any(field);
    added.data += items.begin * added.element_bytes;
    added.extent[0] = items.end - items.begin;
    return qn_any_fill(set->app->exec, added, &field->initial); /* zero has no bit set */
}

qn_status qn_columns_extend(qn_columns *set, int64_t more) {
    QN_TRY(qn_columns_reserve(set, set->count + more, 0));
    QN_EACH_FIELD(field, set->fields) {
        if (field->flags & QN_OPTIONAL)
            QN_TRY(qn_field_initialise(set, field, (qn_span){set->count, set->count + more}));
    }
    set->count += more;
    set->ghosts = 0;
    return QN_OK;
}
