#include "domain/atoms.h"

typedef struct {
    md_properties atoms;
    qn_f64_2d f;
    int64_t first;
    md_atom_1d records;
    qn_const_i32_1d slots; /* to pack in place of those from `first`, if it has data */
} md_pack_atoms_args, md_unpack_atoms_args;
QN_DECLARE_KERNEL(md_pack_atoms);
QN_DECLARE_KERNEL(md_unpack_atoms);

typedef struct {
    md_properties atoms;
    int64_t first;
    qn_i64_1d ids;
} md_list_ids_args;
QN_DECLARE_KERNEL(md_list_ids);

QN_KERNEL(md_list_ids, k, n) {
    const int64_t i = k->first + n;
    qn_at(k->ids, n) = qn_at(k->atoms.type, i) != 0 ? qn_at(k->atoms.id, i) : QN_NO_ITEM;
}

QN_KERNEL(md_pack_atoms, k, n) {
    const int64_t i = k->slots.data ? qn_at(k->slots, n) : k->first + n;
    md_atom *atom = &qn_at(k->records, n);
    atom->id = qn_at(k->atoms.id, i);
    atom->type = qn_at(k->atoms.type, i);
    for (int axis = 0; axis < 3; axis++) {
        atom->x[axis] = qn_at(k->atoms.x, i, axis);
        atom->v[axis] = qn_at(k->atoms.v, i, axis);
        atom->f[axis] = qn_at(k->f, i, axis);
        atom->image[axis] = qn_at(k->atoms.image, i, axis);
    }
}

QN_KERNEL(md_unpack_atoms, k, n) {
    const int64_t i = k->first + n;
    const md_atom *atom = &qn_at(k->records, n);
    qn_at(k->atoms.id, i) = atom->id;
    qn_at(k->atoms.type, i) = atom->type;
    for (int axis = 0; axis < 3; axis++) {
        qn_at(k->atoms.x, i, axis) = atom->x[axis];
        qn_at(k->atoms.v, i, axis) = atom->v[axis];
        qn_at(k->f, i, axis) = atom->f[axis];
        qn_at(k->atoms.image, i, axis) = atom->image[axis];
    }
}

#if QN_PASS_HOST
#include <string.h>

#include "md.h"

enum {
    STAGED_ATOMS = 1 << 15, /* that pass between host and device at once */
    SLOT_LIMIT = INT32_MAX - (1 << 28),

    /* Every row starts on a cache line, and the three rows of an array in different cache sets. */
    ROW_PERIOD = 512,
    ROW_EXCESS = 168,

    /* Properties, their spares, forces, and the indices of a sort. */
    BYTES_AN_ATOM = 220
};

static qn_status create_properties(qn_exec *exec, md_properties *p) {
    const int rows = QN_LAYOUT_LEFT | QN_UNINITIALIZED;
    QN_TRY(qn_view_create(exec, &p->x, "positions", rows, 0, 3));
    QN_TRY(qn_view_create(exec, &p->v, "velocities", rows, 0, 3));
    QN_TRY(qn_view_create(exec, &p->image, "images", rows, 0, 3));
    QN_TRY(qn_view_create(exec, &p->id, "atom IDs", QN_UNINITIALIZED, 0));
    return qn_view_create(exec, &p->type, "atom types", QN_UNINITIALIZED, 0);
}

qn_status md_atoms_create(md_state *md) {
    QN_TRY(create_properties(md->exec, &md->atoms.now));
    QN_TRY(create_properties(md->exec, &md->atoms.spare));
    const int staging = QN_PINNED | QN_UNINITIALIZED;
    QN_TRY(qn_view_create(md->exec, &md->atoms.staged_slots, "staged slots", staging, 0));
    QN_TRY(qn_view_create(md->exec, &md->atoms.staged_ids, "staged IDs", staging, 0));
    QN_TRY(qn_view_create(md->exec, &md->atoms.staged, "staged atoms", staging, 0));
    return qn_view_create(md->exec, &md->atoms.f, "forces", QN_LAYOUT_LEFT, 0, 3);
}

void md_atoms_clear(md_state *md) {
    md->atoms.total = md->atoms.counted = 0;
    md->atoms.count = md->atoms.slots = md->atoms.all_slots = 0;
    md->run.measured = false;
}

static qn_status reserve_rows(qn_exec *exec, qn_f64_2d *rows, int64_t slots) {
    if (rows->extent[0] >= slots && rows->extent[0] % ROW_PERIOD == ROW_EXCESS) return QN_OK;
    const int64_t roomy = QN_MAX(rows->extent[0], slots + slots / 8);
    return qn_view_resize(exec, rows, qn_round_up(roomy, ROW_PERIOD) + ROW_EXCESS, 3);
}

static qn_status reserve_properties(qn_exec *exec, md_properties *p, int64_t owned, int64_t all) {
    QN_TRY(reserve_rows(exec, &p->x, all));
    QN_TRY(reserve_rows(exec, &p->v, owned));
    QN_TRY(qn_view_reserve(exec, &p->image, owned));
    QN_TRY(qn_view_reserve(exec, &p->id, owned));
    return qn_view_reserve(exec, &p->type, all);
}

static qn_status require_slots(qn_status status, double slots) {
    if (slots <= SLOT_LIMIT) return QN_OK;
    return qn_fail(status, "a rank would hold %.3g atoms, and the limit is %d; use more ranks",
                   slots, SLOT_LIMIT);
}

qn_status md_atoms_reserve(md_state *md, int64_t owned, int64_t all) {
    QN_TRY(require_slots(QN_SYSTEM_FAILED, (double)all));
    QN_TRY(reserve_properties(md->exec, &md->atoms.now, owned, all));
    QN_TRY(reserve_properties(md->exec, &md->atoms.spare, owned, all));
    return reserve_rows(md->exec, &md->atoms.f, all);
}

qn_status md_require_room(md_state *md, double atoms) {
    const double each = atoms / md->app->ranks;
    const double all = each + (double)md->atoms.total / md->app->ranks;
    qn_keep_memory_for_saving(md->app, 0, qn_items_bytes(all, sizeof(md_atom), md->app->ranks));
    QN_TRY(qn_require_memory(md->app, "storing the atoms", each * BYTES_AN_ATOM,
                             each * sizeof(md_atom)));
    return require_slots(QN_BAD_INPUT, all);
}

qn_status md_atoms_read(md_state *md, qn_span slots, md_atom_1d *atoms) {
    const int64_t length = slots.end - slots.begin;
    md_atom_1d staged;
    QN_TRY(qn_view_create(md->exec, atoms, "atoms", QN_HOST | QN_UNINITIALIZED, length));
    QN_TRY(qn_view_create(md->exec, &staged, "staged atoms", QN_PINNED | QN_UNINITIALIZED,
                          QN_MIN(length, STAGED_ATOMS)));
    int64_t count = 0;
    for (int64_t first = slots.begin; first < slots.end; first += STAGED_ATOMS) {
        const int64_t batch = QN_MIN(slots.end - first, STAGED_ATOMS);
        QN_TRY(qn_launch(md->exec, md_pack_atoms, batch, .atoms = md->atoms.now, .f = md->atoms.f,
                         .first = first, .records = staged));
        QN_TRY(qn_fence(md->exec));
        for (int64_t n = 0; n < batch; n++)
            if (staged.data[n].type != 0) atoms->data[count++] = staged.data[n];
    }
    atoms->extent[0] = count;
    qn_view_free(md->exec, &staged);
    return QN_OK;
}

qn_status md_atoms_read_all(md_state *md, md_atom_1d *atoms) {
    return md_atoms_read(md, (qn_span){0, md->atoms.slots}, atoms);
}

qn_status md_atoms_add(md_state *md, const md_atom *atoms, int64_t count) {
    md_atoms *held = &md->atoms;
    md_atom_1d staged;
    QN_TRY(md_atoms_reserve(md, held->slots + count, held->slots + count));
    QN_TRY(qn_view_create(md->exec, &staged, "staged atoms", QN_PINNED | QN_UNINITIALIZED,
                          QN_MIN(count, STAGED_ATOMS)));
    for (int64_t first = 0; first < count; first += STAGED_ATOMS) {
        const int64_t batch = QN_MIN(count - first, STAGED_ATOMS);
        memcpy(staged.data, atoms + first, (size_t)batch * sizeof(md_atom));
        QN_TRY(qn_launch(md->exec, md_unpack_atoms, batch, .atoms = held->now, .f = held->f,
                         .first = held->slots + first, .records = staged));
        QN_TRY(qn_fence(md->exec));
    }
    qn_view_free(md->exec, &staged);
    held->count += count;
    held->all_slots = held->slots += count;
    held->total = held->counted = qn_comm_reduce_i64(md->comm, QN_OP_SUM, held->count);
    md->run.measured = false;
    return QN_OK;
}

qn_status md_atoms_replace(md_state *md, const md_atom *atoms, int64_t count) {
    md_atoms_clear(md);
    return md_atoms_add(md, atoms, count);
}

static qn_status read_ids(void *context, qn_span slots, int64_t *ids) {
    md_state *md = context;
    const int64_t count = slots.end - slots.begin;
    QN_TRY(qn_view_reserve(md->exec, &md->atoms.staged_ids, count));
    QN_TRY(qn_launch(md->exec, md_list_ids, count, .atoms = md->atoms.now, .first = slots.begin,
                     .ids = md->atoms.staged_ids));
    QN_TRY(qn_fence(md->exec));
    memcpy(ids, md->atoms.staged_ids.data, (size_t)count * sizeof *ids);
    return QN_OK;
}

static qn_status read_items(void *context, const int32_t *slots, int64_t count, void *items) {
    md_state *md = context;
    md_atoms *held = &md->atoms;
    QN_TRY(qn_view_reserve(md->exec, &held->staged_slots, count));
    QN_TRY(qn_view_reserve(md->exec, &held->staged, count));
    memcpy(held->staged_slots.data, slots, (size_t)count * sizeof *slots);
    QN_TRY(qn_launch(md->exec, md_pack_atoms, count, .atoms = held->now, .f = held->f,
                     .records = held->staged, .slots = held->staged_slots.ro));
    QN_TRY(qn_fence(md->exec));
    memcpy(items, held->staged.data, (size_t)count * sizeof(md_atom));
    return QN_OK;
}

qn_items md_atom_items(md_state *md) {
    return (qn_items){md->atoms.slots, sizeof(md_atom), md, read_ids, read_items};
}

qn_status md_largest_id(md_state *md, int64_t *id) {
    md_atom_1d atoms;
    QN_TRY(md_atoms_read_all(md, &atoms));
    int64_t largest = 0;
    for (int64_t i = 0; i < atoms.extent[0]; i++) largest = QN_MAX(largest, atoms.data[i].id);
    qn_view_free(md->exec, &atoms);
    *id = qn_comm_reduce_i64(md->comm, QN_OP_MAX, largest);
    return QN_OK;
}
#endif
