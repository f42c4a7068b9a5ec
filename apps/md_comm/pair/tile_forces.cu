/* The force kernels of the tuned GPU engine. A thread sums over one atom's list. */
#include "neighbor/tile_stage.cuh"
#include "pair/tile_forces.h"

namespace {

__device__ __forceinline__ int tile_of_block(const md_tile_args &k) {
    return (int)k.part.begin + (int)blockIdx.x;
}

/* Tallies are added in the tiles' own order, which is repeatable. */
__device__ int tally_place(const md_tile_list &list, int tile) {
    return list.order.data ? qn_at(list.order, tile) : tile;
}

dim3 blocks_of(const md_tile_args &k) {
    return dim3((unsigned)(k.part.end - k.part.begin));
}

/* An atom of the tile, and the start of its list. */
struct own_atom {
    const uint4 *packs;
    uint4 first_pack;
    unsigned place;
    int neighbors;
    int32_t slot;

    __device__ __forceinline__ own_atom(const md_tile_list &list, int tile, int n)
        : packs(packs_of(list, tile, n)), first_pack(__ldcs(packs)) {
        const unsigned both = qn_at(list.owned, tile, n);
        place = both & 0xffff;
        neighbors = both >> 16;
        slot = qn_at(list.staged, tile, place);
    }

    /* Calls visit(partners, offset) for each entry. */
    template <bool Slopes, bool Mixed, class Visit>
    __device__ __forceinline__ void visit_pairs(const stage<Slopes, Mixed> &staged,
                                                const double x[3], Visit visit) const {
        const double3 *position = staged.position;
        visit_list(packs, first_pack, neighbors, [&](unsigned j) {
            const md_partners of = {staged.type_at(place), Slopes ? staged.value[place] : 0,
                                    staged.type_at(j), Slopes ? staged.value[j] : 0, true};
            visit(of, md_vectors{x[0] - position[j].x, x[1] - position[j].y, x[2] - position[j].z});
        });
    }
};

__device__ void store_tally(md_tally *to, md_tally tally) {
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
    reinterpret_cast<double *>(to)[threadIdx.x] = sum;
}

__host__ __device__ int table_length(const md_splines &splines) {
    return 2 * splines.functions * splines.intervals;
}

/* Copies a table to shared memory and points at the copy. The whole block calls it, before a
 * barrier. */
__device__ __forceinline__ void stage_table(md_splines &splines, double2 *room) {
    const double2 *halves = reinterpret_cast<const double2 *>(splines.cubic);
    for (int n = threadIdx.x; n < table_length(splines); n += blockDim.x)
        room[n] = __ldg(halves + n);
    splines.cubic = reinterpret_cast<const double *>(room);
}

/* EAM's first pass. */
template <bool Mixed>
__global__ void __launch_bounds__(MD_TILE_THREADS, 2)
    embed_tiles(const __grid_constant__ md_tile_force_args k, bool tallied) {
    const md_tile_list &list = k.tiles.list;
    const stage<false, Mixed> staged(list.used.staged);
    md_eam_tables eam = k.field.eam;
    if (k.tables_staged) stage_table(eam.density, staged.rest);
    const int tile = tile_of_block(k.tiles), owned = owned_count(list, tile);
    staged.fill(k.tiles, tile, qn_at(list.staged, tile, 0));
    md_tally tally = {};
    for (int n = threadIdx.x; n < owned; n += blockDim.x) {
        const own_atom atom(list, tile, n);
        const double3 *self = &staged.position[atom.place];
        const double x[3] = {self->x, self->y, self->z};
        double density = 0;
        atom.visit_pairs(staged, x, [&](const md_partners &of, md_vectors d) {
            density += md_density_at(&k.field, &eam, &of, md_square(d));
        });
        qn_at(k.tiles.values, atom.slot) =
            md_embed_atom(&k.field.eam, staged.type_at(atom.place), density, &tally);
    }
    if (tallied)
        store_tally(&qn_at(k.tallies, list.staged.extent[0] + tally_place(list, tile)), tally);
}

template <md_pair_style Style, bool Mixed, bool Tallied>
__global__ void __launch_bounds__(MD_TILE_THREADS, Tallied ? 1 : 2)
    tile_forces(const __grid_constant__ md_tile_force_args k) {
    constexpr md_variant variant = {Style, Mixed, true};
    const md_tile_list &list = k.tiles.list;
    const stage<Style == MD_STYLE_EAM, Mixed> staged(list.used.staged);
    md_eam_tables eam = k.field.eam;
    if (Style == MD_STYLE_EAM && k.tables_staged) {
        stage_table(eam.density, staged.rest);
        stage_table(eam.pair, staged.rest + table_length(eam.density));
    }
    const int tile = tile_of_block(k.tiles), owned = owned_count(list, tile);
    staged.fill(k.tiles, tile, qn_at(list.staged, tile, 0));
    md_lane_tally sums = {};
    for (int n = threadIdx.x; n < owned; n += blockDim.x) {
        const own_atom atom(list, tile, n);
        const double3 *self = &staged.position[atom.place];
        const double x[3] = {self->x, self->y, self->z};
        md_vectors sum = {};
        atom.visit_pairs(staged, x, [&](const md_partners &of, md_vectors d) {
            const md_pair_terms terms = md_pair_at(&k.field, &eam, variant, &of, md_square(d));
            sum = md_add_scaled(sum, terms.fpair, d);
            if (Tallied) md_tally_pairs(&sums, terms, d);
        });
        const double unit = md_force_unit(&k.field, variant);
        const md_vectors f = {__dmul_rn(unit, sum.x), __dmul_rn(unit, sum.y),
                              __dmul_rn(unit, sum.z)};
        if (Tallied || !k.next_x.data)
            md_store_vectors(&k.tiles.atoms.f, md_one_slot(atom.slot), f);
        else
            md_verlet_fused(&k.verlet, &k.tiles.atoms, md_one_slot(atom.slot), {x[0], x[1], x[2]},
                            f, &k.next_x);
    }
    if (!Tallied) return;
    md_tally tally = {};
    md_tally_lanes(&tally, &sums, 0.5, md_force_unit(&k.field, variant));
    store_tally(&qn_at(k.tallies, tally_place(list, tile)), tally);
}

/* The shared memory of a launch: the staged atoms, and the tables too if they fit. */
int64_t fit_tables(qn_exec *exec, md_tile_force_args &k, int64_t atom_bytes, int64_t halves) {
    const int64_t table_bytes = halves * sizeof(double2);
    k.tables_staged = atom_bytes + table_bytes + MD_TILE_STATIC_BYTES <= qn_scratch_bytes_max(exec);
    return atom_bytes + k.tables_staged * table_bytes;
}

template <bool Mixed>
qn_status launch_embedding(qn_exec *exec, md_tile_force_args k, bool tallied) {
    const md_tile_list &list = k.tiles.list;
    const int64_t bytes = fit_tables(exec, k, stage<false, Mixed>::bytes(list.used.staged),
                                     table_length(k.field.eam.density));
    return qn_cuda_launch(exec, "md_embed_tiles", embed_tiles<Mixed>, blocks_of(k.tiles),
                          dim3(list.threads), bytes, k, tallied);
}

template <md_pair_style Style, bool Mixed>
qn_status launch_forces(qn_exec *exec, md_tile_force_args k, bool tallied) {
    const md_tile_list &list = k.tiles.list;
    const int64_t bytes =
        fit_tables(exec, k, stage<Style == MD_STYLE_EAM, Mixed>::bytes(list.used.staged),
                   (int64_t)table_length(k.field.eam.density) + table_length(k.field.eam.pair));
    return qn_cuda_launch(exec, tallied ? "md_tally_tiles" : "md_advance_tiles",
                          tallied ? tile_forces<Style, Mixed, true>
                                  : tile_forces<Style, Mixed, false>,
                          blocks_of(k.tiles), dim3(list.threads), bytes, k);
}

} // namespace

qn_status md_launch_tile_embedding(qn_exec *exec, const md_tile_force_args *args, bool tallied) {
    const auto launch = args->field.mixed ? launch_embedding<true> : launch_embedding<false>;
    return launch(exec, *args, tallied);
}

qn_status md_launch_tile_forces(qn_exec *exec, const md_tile_force_args *args, bool tallied) {
#define LAUNCHES(style, name)                                                                      \
    {launch_forces<MD_STYLE_##style, false>, launch_forces<MD_STYLE_##style, true>},
    static decltype(&launch_forces<MD_STYLE_EAM, true>)
        const launches[][2] = {MD_PAIRWISE_STYLES(LAUNCHES) LAUNCHES(EAM, "eam")};
    return launches[args->field.style - 1][args->field.mixed](exec, *args, tallied);
}
