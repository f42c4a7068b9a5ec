#include "step/collide.h"

#include <stdlib.h>

#include "kernels/chains.h"
#include "step/audit.h"
#include "step/events.h"
#include "step/lists.h"

static qn_status read_vss(void *context, qn_text *text) {
    const simulation *sim = context;
    return gas_read_vss(&sim->gas, text, sim->collider.variable_relaxation, sim->collider.rows);
}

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

static qn_status send_model_to_device(simulation *sim) {
    collider *model = &sim->collider;
    species_data *species = sim->gas.species;
    const int count = model->species_count;
    vss_pair_1d pairs;
    QN_TRY(qn_view_create(sim->exec, &pairs, "species pairs", QN_HOST, (int64_t)count * count));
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
    qn_view_free(sim->exec, &model->pairs);
    QN_TRY(qn_view_create(sim->exec, &model->pairs, "species pairs", QN_DEVICE, pairs.extent[0]));
    QN_TRY(qn_view_copy(sim->exec, model->pairs, pairs));
    qn_view_free(sim->exec, &pairs);
    return gas_update(sim);
}

/* Each `collide` makes a new model, on which no earlier `collide_modify` bears. */
static void forget_model(simulation *sim) {
    collider *model = &sim->collider;
    model->reset_every = 0;
    model->reset_each_run = model->keeps_remainders = true;
    sim->rotate = true;
    sim->vibrate = VIBRATE_NO;
    if (model->restored) return;
    model->starting_temp = 0;
    qn_view_free(sim->exec, &model->vremax);
    qn_view_free(sim->exec, &model->remain);
}

qn_status collide_command(void *state, qn_args *args) {
    simulation *sim = state;
    collider *model = &sim->collider;
    sim->version++;
    model->on = qn_arg_style(args, "collide style", "none|vss") == 1;
    forget_model(sim);
    if (!model->on) return qn_args_end(args);
    model->mixture = gas_arg_mixture(&sim->gas, args);
    const char *path = qn_arg_word(args, "VSS file");
    model->variable_relaxation =
        qn_arg_is(args, "relax") && qn_arg_choice(args, "relax", "constant|variable") == 1;
    if (qn_args_left(args)) qn_arg_unknown(args, "collide keyword");
    QN_TRY(qn_args_end(args));
    const int count = model->species_count = sim->gas.species_count;
    if (count == 0) return qn_args_fail(args, "collide must come after species");

    free(model->rows);
    QN_TRY(allocate("collision parameters", (int64_t)count * count, sizeof(vss_row),
                    (void **)&model->rows));
    QN_TRY(qn_deck_read(sim->app->deck, path, read_vss, sim));
    return send_model_to_device(sim);
}

qn_status collide_modify_command(void *state, qn_args *args) {
    simulation *sim = state;
    collider *model = &sim->collider;
    if (!model->on) return qn_args_fail(args, "collide_modify must come after collide vss");
    do {
        if (qn_arg_is(args, "vremax")) {
            model->reset_every = qn_arg_int(args, "vremax interval", 0, STEP_LIMIT);
            model->reset_each_run = qn_arg_yes_no(args, "vremax start flag");
        } else if (qn_arg_is(args, "remain")) {
            model->keeps_remainders = qn_arg_yes_no(args, "remain");
        } else if (qn_arg_is(args, "rotate")) {
            sim->rotate = qn_arg_choice(args, "rotate", "no|smooth") == 1;
        } else if (qn_arg_is(args, "vibrate")) {
            sim->vibrate = (vibration)qn_arg_choice(args, "vibrate", "no|smooth|discrete");
        } else if (qn_arg_is(args, "nearcp")) {
            if (qn_arg_yes_no(args, "nearcp")) {
                return qn_args_fail(args, "nearest-neighbour partners (nearcp) are not supported");
            }
            qn_args_skip(args, 1);
        } else if (qn_arg_is(args, "scheme")) {
            if (qn_arg_choice(args, "scheme", "ntc|mcf") == 1) {
                return qn_args_fail(args, "scheme mcf is not supported; use ntc");
            }
        } else if (qn_arg_is(args, "ambipolar")) {
            if (qn_arg_yes_no(args, "ambipolar")) {
                return qn_args_fail(args, "ambipolar collisions are not supported");
            }
        } else {
            qn_arg_unknown(args, "collide_modify keyword");
        }
    } while (qn_args_left(args));
    QN_TRY(qn_args_end(args));
    return gas_update(sim);
}

qn_status collider_require_species(const simulation *sim) {
    const collider *model = &sim->collider;
    if (!model->on) return qn_fail(QN_BAD_INPUT, "there is no collision model; use collide vss");
    if (model->species_count != sim->gas.species_count) {
        return qn_fail(QN_BAD_INPUT, "species were added after collide; repeat that command");
    }
    return QN_OK;
}

/* Twice the hard-sphere cross-section times the most probable speed, for the pair of species in
 * the two groups that has the largest. SPARTA takes species n's speed from the mixture's n-th
 * member. That only changes this first guess, and following it gives SPARTA's attempt counts. */
static double starting_vremax(const simulation *sim, int first_group, int second_group) {
    const gas_description *gas = &sim->gas;
    const mixture *mix = &gas->mixtures[sim->collider.mixture];
    const double temp = sim->collider.starting_temp;
    double largest = 0;
    for (int first = 0; first < gas->species_count; first++) {
        for (int second = 0; second < gas->species_count; second++) {
            const species_data *a = &gas->species[first], *b = &gas->species[second];
            if (a->group != first_group || b->group != second_group) continue;
            const double diameter =
                sim->collider.rows[first * gas->species_count + second].diameter;
            const double mass = fmin(gas->species[mix->species[first]].mass,
                                     gas->species[mix->species[second]].mass);
            const double speed = sqrt(2 * BOLTZMANN * temp / mass);
            largest = fmax(largest, 2 * PI * diameter * diameter * speed);
        }
    }
    return largest;
}

static qn_status reset_accounts(simulation *sim) {
    const collider *model = &sim->collider;
    const int groups = sim->lists.groups;
    for (int first = 0, pair = 0; first < groups; first++) {
        for (int second = first; second < groups; second++, pair++) {
            const qn_f64_1d vremax = field_column(model->vremax, pair);
            QN_TRY(qn_view_fill(sim->exec, vremax, starting_vremax(sim, first, second)));
        }
    }
    return qn_view_fill(sim->exec, model->remain, 0);
}

/* A mode that the model leaves out holds no energy. This waits for a step, since a
 * `collide_modify` may yet bring the mode back. */
static qn_status empty_unused_modes(simulation *sim) {
    const particle_arrays *arrays = &sim->particles.arrays;
    if (sim->run.last == sim->step) return QN_OK;
    if (arrays->erot.data && !sim->rotate) QN_TRY(qn_view_fill(sim->exec, arrays->erot, 0));
    if (arrays->evib.data && !sim->vibrate) QN_TRY(qn_view_fill(sim->exec, arrays->evib, 0));
    sim->version++;
    return QN_OK;
}

qn_status collider_set_up(simulation *sim) {
    collider *model = &sim->collider;
    if (!model->on) return lists_set_groups(sim, 1);
    QN_TRY(collider_require_species(sim));
    const mixture *mix = &sim->gas.mixtures[model->mixture];
    if (mix->members != sim->gas.species_count) {
        return qn_fail(QN_BAD_INPUT, "the collision mixture %s must hold every species", mix->name);
    }
    const int pairs = mix->groups * (mix->groups + 1) / 2;
    const bool kept = model->vremax.extent[1] == pairs;
    if (!kept || model->starting_temp == 0) {
        model->starting_temp = mixture_state(&sim->gas, mix).temp;
    }
    if (model->starting_temp == 0) {
        return qn_fail(QN_BAD_INPUT,
                       "the collision mixture %s needs a temperature above 0, or no "
                       "collision would ever be attempted",
                       mix->name);
    }
    for (int member = 0; member < mix->members; member++) {
        sim->gas.species[mix->species[member]].group = mix->group[member];
    }
    QN_TRY(gas_update(sim));
    QN_TRY(empty_unused_modes(sim));
    QN_TRY(lists_set_groups(sim, mix->groups));

    if (!kept) {
        const double bytes = (double)local_cells(sim) * (16.0 * pairs + 4.0 * mix->groups);
        QN_TRY(qn_require_memory(sim->app, "storing the collision groups", bytes, 0));
    }
    QN_TRY(field_fit(sim, &model->vremax, "vremax", pairs));
    QN_TRY(field_fit(sim, &model->remain, "remainders", pairs));
    model->restored = false;
    return kept && (sim->run.keeps_accounts || !model->reset_each_run) ? QN_OK
                                                                       : reset_accounts(sim);
}

static qn_status collide_along_chains(simulation *sim, const collision_plan *plan, events *tally) {
    const collide_atom_chains_args args = {.plan = *plan,
                                           .chains = lists_chains(sim),
                                           .capacity = sim->lists.chain_capacity,
                                           .index_bits = lists_index_bits(sim),
                                           .backwards = lists_turn_round(sim),
                                           .overflow = sim->particles.spare.ids,
                                           .tally = tally};
    const int threads = QN_MIN(qn_team_size(sim->exec, 1), CHAIN_TEAM);
    const qn_shape league = qn_league(qn_ceil_div(local_cells(sim), CHAIN_TEAM), threads, 1,
                                      qn_scratch_bytes(int64_t, args.capacity * threads));
    sim->lists.state = LISTS_STALE;
    return plan->relaxes ? qn_launch_with(sim->exec, collide_molecule_chains, league, args)
                         : qn_launch_with(sim->exec, collide_atom_chains, league, args);
}

static qn_status launch_collisions(simulation *sim, const collision_plan *plan) {
    flight_tally *claimed;
    QN_TRY(events_claim(sim, &claimed));
    events *tally = &claimed->counts;
    if (sim->lists.state == LISTS_CHAINED) return collide_along_chains(sim, plan, tally);
    if (runs_tuned_host(sim)) return collide_on_host(sim->exec, plan, tally);
    return qn_reduce_with(sim->exec, collide, local_cells(sim), tally, QN_DEVICE, *plan);
}

static qn_status collide_groups(simulation *sim, collision_plan *plan, int pair) {
    const collider *model = &sim->collider;
    const uint32_t purpose = RANDOM_GROUP_PAIRS + 2 * (uint32_t)pair;
    plan->key = random_key_now(sim, purpose);
    plan->vremax = field_column(model->vremax, pair);
    plan->remain = field_column(model->remain, pair);
    if (!model->keeps_remainders) {
        QN_TRY(qn_launch(sim->exec, draw_remainders, local_cells(sim), plan->grid,
                         random_key_now(sim, purpose + 1), plan->remain));
    }
    if (!audit_is_due(sim)) return launch_collisions(sim, plan);
    collision_audit audit;
    QN_TRY(audit_before_collisions(sim, plan, &audit));
    QN_TRY(launch_collisions(sim, plan));
    return audit_after_collisions(sim, &audit);
}

qn_status collide_particles(simulation *sim) {
    const collider *model = &sim->collider;
    const particle_arrays *arrays = &sim->particles.arrays;
    if (model->reset_every && sim->step % model->reset_every == 0) QN_TRY(reset_accounts(sim));
    collision_plan plan = {.particles = *arrays,
                           .gas = gas_of(sim),
                           .grid = sim->domain.grid,
                           .lists = lists_sorted(sim),
                           .pairs = model->pairs.ro,
                           .relaxes = arrays->erot.data || arrays->evib.data,
                           .variable_relaxation = model->variable_relaxation,
                           .exposure = sim->dt * sim->gas.fnum};
    const int groups = plan.lists.groups;
    for (int first = 0, pair = 0; first < groups; first++) {
        for (int second = first; second < groups; second++, pair++) {
            plan.first_group = first;
            plan.second_group = second;
            QN_TRY(collide_groups(sim, &plan, pair));
        }
    }
    sim->version++;
    return QN_OK;
}
