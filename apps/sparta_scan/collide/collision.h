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
} vss_pair;

QN_DECLARE_VIEWS(vss, pair, vss_pair);

/* The collisions of one pair of groups in one step. */
typedef struct {
    particle_arrays particles;
    gas_model gas;
    cell_grid grid;
    cell_lists lists;
    vss_const_pair_1d pairs; /* [first species * species + second species] */
    int32_t first_group, second_group;
    bool relaxes, variable_relaxation;
    double exposure; /* dt times the molecules in a particle */
    qn_random_key key;
    qn_f64_1d vremax, remain; /* for each cell: the largest sigma g so far, and a part attempt */
} collision_plan;

/* Where a cell's candidates stand in the lists' `order`. */
typedef struct {
    int32_t first_start, first_count, second_start, second_count;
} candidates;

QN_INLINE candidates candidates_of(const collision_plan *plan, int32_t cell) {
    const int64_t first = (int64_t)cell * plan->lists.groups + plan->first_group;
    const int64_t second = (int64_t)cell * plan->lists.groups + plan->second_group;
    candidates found;
    found.first_start = qn_at(plan->lists.offsets, first);
    found.first_count = qn_at(plan->lists.offsets, first + 1) - found.first_start;
    found.second_start = qn_at(plan->lists.offsets, second);
    found.second_count = qn_at(plan->lists.offsets, second + 1) - found.second_start;
    return found;
}

/* This step's attempts in a cell, which keeps the remainder. Gives -1 if there would be 2^31 or
 * more. */
QN_INLINE int32_t take_attempts(const collision_plan *plan, int32_t cell, int32_t first_count,
                                int32_t second_count) {
    const bool alike = plan->first_group == plan->second_group;
    const double pairs = (double)first_count * (second_count - alike) * (alike ? 0.5 : 1.0);
    const double due =
        pairs * qn_at(plan->vremax, cell) * (plan->exposure / grid_gas_volume(&plan->grid, cell)) +
        qn_at(plan->remain, cell);
    const double bounded = due < INT32_MAX ? due : -1;
    const int32_t attempts = (int32_t)bounded;
    qn_at(plan->remain, cell) = bounded - attempts;
    return attempts;
}

/* Blocks of an attempt's random numbers. Relaxation takes as many as it needs. */
enum { BLOCK_PARTNERS, BLOCK_DEFLECTION, BLOCK_RELAXATION };

QN_INLINE qn_random_key attempt_key(qn_random_key key, int32_t attempt) {
    key.salt += (uint32_t)attempt;
    return key;
}

typedef struct {
    int32_t first, second; /* places among the candidates */
    double threshold;      /* the attempt succeeds if sigma g / vremax is above it */
} partners;

QN_INLINE partners partners_of(const collision_plan *plan, qn_random_block bits,
                               int32_t first_count, int32_t second_count) {
    const int32_t alike = plan->first_group == plan->second_group;
    partners drawn;
    drawn.first = (int32_t)qn_below_of_u32((uint32_t)bits.first, (uint32_t)first_count);
    drawn.second =
        (int32_t)qn_below_of_u32((uint32_t)(bits.first >> 32), (uint32_t)(second_count - alike));
    drawn.second += alike & (drawn.second >= drawn.first);
    drawn.threshold = qn_uniform_of_u64(bits.second);
    return drawn;
}

QN_INLINE partners draw_partners(const collision_plan *plan, int64_t global_cell, int32_t attempt,
                                 int32_t first_count, int32_t second_count) {
    const qn_random_block bits =
        qn_random_block_at(attempt_key(plan->key, attempt), (uint64_t)global_cell, BLOCK_PARTNERS);
    return partners_of(plan, bits, first_count, second_count);
}

typedef struct {
    double x, y, z;
} vector;

QN_INLINE double square_of(vector a) {
    return fma(a.x, a.x, fma(a.y, a.y, a.z * a.z));
}

QN_INLINE vector difference_of(vector a, vector b) {
    const vector difference = {a.x - b.x, a.y - b.y, a.z - b.z};
    return difference;
}

/* a + factor b */
QN_INLINE vector shifted(vector a, double factor, vector b) {
    const vector sum = {fma(factor, b.x, a.x), fma(factor, b.y, a.y), fma(factor, b.z, a.z)};
    return sum;
}

QN_INLINE vector velocity_of(const particle_arrays *particles, int64_t i) {
    const vector v = {qn_at(particles->v[0], i), qn_at(particles->v[1], i),
                      qn_at(particles->v[2], i)};
    return v;
}

QN_INLINE void set_velocity(const particle_arrays *particles, int64_t i, vector v) {
    qn_at(particles->v[0], i) = v.x;
    qn_at(particles->v[1], i) = v.y;
    qn_at(particles->v[2], i) = v.z;
}

QN_INLINE int32_t pair_of(const collision_plan *plan, int64_t i, int64_t j) {
    return species_of(&plan->particles, &plan->gas, i) * (int32_t)plan->gas.species.extent[0] +
           species_of(&plan->particles, &plan->gas, j);
}

/* Sigma g for the square of a relative speed. Particles at rest to each other never meet. */
QN_INLINE double swept_volume(double scale, double power, double speed_squared) {
    const double swept = scale * power_of(speed_squared, power);
    return speed_squared > 1e-300 ? swept : 0;
}

/* A Beta(dof / 2, shape) number: the share of a collision's energy that a mode gets. */
QN_INLINE double draw_mode_share(qn_random *random, int dof, double shape) {
    for (;;) {
        double rest = 1;
        for (int pair = 0; pair < dof / 2; pair++) {
            rest *= power_of(qn_random_uniform(random), 1 / (shape + pair));
        }
        if (dof % 2 == 0 || qn_random_uniform(random) < sqrt(fabs(1 - rest))) return fabs(1 - rest);
    }
}

QN_INLINE double rotation_chance(const species_data *kind, double energy) {
    const double temp = energy / (BOLTZMANN * (2.5 - kind->omega + 0.5 * kind->rot_dof));
    const double ratio = kind->t_star / temp, half_pi_to_three_halves = 2.784163998415854;
    return (1 + half_pi_to_three_halves * sqrt(ratio) + (PI + PI * PI / 4) * ratio) /
           kind->z_infinity;
}

QN_INLINE double vibration_chance(const species_data *kind, double energy) {
    const double temp = energy / (BOLTZMANN * (3.5 - kind->omega));
    const double barrier = kind->c2 * power_of(temp, -1.0 / 3);
    return power_of(temp, kind->omega) * qn_exp(barrier < 700 ? -barrier : -700) / kind->c1;
}

QN_INLINE double draw_vibration_level(qn_random *random, double quantum, double total,
                                      double omega) {
    for (;;) {
        const double energy =
            floor(qn_random_uniform(random) * (floor(total / quantum) + 1)) * quantum;
        if (energy > total) continue;
        if (!(qn_random_uniform(random) > power_of(1 - energy / total, 1.5 - omega))) return energy;
    }
}

/* Lets particle i's modes share in the translational energy, and gives what is left of that. */
QN_INLINE double relax_particle(const collision_plan *plan, int64_t i, double omega, double energy,
                                qn_random *random) {
    const species_data *kind =
        &qn_at(plan->gas.species, species_of(&plan->particles, &plan->gas, i));
    if (plan->gas.rotate && kind->rot_dof) {
        const double total = energy + qn_at(plan->particles.erot, i);
        if (qn_random_uniform(random) <
            (plan->variable_relaxation ? rotation_chance(kind, total) : kind->rot_chance)) {
            const double taken = total * draw_mode_share(random, kind->rot_dof, 2.5 - omega);
            qn_at(plan->particles.erot, i) = taken;
            energy = total - taken;
        }
    }
    if (plan->gas.vibrate && kind->vib_dof) {
        const double total = energy + qn_at(plan->particles.evib, i);
        if (qn_random_uniform(random) <
            (plan->variable_relaxation ? vibration_chance(kind, total) : kind->vib_chance)) {
            const double taken =
                plan->gas.vibrate == VIBRATE_DISCRETE
                    ? draw_vibration_level(random, BOLTZMANN * kind->vib_temp, total, omega)
                    : total * draw_mode_share(random, kind->vib_dof, 2.5 - omega);
            qn_at(plan->particles.evib, i) = taken;
            energy = total - taken;
        }
    }
    return energy;
}

/* Relaxes both partners, and gives the square of their relative speed afterwards. */
QN_INLINE double relax_partners(const collision_plan *plan, const vss_pair *pair, int64_t i,
                                int64_t j, int64_t global_cell, int32_t attempt,
                                double speed_squared) {
    qn_random random = qn_random_start(attempt_key(plan->key, attempt), (uint64_t)global_cell);
    random.next_block = BLOCK_RELAXATION;
    const double before = 0.5 * pair->reduced_mass * speed_squared;
    double energy = before;
    for (int partner = 0; partner < 2; partner++) {
        energy = relax_particle(plan, partner ? j : i, pair->omega, energy, &random);
    }
    return speed_squared * (energy / before);
}

/* The cosine of the angle by which a relative velocity turns, and the way it turns. */
typedef struct {
    double cosine;
    qn_direction azimuth;
} turn;

QN_INLINE turn turn_of(qn_random_block bits, double inverse_alpha) {
    const turn drawn = {2 * power_of(qn_uniform_of_u64(bits.first), inverse_alpha) - 1,
                        qn_direction_of_turns(qn_uniform_of_u64(bits.second))};
    return drawn;
}

/* The change in the relative velocity g, whose square is to become `speed_squared`. */
QN_INLINE vector deflection(double cosine, qn_direction azimuth, vector g, double speed_squared) {
    const double speed = sqrt(speed_squared), inverse = 1 / sqrt(square_of(g));
    const double across = speed * sqrt(fabs(fma(-cosine, cosine, 1.0)));

    /* Two unit vectors across n, by a reflection that needs no branch. */
    const vector n = {g.x * inverse, g.y * inverse, g.z * inverse};
    const double sign = n.z < 0 ? -1 : 1, a = -1 / (sign + n.z), b = n.x * n.y * a;
    const vector first = {fma(sign * n.x, n.x * a, 1.0), sign * b, -sign * n.x};
    const vector second = {b, fma(n.y, n.y * a, sign), -n.y};

    const vector undone = {-g.x, -g.y, -g.z};
    const vector along = shifted(undone, speed * cosine, n);
    return shifted(shifted(along, across * azimuth.cos, first), across * azimuth.sin, second);
}

/* One attempt on particles i and j. Returns whether they collided. */
QN_INLINE bool attempt_collision(const collision_plan *plan, int64_t global_cell, int32_t attempt,
                                 int64_t i, int64_t j, double threshold, bool relaxes,
                                 double *vremax) {
    const vss_pair *pair = &qn_at(plan->pairs, pair_of(plan, i, j));
    const vector u = velocity_of(&plan->particles, i), w = velocity_of(&plan->particles, j);
    const vector g = difference_of(u, w);
    double speed_squared = square_of(g);
    const double swept = swept_volume(pair->scale, pair->power, speed_squared);
    *vremax = swept > *vremax ? swept : *vremax;
    if (!(swept > threshold * *vremax)) return false;
    if (relaxes) {
        speed_squared = relax_partners(plan, pair, i, j, global_cell, attempt, speed_squared);
    }
    const turn drawn = turn_of(qn_random_block_at(attempt_key(plan->key, attempt),
                                                  (uint64_t)global_cell, BLOCK_DEFLECTION),
                               pair->inverse_alpha);
    const vector change = deflection(drawn.cosine, drawn.azimuth, g, speed_squared);
    set_velocity(&plan->particles, i, shifted(u, pair->second_share, change));
    set_velocity(&plan->particles, j, shifted(w, -pair->first_share, change));
    return true;
}

/* Over local cells, whose lists are in order of id. */
typedef collision_plan collide_args;
QN_DECLARE_REDUCE(collide, events);

/* Over local cells: replaces each part attempt by a random one. */
typedef struct {
    cell_grid grid;
    qn_random_key key;
    qn_f64_1d remain;
} draw_remainders_args;
QN_DECLARE_KERNEL(draw_remainders);

/* `collide` for serial and openmp. */
QN_BEGIN_C
qn_status collide_on_host(qn_exec *exec, const collision_plan *plan, events *tally) QN_MUST_CHECK;
QN_END_C

#endif
