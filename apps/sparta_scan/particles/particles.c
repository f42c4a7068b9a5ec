#include "particles/particles.h"

enum { KEPT = QN_MIGRATES | QN_STORED };

qn_status sp_particles_create(qn_clock *clock, sp_gas_description *gas, sp_grid_domain *domain,
                              sp_particle_store *p) {
    qn_app *app = domain->app;
    *p = (sp_particle_store){.app = app,
                             .exec = app->exec,
                             .comm = app->comm,
                             .clock = clock,
                             .gas = gas,
                             .domain = domain,
                             .tuned = app->variant == 0,
                             .next_id = 1,
                             .lists = {.groups = 1, .measured_age = -1, .counted_age = -1}};
    qn_columns *set = &p->set;
    QN_TRY(qn_columns_create(app, (qn_columns_options){.headroom = 1.0 / 64}, set));

    /* In the order of sp_particle_record. */
    QN_TRY(qn_columns_add(set, QN_FIELD(&p->arrays.id), "id", 1, KEPT));
    for (int axis = 0; axis < 3; axis++)
        QN_TRY(qn_columns_add(set, QN_FIELD(&p->arrays.x[axis]), "x", 1, KEPT));
    for (int axis = 0; axis < 3; axis++)
        QN_TRY(qn_columns_add(set, QN_FIELD(&p->arrays.v[axis]), "v", 1, KEPT));
    QN_TRY(qn_columns_add(set, QN_FIELD(&p->arrays.species), "species", 1, KEPT));

    /* No stage of a step needs more than two indices, and two more or a word, for each particle. */
    QN_TRY(qn_columns_keep_scratch(set, sizeof(int32_t)));
    QN_TRY(qn_columns_keep_scratch(set, sizeof(int32_t)));
    QN_TRY(qn_columns_keep_scratch(set, sizeof(int64_t)));
    QN_TRY(qn_view_create(p->exec, &p->kept_flags, "new particles", QN_UNINITIALIZED, 0));
    QN_TRY(qn_view_create(p->exec, &p->kept, "new particles", QN_UNINITIALIZED, 0));
    return qn_view_create(p->exec, &p->events.pending, "tallies", QN_DEVICE, SP_PENDING_TALLIES);
}

void sp_particles_destroy(sp_particle_store *p) {
    qn_columns_destroy(&p->set);
    qn_view_free(p->exec, &p->kept_flags);
    qn_view_free(p->exec, &p->kept);
    qn_view_free(p->exec, &p->tallies.device);
    qn_view_free(p->exec, &p->lists.counts);
    qn_view_free(p->exec, &p->events.pending);
    qn_view_free(p->exec, &p->lists.offsets);
    qn_view_free(p->exec, &p->lists.heads);
}

qn_status sp_particles_add_energies(sp_particle_store *p, bool erot, bool evib) {
    if (erot && !p->arrays.erot.data)
        QN_TRY(qn_columns_add(&p->set, QN_FIELD(&p->arrays.erot), "erot", 1, KEPT));
    if (evib && !p->arrays.evib.data)
        QN_TRY(qn_columns_add(&p->set, QN_FIELD(&p->arrays.evib), "evib", 1, KEPT));
    return QN_OK;
}

qn_status sp_particles_match_gas(sp_particle_store *p) {
    const sp_gas_description *gas = p->gas;
    QN_TRY(sp_gas_upload(p->exec, p->gas));
    bool rotates = false, vibrates = false;
    for (int index = 0; index < gas->species_count && gas->collides; index++) {
        rotates = rotates || (gas->rotate && gas->species[index].rot_dof);
        vibrates = vibrates || (gas->vibrate && gas->species[index].vib_dof);
    }
    p->clock->version++;
    return sp_particles_add_energies(p, rotates, vibrates);
}

void sp_particles_keep_memory(sp_particle_store *p, double more) {
    const double sort_a_particle = 12, audit_a_cell = 9 + 8 * p->lists.groups;
    const double particles = (double)p->set.count + more, cells = (double)p->domain->set.count;
    const double unsorted = p->lists.offsets.data ? more : particles;
    qn_keep_memory_for_saving(
        p->app, unsorted * sort_a_particle + cells * (audit_a_cell + p->result_bytes),
        qn_items_bytes(fmax(particles, cells), p->set.record_bytes, p->app->ranks));
}

qn_status sp_particles_require_room(sp_particle_store *p, double more) {
    sp_particles_keep_memory(p, more);
    return qn_columns_require_room(&p->set, "particles", more, 0, 0);
}

void sp_particles_changed(sp_particle_store *p) {
    qn_columns_return(&p->set, &p->lists.bins);
    qn_columns_return(&p->set, &p->lists.links);
    qn_columns_return(&p->set, &p->lists.order);
    p->lists.state = SP_LISTS_STALE;
    p->clock->version++;
}

void sp_particles_rearranged(sp_particle_store *p) {
    sp_particles_changed(p);
    p->lists.counted_age = -1;
    p->lists.chain_capacity = 0;
}

qn_status sp_claim_ids(sp_particle_store *p, double count, int64_t *first) {
    *first = p->next_id;
    if (!((double)*first + count < 0x1p53))
        return qn_fail(QN_BAD_INPUT, "particle ids would pass 2^53; raise fnum");
    p->next_id += (int64_t)count;
    return QN_OK;
}
