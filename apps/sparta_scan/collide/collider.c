#include "collide/collider.h"

#include <stdlib.h>

#include "collide/chains.h"

enum { MOST_DUE_WORKERS = 1 << 18 };

static void free_due_lists(sp_gas_collider *model) {
    qn_view_free(model->particles->exec, &model->due);
    qn_view_free(model->particles->exec, &model->due_cursors);
    qn_view_free(model->particles->exec, &model->due_totals);
}

void sp_collider_destroy(sp_gas_collider *model) {
    free(model->rows);
    qn_view_free(model->particles->exec, &model->pairs);
    free_due_lists(model);
}

static sp_vss_pair pair_from_row(const sp_vss_row *row, double first_mass, double second_mass) {
    const double total = first_mass + second_mass, reduced = first_mass * second_mass / total;
    const double area = SP_PI * row->diameter * row->diameter;
    return (sp_vss_pair){.scale = area *
                                  pow(2 * SP_BOLTZMANN * row->tref / reduced, row->omega - 0.5) /
                                  tgamma(2.5 - row->omega),
                         .power = 1 - row->omega,
                         .inverse_alpha = 1 / row->alpha,
                         .first_share = first_mass / total,
                         .second_share = second_mass / total,
                         .reduced_mass = reduced,
                         .omega = row->omega};
}

qn_status sp_collider_upload(sp_gas_collider *model) {
    sp_particle_store *p = model->particles;
    sp_species_data *species = p->gas->species;
    const int count = model->species_count;
    sp_pair_1d pairs;
    QN_TRY(qn_view_create(p->exec, &pairs, "species pairs", QN_HOST, (int64_t)count * count));
    for (int first = 0; first < count; first++) {
        const sp_vss_row *own = &model->rows[first * count + first];
        species[first].omega = own->omega;
        species[first].z_infinity = own->z_infinity;
        species[first].t_star = own->t_star;
        species[first].c1 = own->c1;
        species[first].c2 = own->c2;
        for (int second = 0; second < count; second++) {
            const int pair = first * count + second;
            qn_at(pairs, pair) =
                pair_from_row(&model->rows[pair], species[first].mass, species[second].mass);
        }
    }
    qn_view_free(p->exec, &model->pairs);
    QN_TRY(qn_view_create(p->exec, &model->pairs, "species pairs", QN_DEVICE, pairs.extent[0]));
    QN_TRY(qn_view_copy(p->exec, model->pairs, pairs));
    qn_view_free(p->exec, &pairs);
    return sp_particles_match_gas(p);
}

qn_status sp_collider_require_species(const sp_gas_collider *model) {
    const sp_particle_store *p = model->particles;
    if (!p->gas->collides)
        return qn_fail(QN_BAD_INPUT, "there is no collision model; use collide vss");
    if (model->species_count != p->gas->species_count) {
        return qn_fail(QN_BAD_INPUT, "species were added after collide; repeat that command");
    }
    return QN_OK;
}

/* Twice the hard-sphere cross-section times the most probable speed, for the pair of species in
 * the two groups that has the largest. SPARTA takes species n's speed from the mixture's n-th
 * member. That only changes this first guess, and following it gives SPARTA's attempt counts. */
static double starting_vremax(const sp_gas_collider *model, int first_group, int second_group) {
    const sp_gas_description *gas = model->particles->gas;
    const sp_mixture *mix = &gas->mixtures[model->mixture];
    const double temp = model->starting_temp;
    double largest = 0;
    for (int first = 0; first < gas->species_count; first++) {
        for (int second = 0; second < gas->species_count; second++) {
            const sp_species_data *a = &gas->species[first], *b = &gas->species[second];
            if (a->group != first_group || b->group != second_group) continue;
            const double diameter = model->rows[first * gas->species_count + second].diameter;
            const double mass = fmin(gas->species[mix->species[first]].mass,
                                     gas->species[mix->species[second]].mass);
            const double speed = sqrt(2 * SP_BOLTZMANN * temp / mass);
            largest = fmax(largest, 2 * SP_PI * diameter * diameter * speed);
        }
    }
    return largest;
}

/* All of them, or else those that a change of the grid has left with zeros. */
static qn_status reset_cells(const sp_gas_collider *model, bool all) {
    const sp_particle_store *p = model->particles;
    const int groups = p->lists.groups;
    for (int first = 0, pair = 0; first < groups; first++) {
        for (int second = first; second < groups; second++, pair++) {
            const qn_f64_1d vremax = sp_field_column(p->domain, model->vremax, pair);
            const double starting = starting_vremax(model, first, second);
            QN_TRY(all ? qn_view_fill(p->exec, vremax, starting)
                       : qn_launch(p->exec, sp_start_vremax, vremax.extent[0], .vremax = vremax,
                                   .starting = starting));
        }
    }
    return all ? qn_view_fill(p->exec, model->remain, 0) : QN_OK;
}

/* A mode that the model leaves out holds no energy. This waits for a step, since a
 * `collide_modify` may yet bring the mode back. */
static qn_status empty_unused_modes(sp_particle_store *p) {
    const sp_particle_arrays *arrays = &p->arrays;
    if (arrays->erot.data && !p->gas->rotate) QN_TRY(qn_view_fill(p->exec, arrays->erot, 0));
    if (arrays->evib.data && !p->gas->vibrate) QN_TRY(qn_view_fill(p->exec, arrays->evib, 0));
    p->clock->version++;
    return QN_OK;
}

qn_status sp_collider_set_up(sp_gas_collider *model, bool continues) {
    sp_particle_store *p = model->particles;
    model->audit = (sp_collision_findings){0};
    if (!p->gas->collides) return sp_lists_set_groups(p, 1);
    QN_TRY(sp_collider_require_species(model));
    const sp_mixture *mix = &p->gas->mixtures[model->mixture];
    if (mix->members != p->gas->species_count) {
        return qn_fail(QN_BAD_INPUT, "the collision mixture %s must hold every species", mix->name);
    }
    const int pairs = mix->groups * (mix->groups + 1) / 2;
    const bool kept = model->vremax.extent[1] == pairs;
    if (!kept || model->starting_temp == 0) {
        model->starting_temp = sp_mixture_state(p->gas, mix).temp;
    }
    if (model->starting_temp == 0) {
        return qn_fail(QN_BAD_INPUT,
                       "the collision mixture %s needs a temperature above 0, or no "
                       "collision would ever be attempted",
                       mix->name);
    }
    for (int member = 0; member < mix->members; member++) {
        p->gas->species[mix->species[member]].group = mix->group[member];
    }
    QN_TRY(sp_particles_match_gas(p));
    if (model->run->last > p->clock->step) QN_TRY(empty_unused_modes(p));
    QN_TRY(sp_lists_set_groups(p, mix->groups));

    if (!kept) {
        const double bytes = (double)p->domain->set.count * (16.0 * pairs + 4.0 * mix->groups);
        QN_TRY(qn_require_memory(p->app, "storing the collision groups", bytes, 0));
    }
    QN_TRY(sp_field_fit(p->domain, &model->vremax, "vremax", pairs, QN_MIGRATES));
    QN_TRY(sp_field_fit(p->domain, &model->remain, "remainders", pairs, QN_MIGRATES));
    model->restored = false;
    p->lists.allows_chains = model->nearest_of == 0;
    return reset_cells(model, !kept || (!continues && model->reset_each_run));
}

static qn_status collide_along_chains(sp_particle_store *p, const sp_collision_plan *plan,
                                      sp_events *tally) {
    sp_chain_work work = {.plan = *plan,
                          .chains = sp_lists_chains(p),
                          .capacity = p->lists.chain_capacity,
                          .id_bits = 64 - __builtin_clzll((uint64_t)p->next_id),
                          .lists_all = sp_lists_await_order(p),
                          .offsets = p->lists.offsets,
                          .tally = tally};
    work.backwards = sp_lists_reverse_pass(p) && !work.lists_all;
    QN_TRY(qn_columns_borrow(&p->set, QN_FIELD(&work.order), "cell lists", 1, 0));
    QN_TRY(sp_runs_tuned_host(p) ? sp_collide_chains_on_host(p->exec, &work)
                                 : sp_collide_chains_on_device(p->exec, &work));
    if (work.lists_all) QN_TRY(sp_lists_reorder(p, work.order.ro));
    qn_columns_return(&p->set, &work.order);
    sp_particles_changed(p); /* the chains are used up */
    return QN_OK;
}

static qn_status fit_due_lists(sp_gas_collider *model) {
    const sp_particle_store *p = model->particles;
    const int64_t cells = p->domain->set.count;
    if (model->due.data && model->due.extent[0] == cells) return QN_OK;
    free_due_lists(model);
    QN_TRY(qn_view_create(p->exec, &model->due, "due cells", QN_UNINITIALIZED, cells));
    QN_TRY(qn_view_create(p->exec, &model->due_cursors, "due cells", QN_UNINITIALIZED, cells + 1));
    return qn_view_create(p->exec, &model->due_totals, "due cells", QN_DEVICE, 1);
}

/* The lists take the place of the bins, and the last partners that of the members. */
static qn_status collide_due_cells(sp_gas_collider *model, const sp_collision_plan *plan,
                                   sp_events *tally) {
    sp_particle_store *p = model->particles;
    QN_TRY(fit_due_lists(model));
    sp_due_lists lists = {.plan = *plan,
                          .counts = p->lists.counts.ro,
                          .bins = qn_view_range(p->lists.bins, 0, p->set.count),
                          .cells = model->due,
                          .cursors = model->due_cursors,
                          .totals = model->due_totals,
                          .tally = tally,
                          .workers =
                              (int32_t)QN_MIN(p->domain->set.count / 4 + 1, MOST_DUE_WORKERS)};
    QN_TRY(qn_columns_borrow(&p->set, QN_FIELD(&lists.members), "due particles", 1, 0));
    QN_TRY(qn_columns_borrow(&p->set, QN_FIELD(&lists.ids), "due ids", 1, 0));
    lists.plan.lists.order = lists.bins.ro;
    lists.plan.last_partner = lists.members;
    QN_TRY(qn_zero_bytes(p->exec, lists.totals.data, QN_DEVICE, sizeof(int64_t)));
    QN_TRY(sp_runs_tuned_host(p) ? sp_collide_due_on_host(p->exec, &lists)
                                 : sp_collide_due_on_device(p->exec, &lists));
    qn_columns_return(&p->set, &lists.members);
    qn_columns_return(&p->set, &lists.ids);
    sp_particles_changed(p);
    return QN_OK;
}

static qn_status launch_collisions(sp_gas_collider *model, const sp_collision_plan *shared) {
    sp_particle_store *p = model->particles;
    sp_flight_tally *claimed;
    QN_TRY(sp_events_claim(p, &claimed));
    sp_events *tally = &claimed->counts;
    if (p->lists.state == SP_LISTS_CHAINED) return collide_along_chains(p, shared, tally);
    if (p->lists.state == SP_LISTS_BINNED) return collide_due_cells(model, shared, tally);
    sp_collision_plan plan = *shared;
    if (plan.nearest_of)
        QN_TRY(qn_columns_borrow(&p->set, QN_FIELD(&plan.last_partner), "last partners", 1, 0));
    QN_TRY(sp_runs_tuned_host(p)
               ? sp_collide_on_host(p->exec, &plan, (sp_const_due_1d){0}, tally)
               : qn_reduce_with(p->exec, sp_collide, p->domain->set.count, tally, QN_DEVICE, plan));
    qn_columns_return(&p->set, &plan.last_partner);
    return QN_OK;
}

static qn_status collide_groups(sp_gas_collider *model, sp_collision_plan *plan, int pair) {
    sp_particle_store *p = model->particles;
    const uint32_t purpose = SP_RANDOM_GROUP_PAIRS + 2 * (uint32_t)pair;
    plan->key = sp_random_key_now(p, purpose);
    plan->vremax = sp_field_column(p->domain, model->vremax, pair);
    plan->remain = sp_field_column(p->domain, model->remain, pair);
    if (!model->keeps_remainders)
        QN_TRY(qn_launch(p->exec, sp_draw_remainders, p->domain->set.count, .grid = plan->grid,
                         .key = sp_random_key_now(p, purpose + 1), .remain = plan->remain));
    return sp_audit_is_due(p, model->run) ? sp_audit_collisions(model, plan, launch_collisions)
                                          : launch_collisions(model, plan);
}

qn_status sp_collide_particles(sp_gas_collider *model) {
    sp_particle_store *p = model->particles;
    const sp_particle_arrays *arrays = &p->arrays;
    if (model->reset_every && p->clock->step % model->reset_every == 0)
        QN_TRY(reset_cells(model, true));
    sp_collision_plan plan = {.particles = *arrays,
                              .gas = sp_gas_of(p->gas),
                              .grid = p->domain->grid,
                              .lists = sp_lists_sorted(p),
                              .pairs = model->pairs.ro,
                              .relaxes = arrays->erot.data || arrays->evib.data,
                              .variable_relaxation = model->variable_relaxation,
                              .dt = p->clock->dt,
                              .attempt_limit = INT32_MAX,
                              .exposure = p->clock->dt * p->gas->fnum,
                              .nearest_of = model->nearest_of};
    const int groups = plan.lists.groups;
    for (int first = 0, pair = 0; first < groups; first++) {
        for (int second = first; second < groups; second++, pair++) {
            plan.first_group = first;
            plan.second_group = second;
            QN_TRY(collide_groups(model, &plan, pair));
        }
    }
    p->clock->version++;
    return QN_OK;
}
