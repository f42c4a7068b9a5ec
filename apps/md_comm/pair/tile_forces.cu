/* The force kernels of the tuned GPU engine. A thread sums over one atom's list. */
#include "pair/tile_schedule.cuh"

namespace {

struct listed_pair {
    md_partners of;
    md_vectors d;
    double r2;
};

__device__ __forceinline__ listed_pair pair_of(const staged_atom &i, const staged_atom &j) {
    const md_vectors d = {i.x.x - j.x.x, i.x.y - j.x.y, i.x.z - j.x.z};
    return {{i.type, i.value, j.type, j.value, true}, d, md_square(d)};
}

/* Calls add(pair, from_knots) for an atom's pairs. It may skip those beyond the cutoff, and gives
 * the mask of the quartets of entries that it did not skip. With `Masked` that is known already. */
template <md_pair_style Style, bool Knots, bool Masked, class Stage, class Add>
__device__ __forceinline__ unsigned visit_pairs(const schedule &plan, const Stage &staged,
                                                const own_atom &atom, const staged_atom &self,
                                                Add add) {
    constexpr int width = md_tile_width(Knots);
    unsigned counted = 0;
    atom.visit_list<width, Masked>([&](const unsigned *twos, unsigned bit) {
        listed_pair pairs[width];
        int least_r2 = INT32_MAX;
#pragma unroll
        for (int n = 0; n < width; n++) {
            pairs[n] = pair_of(self, staged.at(twos[n / 2], n % 2));
            least_r2 = min(least_r2, __double2hiint(pairs[n].r2));
        }
        if (md_is_costly(Style) && !Masked && __all_sync(all_lanes, least_r2 > plan.cutoff2))
            return;
        counted |= bit;
        if (Knots && __any_sync(all_lanes, least_r2 < plan.knots.least_r2)) {
#pragma unroll 1
            for (int n = 0; n < width; n++) {
                const unsigned two = n < 2 ? twos[0] : twos[width / 2 - 1];
                add(pair_of(self, staged.at(two >> n % 2 * 16)), false);
            }
            return __syncwarp();
        }
#pragma unroll
        for (const listed_pair &pair : pairs) add(pair, Knots);
    });
    return counted;
}

/* The whole team calls it, and passes a barrier before it does so again. Tallies are stored in the
 * order of the tiles' cuts, which is repeatable. */
__device__ void store_tally(md_tally *tallies, const md_tile_list &list, int tile, md_tally tally) {
    __shared__ md_tally of_block[MD_TILE_THREADS / warp];
    md_tally *of_warp = of_block + threadIdx.y * (blockDim.x / warp);
    for (int step = warp / 2; step > 0; step /= 2) {
        tally.energy += __shfl_xor_sync(all_lanes, tally.energy, step);
        tally.beyond_table += __shfl_xor_sync(all_lanes, tally.beyond_table, step);
        for (double &virial : tally.virial) virial += __shfl_xor_sync(all_lanes, virial, step);
    }
    if (threadIdx.x % warp == 0) of_warp[threadIdx.x / warp] = tally;
    await_team<true>(threadIdx.y);

    /* Neighbouring threads write, as the memory is the host's. */
    if (threadIdx.x >= sizeof tally / sizeof(double)) return;
    double sum = 0;
    for (unsigned n = 0; n < blockDim.x / warp; n++)
        sum += reinterpret_cast<double *>(&of_warp[n])[threadIdx.x];
    reinterpret_cast<double *>(tallies + qn_at(list.order, tile))[threadIdx.x] = sum;
}

/* EAM's first pass. It also tells the second which parts of the lists to skip. */
template <bool Mixed, bool Knots>
__global__ void __launch_bounds__(MD_TILE_THREADS, Knots ? 1 : 2)
    embed_tiles(const __grid_constant__ md_tile_force_args k, const __grid_constant__ schedule plan,
                bool tallied) {
    using Stage = stage<false, Mixed>;
    const md_tile_list &list = k.tiles.list;
    const md_force_field &field = k.field;
    if (Knots) stage_knots(field.eam, plan.knots);
    md_tally tally = {};
    const auto embed = [&](const Stage &staged, const own_atom &atom, int32_t slot, bool real) {
        const knot_reader knots(field, plan.knots);
        const staged_atom self = staged.at(atom.both);
        double density = 0;
        const unsigned counted = visit_pairs<MD_STYLE_EAM, Knots, false>(
            plan, staged, atom, self, [&](const listed_pair &p, bool from_knots) {
                density += from_knots ? density_from_knots(knots, p.of, p.r2)
                                      : md_density_at(&field, &field.eam, &p.of, p.r2);
            });
        if (threadIdx.x % warp == 0) *atom.quartets = counted;
        if (real)
            qn_at(k.tiles.values, slot) = md_embed_atom(&field.eam, self.type, density, &tally);
    };
    visit_tiles<Stage, Knots, false>(k.tiles, plan.stage, embed, [&](int tile) {
        if (tallied) store_tally(k.tallies.data + list.order.extent[0], list, tile, tally);
        tally = {};
    });
}

/* What a fused step reads of an atom once it has the force. */
__device__ __forceinline__ void prefetch_motion(const md_tile_force_args &k, int32_t slot) {
    qn_prefetch(&qn_at(k.tiles.atoms.type, slot));
    for (int axis = 0; axis < 3; axis++) qn_prefetch(&MD_AT(k.tiles.atoms.v, slot, axis));
    if (!k.verlet.watch.built_x.data) return;
    for (int axis = 0; axis < 3; axis++) qn_prefetch(&MD_AT(k.verlet.watch.built_x, slot, axis));
}

template <md_pair_style Style, bool Mixed, bool Knots, bool Tallied>
__global__ void __launch_bounds__(MD_TILE_THREADS, Knots || Tallied ? 1 : 2)
    tile_forces(const __grid_constant__ md_tile_force_args k,
                const __grid_constant__ schedule plan) {
    constexpr bool is_eam = Style == MD_STYLE_EAM;
    constexpr md_variant variant = {Style, Mixed, true};
    using Stage = stage<is_eam, Mixed>;
    const md_force_field &field = k.field;
    const md_atom_arrays &atoms = k.tiles.atoms;
    const double unit = md_force_unit(&field, variant);
    if (Knots) stage_knots(field.eam, plan.knots);
    md_lane_tally sums = {};
    const auto find_force = [&](const Stage &staged, const own_atom &atom, int32_t slot,
                                bool real) {
        const knot_reader knots(field, plan.knots);
        const staged_atom self = staged.at(atom.both);
        const bool moves = !Tallied && k.next_x.data;
        if (moves) prefetch_motion(k, slot);
        md_vectors sum = {};
        visit_pairs<Style, Knots, is_eam>(
            plan, staged, atom, self, [&](const listed_pair &p, bool from_knots) {
                const md_pair_terms terms =
                    from_knots ? pair_from_knots(knots, Mixed, p.of, p.r2)
                               : md_pair_at(&field, &field.eam, variant, &p.of, p.r2);
                sum = md_add_scaled(sum, terms.fpair, p.d);
                if (Tallied) md_tally_pairs(&sums, terms, p.d);
            });
        if (!real) return;
        const md_vectors f = {__dmul_rn(unit, sum.x), __dmul_rn(unit, sum.y),
                              __dmul_rn(unit, sum.z)};
        if (moves)
            md_verlet_fused(&k.verlet, &atoms, md_one_slot(slot), self.x, f, &k.next_x);
        else
            md_store_vectors(&atoms.f, md_one_slot(slot), f);
    };
    visit_tiles<Stage, Knots, is_eam>(k.tiles, plan.stage, find_force, [&](int tile) {
        if (!Tallied) return;
        md_tally tally = {};
        md_tally_lanes(&tally, &sums, 0.5, unit);
        store_tally(k.tallies.data, k.tiles.list, tile, tally);
        sums = {};
    });
}

template <md_pair_style Style, bool Mixed>
qn_status launch_forces(qn_exec *exec, const md_tile_force_args &k, bool tallied) {
    constexpr bool is_eam = Style == MD_STYLE_EAM;
    static decltype(&tile_forces<Style, Mixed, false, false>) const kernels[2][2] = {
        {tile_forces<Style, Mixed, false, false>, tile_forces<Style, Mixed, false, true>},
        {tile_forces<Style, Mixed, is_eam, false>, tile_forces<Style, Mixed, is_eam, true>}};
    const md_eam_tables &eam = k.field.eam;
    const int functions = is_eam ? eam.density.functions + eam.types * (eam.types + 1) / 2 : 0;
    const schedule plan = schedule_of(exec, k, is_eam, functions);
    const bool knots = plan.knots.functions > 0;
    return launch(exec, tallied ? "md_tally_tiles" : "md_advance_tiles", kernels[knots][tallied],
                  knots || tallied, k, plan);
}

} // namespace

qn_status md_launch_tile_embedding(qn_exec *exec, const md_tile_force_args *args, bool tallied) {
    static decltype(&embed_tiles<true, true>)
        const kernels[2][2] = {{embed_tiles<false, false>, embed_tiles<false, true>},
                               {embed_tiles<true, false>, embed_tiles<true, true>}};
    const schedule plan = schedule_of(exec, *args, false, args->field.eam.density.functions);
    const bool knots = plan.knots.functions > 0;
    return launch(exec, "md_embed_tiles", kernels[args->field.mixed][knots], knots, *args, plan,
                  tallied);
}

qn_status md_launch_tile_forces(qn_exec *exec, const md_tile_force_args *args, bool tallied) {
#define LAUNCHES(style, name)                                                                      \
    {launch_forces<MD_STYLE_##style, false>, launch_forces<MD_STYLE_##style, true>},
    static decltype(&launch_forces<MD_STYLE_EAM, true>)
        const launches[][2] = {MD_PAIRWISE_STYLES(LAUNCHES) LAUNCHES(EAM, "eam")};
    return launches[args->field.style - 1][args->field.mixed](exec, *args, tallied);
}
