#include "collide/collider.h"

#include "collide/chains.h"

static vss_pair pair_from_row(const vss_row *row, double first_mass, double second_mass) {
    const double total = first_mass + second_mass, reduced = first_mass * second_mass / total;
    const double area = PI * row->diameter * row->diameter;
    return (vss_pair){.scale = area * pow(2 * BOLTZMANN * row->tref / reduced, row->omega - 0.5) /
                               tgamma(2.5 - row->omega),
                      .power = 1 - row->omega,
                      .inverse_alpha = 1 / row->alpha,
                      .first_share = first_mass / total,
                      .second_share = second_mass / total,
                      .reduced_mass = reduced,
                      .omega = row->omega};
}

qn_status collider_upload(gas_collider *model) {
    particle_store *p = model->particles;
    species_data *species = p->gas->species;
    const int count = model->species_count;
    vss_pair_1d pairs;
    QN_TRY(qn_view_create(p->exec, &pairs, "species pairs", QN_HOST, (int64_t)count * count));
    for (int first = 0; first < count; first++) {
        const vss_row *own = &model->rows[first * count + first];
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
    return particles_match_gas(p);
}

qn_status collider_require_species(const gas_collider *model) {
    const particle_store *p = model->particles;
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
static double starting_vremax(const gas_collider *model, int first_group, int second_group) {
    const gas_description *gas = model->particles->gas;
    const mixture *mix = &gas->mixtures[model->mixture];
    const double temp = model->starting_temp;
    double largest = 0;
    for (int first = 0; first < gas->species_count; first++) {
        for (int second = 0; second < gas->species_count; second++) {
            const species_data *a = &gas->species[first], *b = &gas->species[second];
            if (a->group != first_group || b->group != second_group) continue;
            const double diameter = model->rows[first * gas->species_count + second].diameter;
            const double mass = fmin(gas->species[mix->species[first]].mass,
                                     gas->species[mix->species[second]].mass);
            const double speed = sqrt(2 * BOLTZMANN * temp / mass);
            largest = fmax(largest, 2 * PI * diameter * diameter * speed);
        }
    }
    return largest;
}

static qn_status reset_cells(const gas_collider *model) {
    const particle_store *p = model->particles;
    const int groups = p->lists.groups;
    for (int first = 0, pair = 0; first < groups; first++) {
        for (int second = first; second < groups; second++, pair++) {
            const qn_f64_1d vremax = field_column(p->domain, model->vremax, pair);
            QN_TRY(qn_view_fill(p->exec, vremax, starting_vremax(model, first, second)));
        }
    }
    return qn_view_fill(p->exec, model->remain, 0);
}

/* A mode that the model leaves out holds no energy. This waits for a step, since a
 * `collide_modify` may yet bring the mode back. */
static qn_status empty_unused_modes(particle_store *p) {
    const particle_arrays *arrays = &p->arrays;
    if (arrays->erot.data && !p->gas->rotate) QN_TRY(qn_view_fill(p->exec, arrays->erot, 0));
    if (arrays->evib.data && !p->gas->vibrate) QN_TRY(qn_view_fill(p->exec, arrays->evib, 0));
    p->clock->version++;
    return QN_OK;
}

qn_status collider_set_up(gas_collider *model, bool continues) {
    particle_store *p = model->particles;
    model->audit = (collision_findings){0};
    if (!p->gas->collides) return lists_set_groups(p, 1);
    QN_TRY(collider_require_species(model));
    const mixture *mix = &p->gas->mixtures[model->mixture];
    if (mix->members != p->gas->species_count) {
        return qn_fail(QN_BAD_INPUT, "the collision mixture %s must hold every species", mix->name);
    }
    const int pairs = mix->groups * (mix->groups + 1) / 2;
    const bool kept = model->vremax.extent[1] == pairs;
    if (!kept || model->starting_temp == 0) {
        model->starting_temp = mixture_state(p->gas, mix).temp;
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
    QN_TRY(particles_match_gas(p));
    if (model->run->last > p->clock->step) QN_TRY(empty_unused_modes(p));
    QN_TRY(lists_set_groups(p, mix->groups));

    if (!kept) {
        const double bytes = (double)p->domain->set.count * (16.0 * pairs + 4.0 * mix->groups);
        QN_TRY(qn_require_memory(p->app, "storing the collision groups", bytes, 0));
    }
    QN_TRY(field_fit(p->domain, &model->vremax, "vremax", pairs, QN_MIGRATES));
    QN_TRY(field_fit(p->domain, &model->remain, "remainders", pairs, QN_MIGRATES));
    model->restored = false;
    return kept && (continues || !model->reset_each_run) ? QN_OK : reset_cells(model);
}

static qn_status collide_along_chains(particle_store *p, const collision_plan *plan,
                                      events *tally) {
    collide_atom_chains_args args = {.plan = *plan,
                                     .chains = lists_chains(p),
                                     .capacity = p->lists.chain_capacity,
                                     .index_bits = lists_index_bits(p),
                                     .backwards = lists_turn_round(p),
                                     .tally = tally};
    const int threads = QN_MIN(qn_team_size(p->exec, 1), CHAIN_TEAM);
    const qn_shape league = qn_league(qn_ceil_div(p->domain->set.count, CHAIN_TEAM), threads, 1,
                                      qn_scratch_bytes(int64_t, args.capacity * threads));
    QN_TRY(qn_columns_borrow(&p->set, QN_FIELD(&args.overflow), "long chains", 1, 0));
    QN_TRY(plan->relaxes ? qn_launch_with(p->exec, collide_molecule_chains, league, args)
                         : qn_launch_with(p->exec, collide_atom_chains, league, args));
    qn_columns_return(&p->set, &args.overflow);
    particles_changed(p); /* the chains are used up */
    return QN_OK;
}

static qn_status launch_collisions(particle_store *p, const collision_plan *plan) {
    flight_tally *claimed;
    QN_TRY(events_claim(p, &claimed));
    events *tally = &claimed->counts;
    if (p->lists.state == LISTS_CHAINED) return collide_along_chains(p, plan, tally);
    if (runs_tuned_host(p)) return collide_on_host(p->exec, plan, tally);
    return qn_reduce_with(p->exec, collide, p->domain->set.count, tally, QN_DEVICE, *plan);
}

static qn_status collide_groups(gas_collider *model, collision_plan *plan, int pair) {
    particle_store *p = model->particles;
    const uint32_t purpose = RANDOM_GROUP_PAIRS + 2 * (uint32_t)pair;
    plan->key = random_key_now(p, purpose);
    plan->vremax = field_column(p->domain, model->vremax, pair);
    plan->remain = field_column(p->domain, model->remain, pair);
    if (!model->keeps_remainders)
        QN_TRY(qn_launch(p->exec, draw_remainders, p->domain->set.count, .grid = plan->grid,
                         .key = random_key_now(p, purpose + 1), .remain = plan->remain));
    return audit_is_due(p, model->run) ? audit_collisions(model, plan, launch_collisions)
                                       : launch_collisions(p, plan);
}

qn_status collide_particles(gas_collider *model) {
    particle_store *p = model->particles;
    const particle_arrays *arrays = &p->arrays;
    if (model->reset_every && p->clock->step % model->reset_every == 0) QN_TRY(reset_cells(model));
    collision_plan plan = {.particles = *arrays,
                           .gas = gas_of(p->gas),
                           .grid = p->domain->grid,
                           .lists = lists_sorted(p),
                           .pairs = model->pairs.ro,
                           .relaxes = arrays->erot.data || arrays->evib.data,
                           .variable_relaxation = model->variable_relaxation,
                           .exposure = p->clock->dt * p->gas->fnum};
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
