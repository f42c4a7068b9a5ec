#include "step/particles.h"

#include "kernels/arrange.h"
#include "output/snapshot.h"
#include "step/lists.h"

enum { REAL_ARRAYS = 8, ARRAY_FLAGS = QN_DEVICE | QN_UNINITIALIZED };

/* The arrays of reals that exist. */
static int real_arrays(particle_arrays *arrays, qn_f64_1d *found[REAL_ARRAYS]) {
    int count = 0;
    for (int axis = 0; axis < 3; axis++) found[count++] = &arrays->x[axis];
    for (int axis = 0; axis < 3; axis++) found[count++] = &arrays->v[axis];
    if (arrays->erot.data) found[count++] = &arrays->erot;
    if (arrays->evib.data) found[count++] = &arrays->evib;
    return count;
}

qn_status particles_start(simulation *sim) {
    particle_store *store = &sim->particles;
    qn_exec *exec = sim->exec;
    store->next_id = 1;
    for (int axis = 0; axis < 3; axis++) {
        QN_TRY(qn_view_create(exec, &store->arrays.x[axis], "particles", ARRAY_FLAGS, 1));
        QN_TRY(qn_view_create(exec, &store->arrays.v[axis], "particles", ARRAY_FLAGS, 1));
    }
    QN_TRY(qn_view_create(exec, &store->arrays.id, "particles", ARRAY_FLAGS, 1));
    QN_TRY(qn_view_create(exec, &store->spare.reals, "particles", ARRAY_FLAGS, 1));
    QN_TRY(qn_view_create(exec, &store->arrays.species, "particle species", ARRAY_FLAGS, 1));
    QN_TRY(qn_view_create(exec, &store->bin, "bins", ARRAY_FLAGS, 1));
    QN_TRY(qn_view_create(exec, &store->order, "cell lists", ARRAY_FLAGS, 1));
    QN_TRY(qn_view_create(exec, &store->new_offsets, "new particle offsets", ARRAY_FLAGS, 1));
    QN_TRY(qn_view_create(exec, &store->cursors, "cursors", QN_DEVICE, CURSORS));
    return qn_migration_create(sim->comm, exec, &store->migration);
}

void particle_arrays_free(qn_exec *exec, particle_arrays *arrays) {
    qn_f64_1d *reals[REAL_ARRAYS];
    const int count = real_arrays(arrays, reals);
    for (int n = 0; n < count; n++) qn_view_free(exec, reals[n]);
    qn_view_free(exec, &arrays->id);
    qn_view_free(exec, &arrays->species);
}

void particles_destroy(simulation *sim) {
    particle_store *store = &sim->particles;
    particle_arrays_free(sim->exec, &store->arrays);
    qn_view_free(sim->exec, &store->spare.reals);
    qn_view_free(sim->exec, &store->bin);
    qn_view_free(sim->exec, &store->order);
    qn_view_free(sim->exec, &store->new_offsets);
    qn_view_free(sim->exec, &store->cursors);
    qn_migration_destroy(store->migration);
}

qn_status particles_add_energies(simulation *sim, bool erot, bool evib) {
    particle_arrays *arrays = &sim->particles.arrays;
    const int64_t room = arrays->id.extent[0];
    if (erot && !arrays->erot.data) {
        QN_TRY(qn_view_create(sim->exec, &arrays->erot, "particles", QN_DEVICE, room));
    }
    if (evib && !arrays->evib.data) {
        QN_TRY(qn_view_create(sim->exec, &arrays->evib, "particles", QN_DEVICE, room));
    }
    return QN_OK;
}

qn_status particles_require_room(simulation *sim, double more) {
    qn_f64_1d *reals[REAL_ARRAYS];
    const double id_species_lists_spare = 8 + 1 + 8 + 8;
    const double bytes = 8.0 * real_arrays(&sim->particles.arrays, reals) + id_species_lists_spare;
    snapshot_keep_memory(sim, more);
    QN_TRY(qn_require_memory(sim->app, "storing the particles", (more + more / 64) * bytes, 0));
    const double most =
        qn_comm_reduce_f64(sim->comm, QN_OP_MAX, (double)sim->particles.count + more);
    if (most <= RANK_PARTICLE_LIMIT) return QN_OK;
    return qn_fail(QN_BAD_INPUT,
                   "a rank would have %.4g particles, and can have %d; use more ranks", most,
                   RANK_PARTICLE_LIMIT);
}

qn_status particles_reserve(simulation *sim, int64_t count) {
    particle_store *store = &sim->particles;
    qn_exec *exec = sim->exec;
    if (count > RANK_PARTICLE_LIMIT) {
        return qn_fail(QN_SYSTEM_FAILED, "a rank has more than %d particles; use more ranks",
                       RANK_PARTICLE_LIMIT);
    }
    /* A first filling gets little room to spare, and later growth an eighth. */
    const int64_t room = count + count / 64 + store->count / 8 + 256;
    qn_f64_1d *reals[REAL_ARRAYS];
    const int arrays = real_arrays(&store->arrays, reals);
#define GROW(view)                                                                                 \
    if ((view)->extent[0] < count) QN_TRY(qn_view_resize(exec, view, room))
    for (int n = 0; n < arrays; n++) GROW(reals[n]);
    GROW(&store->arrays.id);
    GROW(&store->arrays.species);
    GROW(&store->spare.reals);
    GROW(&store->bin);
    GROW(&store->order);
#undef GROW
    return QN_OK;
}

void particles_changed(simulation *sim) {
    sim->lists.state = LISTS_STALE;
    sim->version++;
}

qn_status particles_reorder(simulation *sim) {
    particle_store *store = &sim->particles;
    particle_arrays *arrays = &store->arrays;
    qn_exec *exec = sim->exec;
    const qn_const_i32_1d order = qn_view_range(store->order, 0, store->count).ro;
    qn_f64_1d *reals[REAL_ARRAYS];
    const int count = real_arrays(arrays, reals);
    for (int n = 0; n < count; n++) {
        if (reals[n] == &arrays->x[2] && sim->domain.grid.dimension == 2) continue;
        const qn_f64_1d filled = store->spare.reals;
        QN_TRY(qn_launch(exec, gather_reals, store->count, filled, reals[n]->ro, order));
        store->spare.reals = *reals[n];
        *reals[n] = filled;
    }
    const qn_i64_1d ids = store->spare.ids;
    QN_TRY(qn_launch(exec, gather_ids, store->count, ids, arrays->id.ro, order));
    store->spare.ids = arrays->id;
    arrays->id = ids;
    if (sim->gas.species_count > 1) {
        qn_u8_1d species;
        QN_TRY(qn_view_wrap(exec, &species, "spare species", QN_DEVICE,
                            (uint8_t *)store->spare.ids.data, store->count));
        QN_TRY(qn_launch(exec, gather_species, store->count, species, arrays->species.ro, order));
        QN_TRY(qn_copy_bytes(exec, arrays->species.data, QN_DEVICE, species.data, QN_DEVICE,
                             store->count));
    }
    return qn_launch(exec, count_up, store->count, store->order);
}

void particles_leaving_lists(const simulation *sim, qn_i32_1d *leaving, qn_i32_1d *destination) {
    const qn_i64_1d *spare = &sim->particles.spare.ids;
    *leaving = (qn_i32_1d){.data = (int32_t *)spare->data,
                           .extent = {spare->extent[0]},
                           .stride = {1},
                           .origin = {"leaving", spare->origin.flags, 0}};
    *destination = *leaving;
    destination->data += spare->extent[0];
}

enum { MIGRATING_ARRAYS = REAL_ARRAYS + 2 };

static int migrating_arrays(particle_arrays *arrays, qn_view_slot columns[MIGRATING_ARRAYS]) {
    qn_f64_1d *reals[REAL_ARRAYS];
    int count = real_arrays(arrays, reals);
    for (int n = 0; n < count; n++) columns[n] = QN_VIEW_SLOT(reals[n]);
    columns[count++] = QN_VIEW_SLOT(&arrays->id);
    columns[count++] = QN_VIEW_SLOT(&arrays->species);
    return count;
}

qn_status particles_migrate(simulation *sim, int64_t count) {
    particle_store *store = &sim->particles;
    qn_view_slot columns[MIGRATING_ARRAYS];
    const int column_count = migrating_arrays(&store->arrays, columns);
    qn_i32_1d leaving, destination;
    particles_leaving_lists(sim, &leaving, &destination);
    const int64_t before = store->count;
    QN_TRY(qn_migrate_listed(store->migration, columns, column_count, &store->count,
                             qn_view_range(leaving, 0, count).ro,
                             qn_view_range(destination, 0, count).ro, QN_FILL_HOLES));
    if (count > 0) {
        QN_TRY(qn_view_fill(sim->exec, qn_view_range(store->cursors, CURSOR_LEAVING, CURSORS), 0));
    }
    QN_TRY(particles_reserve(sim, store->count));
    particles_leaving_lists(sim, &leaving, &destination);
    return lists_follow_migration(sim, qn_view_range(leaving, 0, count).ro, before);
}

qn_status particles_go_home(simulation *sim) {
    particle_store *store = &sim->particles;
    particles_changed(sim);
    QN_TRY(qn_launch(sim->exec, find_particle_owners, store->count, store->arrays, sim->domain.grid,
                     sim->domain.cuts.ro, store->bin));
    qn_view_slot columns[MIGRATING_ARRAYS];
    const int column_count = migrating_arrays(&store->arrays, columns);

    /* Buffers for this many particles are not worth keeping. */
    qn_migration *migration;
    QN_TRY(qn_migration_create(sim->comm, sim->exec, &migration));
    const qn_status status = qn_migrate(migration, columns, column_count, &store->count,
                                        qn_view_range(store->bin, 0, store->count).ro);
    qn_migration_destroy(migration);
    QN_TRY(status);
    sim->lists.drift = INFINITY;
    return particles_reserve(sim, store->count);
}
