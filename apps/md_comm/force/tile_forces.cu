/* The force kernels of the tuned GPU engine. A thread sums over one atom's list. */
#include "force/tile_stage.cuh"

namespace {

/* An atom of the tile, and the start of its list. */
struct own_atom {
    const uint4 *packs;
    uint4 first_pack;
    unsigned place;
    int neighbors;
    int32_t slot;

    __device__ __forceinline__ own_atom(const md_tile_list &list, int n)
        : packs(packs_of(list, n)), first_pack(__ldcs(packs)) {
        const unsigned both = qn_at(list.owned, blockIdx.x, n);
        place = both & 0xffff;
        neighbors = both >> 16;
        slot = qn_at(list.staged, blockIdx.x, place);
    }

    /* Calls visit(place, offset, its square) for each entry. */
    template <class Visit>
    __device__ __forceinline__ void visit_pairs(const double3 *position, const double x[3],
                                                Visit visit) const {
        visit_list(packs, first_pack, neighbors, [&](unsigned j) {
            const double d[3] = {x[0] - position[j].x, x[1] - position[j].y, x[2] - position[j].z};
            visit(j, d, d[0] * d[0] + d[1] * d[1] + d[2] * d[2]);
        });
    }
};

/* Squares compare as their bits do, which spares the floating-point units. */
__device__ __forceinline__ bool is_below(double square, double limit) {
    return (uint64_t)__double_as_longlong(square) < (uint64_t)__double_as_longlong(limit);
}

__device__ void store_tally(md_tally *to, md_tally tally, double scale) {
    __shared__ md_tally of_warp[MD_TILE_THREADS / warp];
    for (int step = warp / 2; step > 0; step /= 2) {
        tally.energy += __shfl_xor_sync(all_lanes, tally.energy, step);
        tally.beyond_table += __shfl_xor_sync(all_lanes, tally.beyond_table, step);
        for (double &virial : tally.virial) virial += __shfl_xor_sync(all_lanes, virial, step);
    }
    if (threadIdx.x % warp == 0) of_warp[threadIdx.x / warp] = tally;
    __syncthreads();

    /* Neighbouring threads write, as the memory is the host's. */
    if (threadIdx.x >= sizeof tally / sizeof(double)) return;
    double sum = 0;
    for (unsigned n = 0; n < blockDim.x / warp; n++)
        sum += reinterpret_cast<double *>(&of_warp[n])[threadIdx.x];
    reinterpret_cast<double *>(to)[threadIdx.x] = scale * sum;
}

/* ---- Lennard-Jones ---- */

/* 1 / r2 to the last bit or two, or zero if it is not wanted: a 20-bit guess, and a cubic step. */
__device__ __forceinline__ double reciprocal_if(bool wanted, double r2) {
    double guess;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(r2));
    guess = __hiloint2double(wanted ? __double2hiint(guess) : 0, 0);
    const double error = fma(-r2, guess, 1.0);
    return fma(guess, fma(error, error, error), guess);
}

/* A potential gives each pair's push in units of `unit()`. */
template <bool Mixed>
struct lennard_jones {
    using staged_atoms = stage<false, Mixed>;
    const md_field &field;
    const staged_atoms &staged;

    __device__ lennard_jones(const md_tile_args &k, const staged_atoms &atoms)
        : field(k.field), staged(atoms) {}

    static int64_t table_bytes(const md_tile_args &) { return 0; }

    __device__ double unit() const { return Mixed ? 1 : field.alike[MD_FORCE12]; }

    __device__ __forceinline__ md_pair operator()(unsigned i, unsigned j, double r2) const {
        const auto c = [&](int constant) {
            return md_constant(&field, Mixed ? MD_LJ_MIXED : MD_LJ_UNIFORM, constant,
                               staged.type_at(i), staged.type_at(j));
        };
        const bool near = is_below(r2, c(MD_CUT2));
        const double s2 = reciprocal_if(near, r2), s4 = s2 * s2, s6 = s4 * s2;
        const double push = s4 * s4 * fma(s4, s2, -c(MD_BALANCE));
        return {Mixed ? c(MD_FORCE12) * push : push,
                s6 * (c(MD_ENERGY12) * s6 - c(MD_ENERGY6)) - (near ? c(MD_OFFSET) : 0)};
    }
};

/* ---- EAM ---- */

/* Splines without the holes' function, in shared memory if the launch made room for them. */
struct table {
    const double2 *halves;
    int intervals;

    __host__ __device__ static int64_t length(const md_splines &splines) {
        return (splines.cubic.extent[0] - 1) * splines.cubic.extent[1] * 2;
    }

    /* The whole block calls it, before a barrier. */
    __device__ table(const md_splines &splines, bool staged, double2 *room)
        : halves(reinterpret_cast<const double2 *>(&qn_at(splines.cubic, 1, 0, 0))),
          intervals((int)splines.cubic.extent[1]) {
        if (!staged) return;
        for (int n = threadIdx.x; n < length(splines); n += blockDim.x) room[n] = __ldg(halves + n);
        halves = room;
    }

    /* The slope is per step. Lanes read the halves in either order, to use all banks. */
    __device__ __forceinline__ md_point at(int function, int interval, double t) const {
        const double2 *cubic = halves + 2 * ((function - 1) * intervals + interval);
        const bool swap = threadIdx.x % 2;
        const double2 a = cubic[swap], b = cubic[!swap], low = swap ? b : a, high = swap ? a : b;
        const double second = high.y * t + high.x, first = second * t + low.y;
        return {first * t + low.x, (high.y * t + second) * t + first};
    }
};

/* Where a distance falls in the tables. */
struct table_place {
    double per_r, t;
    int interval;

    __device__ __forceinline__ table_place(const md_splines &splines, double r2) {
        double guess;
        asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(r2));
        const double error = fma(-r2 * guess, guess, 1.0);
        per_r = fma(guess * error, fma(error, 0.375, 0.5), guess);
        const double place = r2 * per_r * splines.per_step;
        interval =
            (int)min((unsigned)__double2int_rz(place), (unsigned)splines.cubic.extent[1] - 1);
        t = fmin(place - interval, 1.0);
    }
};

template <bool Mixed>
struct embedded_atom {
    using staged_atoms = stage<true, Mixed>;
    const md_field &field;
    const staged_atoms &staged;
    table density, pair;

    __device__ embedded_atom(const md_tile_args &k, const staged_atoms &atoms)
        : field(k.field), staged(atoms), density(field.density, k.tables_staged, atoms.rest),
          pair(field.pair, k.tables_staged, atoms.rest + table::length(field.density)) {}

    static int64_t table_bytes(const md_tile_args &k) {
        return (table::length(k.field.density) + table::length(k.field.pair)) * sizeof(double2);
    }

    __device__ double unit() const { return 1; }

    __device__ __forceinline__ md_pair operator()(unsigned i, unsigned j, double r2) const {
        if (!is_below(r2, field.alike[MD_CUT2])) return {0, 0};
        const table_place at(field.density, r2);
        const int type_i = staged.type_at(i), type_j = staged.type_at(j);
        const int of_j = md_density_function(&field, type_j, type_i);
        const int of_i = md_density_function(&field, type_i, type_j);
        const double from_j = density.at(of_j, at.interval, at.t).slope;
        const double from_i = type_i == type_j ? from_j : density.at(of_i, at.interval, at.t).slope;
        const md_point z = pair.at(md_pair_function(&field, type_i, type_j), at.interval, at.t);
        const double energy = z.value * at.per_r;
        const double per_step =
            staged.slope[i] * from_j + staged.slope[j] * from_i + z.slope * at.per_r;
        return {(energy * at.per_r - per_step * field.density.per_step) * at.per_r, energy};
    }
};

/* EAM's first pass. Its tallies follow those of the forces. */
template <bool Mixed>
__global__ void __launch_bounds__(MD_TILE_THREADS, 2)
    embed_tiles(const __grid_constant__ md_tile_args k, bool tallied) {
    const stage<false, Mixed> staged(k.list.used.staged);
    const table densities(k.field.density, k.tables_staged, staged.rest);
    const int owned = owned_count(k.list);
    staged.fill(k, qn_at(k.list.staged, blockIdx.x, 0));
    md_tally tally = {};
    int beyond_table = 0;
    for (int n = threadIdx.x; n < owned; n += blockDim.x) {
        const own_atom atom(k.list, n);
        const double3 *self = &staged.position[atom.place];
        const double x[3] = {self->x, self->y, self->z};
        const int type = staged.type_at(atom.place);
        double density = 0;
        atom.visit_pairs(staged.position, x, [&](unsigned j, const double *, double r2) {
            if (!is_below(r2, k.field.alike[MD_CUT2])) return;
            const table_place at(k.field.density, r2);
            const int function = md_density_function(&k.field, staged.type_at(j), type);
            density += densities.at(function, at.interval, at.t).value;
        });
        const md_point embedding = md_embed(&k.field, type, density);
        qn_at(k.slope, atom.slot) = embedding.slope;
        tally.energy += embedding.value;
        beyond_table += density > k.field.density_limit;
    }
    tally.beyond_table = beyond_table;
    if (tallied) store_tally(&qn_at(k.list.tallies, gridDim.x + blockIdx.x), tally, 1);
}

/* ---- Forces ---- */

template <class Potential, bool Tallied>
__global__ void __launch_bounds__(MD_TILE_THREADS, Tallied ? 1 : 2)
    tile_forces(const __grid_constant__ md_tile_args k) {
    const typename Potential::staged_atoms staged(k.list.used.staged);
    const Potential potential(k, staged);
    const int owned = owned_count(k.list);
    staged.fill(k, qn_at(k.list.staged, blockIdx.x, 0));
    md_tally tally = {};
    for (int n = threadIdx.x; n < owned; n += blockDim.x) {
        const own_atom atom(k.list, n);
        const double3 *self = &staged.position[atom.place];
        const double x[3] = {self->x, self->y, self->z};
        double f[3] = {};
        atom.visit_pairs(staged.position, x, [&](unsigned j, const double d[3], double r2) {
            const md_pair pair = potential(atom.place, j, r2);
            for (int axis = 0; axis < 3; axis++) f[axis] += pair.push * d[axis];
            if (Tallied) md_tally_add(&tally, pair.energy, pair.push, d);
        });
        for (double &force : f) force *= potential.unit();
        if (Tallied)
            for (int axis = 0; axis < 3; axis++) qn_at(k.f, atom.slot, axis) = f[axis];
        else
            md_move_on(&k.mover, atom.slot, x, f, &k.next_x);
    }

    /* Each pair was counted from both sides. */
    for (double &virial : tally.virial) virial *= potential.unit();
    if (Tallied) store_tally(&qn_at(k.list.tallies, blockIdx.x), tally, 0.5);
}

/* The shared memory of a launch: the staged atoms, and the tables too if they fit. */
int64_t fit_tables(qn_exec *exec, md_tile_args &k, int64_t atom_bytes, int64_t table_bytes) {
    k.tables_staged = atom_bytes + table_bytes + MD_TILE_STATIC_BYTES <= qn_scratch_bytes_max(exec);
    return atom_bytes + k.tables_staged * table_bytes;
}

template <bool Mixed>
qn_status launch_embedding(qn_exec *exec, md_tile_args k, bool tallied) {
    const int64_t bytes = fit_tables(exec, k, stage<false, Mixed>::bytes(k.list.used.staged),
                                     table::length(k.field.density) * sizeof(double2));
    return qn_cuda_launch(exec, "md_embed_tiles", embed_tiles<Mixed>, one_block_a_tile(k.list),
                          dim3(k.list.threads), bytes, k, tallied);
}

template <class Potential>
qn_status launch_forces(qn_exec *exec, md_tile_args k, bool tallied) {
    const int64_t bytes = fit_tables(exec, k, Potential::staged_atoms::bytes(k.list.used.staged),
                                     Potential::table_bytes(k));
    return qn_cuda_launch(exec, tallied ? "md_tally_tiles" : "md_advance_tiles",
                          tallied ? tile_forces<Potential, true> : tile_forces<Potential, false>,
                          one_block_a_tile(k.list), dim3(k.list.threads), bytes, k);
}

} // namespace

qn_status md_launch_tile_embedding(qn_exec *exec, const md_tile_args *args, bool tallied) {
    return (args->field.uniform ? launch_embedding<false> : launch_embedding<true>)(exec, *args,
                                                                                    tallied);
}

qn_status md_launch_tile_forces(qn_exec *exec, const md_tile_args *args, bool tallied) {
    const bool uniform = args->field.uniform;
    const auto launch =
        args->field.kind == MD_EAM
            ? (uniform ? launch_forces<embedded_atom<false>> : launch_forces<embedded_atom<true>>)
            : (uniform ? launch_forces<lennard_jones<false>> : launch_forces<lennard_jones<true>>);
    return launch(exec, *args, tallied);
}
