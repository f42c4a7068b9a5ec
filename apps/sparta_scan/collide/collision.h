/* Collisions by the no-time-counter scheme (Bird, 1994), between variable soft spheres (Koura and
 * Matsumoto, 1991), with the exchange of internal energy of Borgnakke and Larsen (1975). Every form
 * of the kernel is built from these functions, and so gives the same bits.
 *
 * An attempt's random numbers are keyed by step, group pair, global cell and attempt number, and
 * it picks partners by their places in the cell's order of ids. */
#ifndef SPARTA_SCAN_COLLIDE_COLLISION_H
#define SPARTA_SCAN_COLLIDE_COLLISION_H

#include "grid/grid.h"
#include "particles/arrays.h"

typedef struct {
    double scale, power; /* the cross-section times the relative speed g is scale (g^2)^power */
    double inverse_alpha;
    double first_share, second_share; /* of the total mass */
    double reduced_mass, omega;
} sp_vss_pair;

QN_DECLARE_VIEWS(sp, pair, sp_vss_pair);

/* A cell that is due attempts, where only such cells are listed. */
typedef struct {
    int32_t cell, attempts, start, count;
} sp_due_cell;

QN_DECLARE_VIEWS(sp, due, sp_due_cell);

/* The collisions of one pair of groups in one step. */
typedef struct {
    sp_particle_arrays particles;
    sp_gas_model gas;
    sp_cell_grid grid;
    sp_cell_lists lists;
    sp_const_pair_1d pairs; /* [first species * species + second species] */
    int32_t first_group, second_group;
    bool relaxes, variable_relaxation;
    double dt, exposure;  /* that is dt times the molecules in a particle */
    double attempt_limit; /* INT32_MAX; as a constant, it would keep GCC from vectorising */
    qn_random_key key;
    qn_f64_1d vremax, remain; /* for each cell: the largest sigma g so far, and a part attempt */

    /* Unless it is 0, a second partner is the nearest of so many. Each place in the lists then has
     * the place of its last partner in this step. */
    int32_t nearest_of;
    qn_i32_1d last_partner;
} sp_collision_plan;

/* Where a cell's candidates stand in the lists' `order`. */
typedef struct {
    int32_t first_start, first_count, second_start, second_count;
} sp_candidates;

QN_INLINE sp_candidates sp_candidates_of(const sp_collision_plan *plan, int32_t cell) {
    const int64_t first = (int64_t)cell * plan->lists.groups + plan->first_group;
    const int64_t second = (int64_t)cell * plan->lists.groups + plan->second_group;
    sp_candidates found;
    found.first_start = qn_at(plan->lists.offsets, first);
    found.first_count = qn_at(plan->lists.offsets, first + 1) - found.first_start;
    found.second_start = qn_at(plan->lists.offsets, second);
    found.second_count = qn_at(plan->lists.offsets, second + 1) - found.second_start;
    return found;
}

/* This step's attempts in a cell, which keeps the remainder. Gives -1 if there would be 2^31 or
 * more. */
QN_INLINE int32_t sp_take_attempts(const sp_collision_plan *plan, int32_t cell, double volume,
                                   int32_t first_count, int32_t second_count) {
    const bool alike = plan->first_group == plan->second_group;
    const double pairs = (double)first_count * (second_count - alike) * (alike ? 0.5 : 1.0);
    const double due = pairs * qn_at(plan->vremax, cell) * sp_per_volume(plan->exposure, volume) +
                       qn_at(plan->remain, cell);
    const double bounded = due < plan->attempt_limit ? due : plan->attempt_limit;
    const int32_t attempts = (int32_t)bounded;
    qn_at(plan->remain, cell) = bounded - attempts;
    return attempts == INT32_MAX ? -1 : attempts;
}

/* Blocks of an attempt's random numbers. Relaxation takes as many as it needs. */
enum { SP_BLOCK_PARTNERS, SP_BLOCK_DEFLECTION, SP_BLOCK_RELAXATION };

QN_INLINE qn_random_key sp_attempt_key(qn_random_key key, int32_t attempt) {
    key.salt += (uint32_t)attempt;
    return key;
}

typedef struct {
    int32_t first, second; /* places among the candidates */
    double threshold;      /* the attempt succeeds if sigma g / vremax is above it */
} sp_partners;

QN_INLINE sp_partners sp_partners_of(const sp_collision_plan *plan, qn_random_block bits,
                                     int32_t first_count, int32_t second_count) {
    const int32_t alike = plan->first_group == plan->second_group;
    sp_partners drawn;
    drawn.first = (int32_t)qn_below_of_u32((uint32_t)bits.first, (uint32_t)first_count);
    drawn.second =
        (int32_t)qn_below_of_u32((uint32_t)(bits.first >> 32), (uint32_t)(second_count - alike));
    drawn.second += alike & (drawn.second >= drawn.first);
    drawn.threshold = qn_uniform_of_u64(bits.second);
    return drawn;
}

QN_INLINE sp_partners sp_draw_partners(const sp_collision_plan *plan, int64_t global_cell,
                                       int32_t attempt, int32_t first_count, int32_t second_count) {
    const qn_random_block bits = qn_random_block_at(sp_attempt_key(plan->key, attempt),
                                                    (uint64_t)global_cell, SP_BLOCK_PARTNERS);
    return sp_partners_of(plan, bits, first_count, second_count);
}

typedef struct {
    double x, y, z;
} sp_vec3;

QN_INLINE double sp_norm_squared(sp_vec3 a) {
    return fma(a.x, a.x, fma(a.y, a.y, a.z * a.z));
}

QN_INLINE sp_vec3 sp_subtract(sp_vec3 a, sp_vec3 b) {
    const sp_vec3 difference = {a.x - b.x, a.y - b.y, a.z - b.z};
    return difference;
}

/* a + factor b */
QN_INLINE sp_vec3 sp_add_scaled(sp_vec3 a, double factor, sp_vec3 b) {
    const sp_vec3 sum = {fma(factor, b.x, a.x), fma(factor, b.y, a.y), fma(factor, b.z, a.z)};
    return sum;
}

QN_INLINE sp_vec3 sp_velocity_of(const sp_particle_arrays *particles, int64_t i) {
    const sp_vec3 v = {qn_at(particles->v[0], i), qn_at(particles->v[1], i),
                       qn_at(particles->v[2], i)};
    return v;
}

QN_INLINE void sp_set_velocity(const sp_particle_arrays *particles, int64_t i, sp_vec3 v) {
    qn_at(particles->v[0], i) = v.x;
    qn_at(particles->v[1], i) = v.y;
    qn_at(particles->v[2], i) = v.z;
}

enum { SP_NO_PARTNER = -1 };

QN_INLINE void sp_forget_partners(const sp_collision_plan *plan, sp_candidates among) {
    for (int32_t n = 0; n < among.first_count; n++)
        qn_at(plan->last_partner, among.first_start + n) = SP_NO_PARTNER;
    for (int32_t n = 0; n < among.second_count && among.second_start != among.first_start; n++)
        qn_at(plan->last_partner, among.second_start + n) = SP_NO_PARTNER;
}

QN_INLINE void sp_note_partners(const sp_collision_plan *plan, int32_t first, int32_t second) {
    qn_at(plan->last_partner, first) = second;
    qn_at(plan->last_partner, second) = first;
}

QN_INLINE double sp_distance_squared(const sp_collision_plan *plan, int32_t i, int32_t j) {
    const qn_f64_1d *x = plan->particles.x;
    const double dx = qn_at(x[0], j) - qn_at(x[0], i), dy = qn_at(x[1], j) - qn_at(x[1], i);
    const double dz = plan->grid.dimension == 3 ? qn_at(x[2], j) - qn_at(x[2], i) : 0;
    return dx * dx + dy * dy + dz * dz;
}

/* Candidates whose positions are on their way from memory together. */
enum { SP_NEAREST_BATCH = 5 };

/* Goes round the candidates from the `drawn` one, for a partner of the particle in place `first` of
 * the lists: the first within its flight of a step, or else the nearest. Gives that one's place.
 * Two that last met each other do not meet again. */
QN_INLINE int32_t sp_nearest_partner(const sp_collision_plan *plan, sp_candidates among,
                                     int32_t first, int32_t drawn) {
    const bool alike = plan->first_group == plan->second_group;
    const int32_t i = qn_at(plan->lists.order, first);
    const int32_t tries = QN_MIN(plan->nearest_of, among.second_count - alike);
    const int32_t last = plan->last_partner.data ? qn_at(plan->last_partner, first) : SP_NO_PARTNER;
    const double reach = sp_norm_squared(sp_velocity_of(&plan->particles, i)) * plan->dt * plan->dt;
    int32_t nearest = among.second_start + drawn;
    double least = INFINITY;
    for (int32_t n = 0; n < tries && least > reach; n += SP_NEAREST_BATCH) {
        int32_t second[SP_NEAREST_BATCH];
        double squared[SP_NEAREST_BATCH];
        QN_UNROLL(5)
        for (int b = 0; b < SP_NEAREST_BATCH; b++) {
            const int32_t place = drawn + QN_MIN(n + b, tries - 1);
            second[b] =
                among.second_start + place - (place < among.second_count ? 0 : among.second_count);
            squared[b] = sp_distance_squared(plan, i, qn_at(plan->lists.order, second[b]));
        }
        QN_UNROLL(5)
        for (int b = 0; b < SP_NEAREST_BATCH; b++) {
            if (!(least > reach && squared[b] > 0 && squared[b] < least)) continue;
            if (second[b] == last && qn_at(plan->last_partner, last) == first) continue;
            least = squared[b];
            nearest = second[b];
        }
    }
    return nearest;
}

/* An attempt's partners, as places in the lists. */
QN_INLINE sp_partners sp_choose_partners(const sp_collision_plan *plan, int64_t global_cell,
                                         int32_t attempt, sp_candidates among, bool nearest) {
    sp_partners chosen =
        sp_draw_partners(plan, global_cell, attempt, among.first_count, among.second_count);
    chosen.first += among.first_start;
    chosen.second = nearest ? sp_nearest_partner(plan, among, chosen.first, chosen.second)
                            : among.second_start + chosen.second;
    return chosen;
}

QN_INLINE int32_t sp_pair_of(const sp_collision_plan *plan, int64_t i, int64_t j) {
    return sp_species_of(&plan->particles, &plan->gas, i) * (int32_t)plan->gas.species.extent[0] +
           sp_species_of(&plan->particles, &plan->gas, j);
}

/* Sigma g for the square of a relative speed. Particles at rest to each other never meet. */
QN_INLINE double sp_swept_volume(double scale, double power, double speed_squared) {
    const double swept = scale * sp_pow(speed_squared, power);
    return speed_squared > 1e-300 ? swept : 0;
}

/* A Beta(dof / 2, shape) number: the share of a collision's energy that a mode gets. */
QN_INLINE double sp_draw_mode_share(qn_random *random, int dof, double shape) {
    for (;;) {
        double rest = 1;
        for (int pair = 0; pair < dof / 2; pair++) {
            rest *= sp_pow(qn_random_uniform(random), 1 / (shape + pair));
        }
        if (dof % 2 == 0 || qn_random_uniform(random) < sqrt(fabs(1 - rest))) return fabs(1 - rest);
    }
}

QN_INLINE double sp_rotation_chance(const sp_species_data *kind, double energy) {
    const double temp = energy / (SP_BOLTZMANN * (2.5 - kind->omega + 0.5 * kind->rot_dof));
    const double ratio = kind->t_star / temp, half_pi_to_three_halves = 2.784163998415854;
    return (1 + half_pi_to_three_halves * sqrt(ratio) + (SP_PI + SP_PI * SP_PI / 4) * ratio) /
           kind->z_infinity;
}

QN_INLINE double sp_vibration_chance(const sp_species_data *kind, double energy) {
    const double temp = energy / (SP_BOLTZMANN * (3.5 - kind->omega));
    const double barrier = kind->c2 * sp_pow(temp, -1.0 / 3);
    return sp_pow(temp, kind->omega) * qn_exp(barrier < 700 ? -barrier : -700) / kind->c1;
}

QN_INLINE double sp_draw_vibration_level(qn_random *random, double quantum, double total,
                                         double omega) {
    for (;;) {
        const double energy =
            floor(qn_random_uniform(random) * (floor(total / quantum) + 1)) * quantum;
        if (energy > total) continue;
        if (!(qn_random_uniform(random) > sp_pow(1 - energy / total, 1.5 - omega))) return energy;
    }
}

/* Lets particle i's modes share in the translational energy, and gives what is left of that. */
QN_INLINE double sp_relax_particle(const sp_collision_plan *plan, int64_t i, double omega,
                                   double energy, qn_random *random) {
    const sp_species_data *kind =
        &qn_at(plan->gas.species, sp_species_of(&plan->particles, &plan->gas, i));
    if (plan->gas.rotate && kind->rot_dof) {
        const double total = energy + qn_at(plan->particles.erot, i);
        if (qn_random_uniform(random) <
            (plan->variable_relaxation ? sp_rotation_chance(kind, total) : kind->rot_chance)) {
            const double taken = total * sp_draw_mode_share(random, kind->rot_dof, 2.5 - omega);
            qn_at(plan->particles.erot, i) = taken;
            energy = total - taken;
        }
    }
    if (plan->gas.vibrate && kind->vib_dof) {
        const double total = energy + qn_at(plan->particles.evib, i);
        if (qn_random_uniform(random) <
            (plan->variable_relaxation ? sp_vibration_chance(kind, total) : kind->vib_chance)) {
            const double taken =
                plan->gas.vibrate == SP_VIBRATE_DISCRETE
                    ? sp_draw_vibration_level(random, SP_BOLTZMANN * kind->vib_temp, total, omega)
                    : total * sp_draw_mode_share(random, kind->vib_dof, 2.5 - omega);
            qn_at(plan->particles.evib, i) = taken;
            energy = total - taken;
        }
    }
    return energy;
}

/* Relaxes both partners, and gives the square of their relative speed afterwards. */
QN_INLINE double sp_relax_partners(const sp_collision_plan *plan, const sp_vss_pair *pair,
                                   int64_t i, int64_t j, int64_t global_cell, int32_t attempt,
                                   double speed_squared) {
    qn_random random = qn_random_start(sp_attempt_key(plan->key, attempt), (uint64_t)global_cell);
    random.next_block = SP_BLOCK_RELAXATION;
    const double before = 0.5 * pair->reduced_mass * speed_squared;
    double energy = before;
    for (int partner = 0; partner < 2; partner++) {
        energy = sp_relax_particle(plan, partner ? j : i, pair->omega, energy, &random);
    }
    return speed_squared * (energy / before);
}

/* The cosine of the angle by which a relative velocity turns, and the way it turns. */
typedef struct {
    double cosine;
    qn_direction azimuth;
} sp_scattering;

QN_INLINE sp_scattering sp_scattering_of(qn_random_block bits, double inverse_alpha) {
    const sp_scattering drawn = {2 * sp_pow(qn_uniform_of_u64(bits.first), inverse_alpha) - 1,
                                 qn_direction_of_turns(qn_uniform_of_u64(bits.second))};
    return drawn;
}

/* The change in the relative velocity g, whose square is to become `speed_squared`. */
QN_INLINE sp_vec3 sp_deflection(double cosine, qn_direction azimuth, sp_vec3 g,
                                double speed_squared) {
    const double speed = sqrt(speed_squared), inverse = 1 / sqrt(sp_norm_squared(g));
    const double across = speed * sqrt(fabs(fma(-cosine, cosine, 1.0)));

    /* Two unit vectors across n, by a reflection that needs no branch. */
    const sp_vec3 n = {g.x * inverse, g.y * inverse, g.z * inverse};
    const double sign = n.z < 0 ? -1 : 1, a = -1 / (sign + n.z), b = n.x * n.y * a;
    const sp_vec3 first = {fma(sign * n.x, n.x * a, 1.0), sign * b, -sign * n.x};
    const sp_vec3 second = {b, fma(n.y, n.y * a, sign), -n.y};

    const sp_vec3 undone = {-g.x, -g.y, -g.z};
    const sp_vec3 along = sp_add_scaled(undone, speed * cosine, n);
    return sp_add_scaled(sp_add_scaled(along, across * azimuth.cos, first), across * azimuth.sin,
                         second);
}

typedef struct {
    int32_t i;
    sp_vec3 v;
} sp_partner;

QN_INLINE sp_partner sp_partner_in(const sp_collision_plan *plan, int32_t place) {
    const int32_t i = qn_at(plan->lists.order, place);
    const sp_partner partner = {i, sp_velocity_of(&plan->particles, i)};
    return partner;
}

/* One attempt. Returns whether the two collided. */
QN_INLINE bool sp_attempt_collision(const sp_collision_plan *plan, int64_t global_cell,
                                    int32_t attempt, sp_partner first, sp_partner second,
                                    double threshold, bool relaxes, double *vremax) {
    const int64_t i = first.i, j = second.i;
    const sp_vss_pair *pair = &qn_at(plan->pairs, sp_pair_of(plan, i, j));
    const sp_vec3 u = first.v, w = second.v;
    const sp_vec3 g = sp_subtract(u, w);
    double speed_squared = sp_norm_squared(g);
    const double swept = sp_swept_volume(pair->scale, pair->power, speed_squared);
    *vremax = swept > *vremax ? swept : *vremax;
    if (!(swept > threshold * *vremax)) return false;
    if (relaxes) {
        speed_squared = sp_relax_partners(plan, pair, i, j, global_cell, attempt, speed_squared);
    }
    const sp_scattering drawn =
        sp_scattering_of(qn_random_block_at(sp_attempt_key(plan->key, attempt),
                                            (uint64_t)global_cell, SP_BLOCK_DEFLECTION),
                         pair->inverse_alpha);
    const sp_vec3 change = sp_deflection(drawn.cosine, drawn.azimuth, g, speed_squared);
    sp_set_velocity(&plan->particles, i, sp_add_scaled(u, pair->second_share, change));
    sp_set_velocity(&plan->particles, j, sp_add_scaled(w, -pair->first_share, change));
    return true;
}

/* All the attempts of a cell, whose last partners have been forgotten. Gives the collisions. With a
 * constant `simple`, for atoms whose partners are random, the rest is compiled out. */
QN_INLINE int32_t sp_collide_cell(const sp_collision_plan *plan, int32_t cell, sp_candidates among,
                                  int32_t attempts, bool simple) {
    const int64_t global_cell = sp_grid_global_cell(&plan->grid, cell);
    const bool nearest = !simple && plan->nearest_of, relaxes = !simple && plan->relaxes;
    double vremax = qn_at(plan->vremax, cell);
    int32_t collisions = 0;
    for (int32_t attempt = 0; attempt < attempts; attempt++) {
        const sp_partners chosen = sp_choose_partners(plan, global_cell, attempt, among, nearest);
        if (!sp_attempt_collision(plan, global_cell, attempt, sp_partner_in(plan, chosen.first),
                                  sp_partner_in(plan, chosen.second), chosen.threshold, relaxes,
                                  &vremax))
            continue;
        collisions++;
        if (nearest) sp_note_partners(plan, chosen.first, chosen.second);
    }
    qn_at(plan->vremax, cell) = vremax;
    return collisions;
}

QN_INLINE sp_candidates sp_due_candidates(sp_due_cell due) {
    const sp_candidates among = {due.start, due.count, due.start, due.count};
    return among;
}

/* Over local cells, whose lists are in order of id. */
typedef sp_collision_plan sp_collide_args;
QN_DECLARE_REDUCE(sp_collide, sp_events);

/* Over local cells: replaces each part attempt by a random one. */
typedef struct {
    sp_cell_grid grid;
    qn_random_key key;
    qn_f64_1d remain;
} sp_draw_remainders_args;
QN_DECLARE_KERNEL(sp_draw_remainders);

/* Over local cells: gives those that have no vremax yet the `starting` one. */
typedef struct {
    qn_f64_1d vremax;
    double starting;
} sp_start_vremax_args;
QN_DECLARE_KERNEL(sp_start_vremax);

/* `collide` for serial and openmp: of the `due` cells if that has data, and else of all. */
QN_BEGIN_C
qn_status sp_collide_on_host(qn_exec *exec, const sp_collision_plan *plan, sp_const_due_1d due,
                             sp_events *tally) QN_MUST_CHECK;
QN_END_C

#endif
