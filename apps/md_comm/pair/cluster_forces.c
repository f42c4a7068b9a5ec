/* The tuned CPU engine. Each pair is found once, and its force goes to both atoms. The `bool` and
 * md_variant parameters are constants at each call. This file is compiled without fused
 * multiply-adds of the compiler's choosing, so a step with a tally finds the same forces. */
#include <quern/native.h>

#include "pair/cluster_sweep.h"
#include "pair/forces.h"

/* ---- What all styles share ---- */

QN_INLINE void add_to(double *to, qn_pack value) {
    qn_pack_store(to, qn_pack_load(to) + value);
}

/* Adds the pairs' forces to an atom's sum, and the opposite to cluster j. */
QN_INLINE void add_forces(md_vectors *sum, md_rows f, int64_t j, qn_pack fpair, md_vectors d) {
    const md_vectors before = {qn_pack_load(f.x + j), qn_pack_load(f.y + j), qn_pack_load(f.z + j)};
    const md_vectors after = md_add_scaled(before, fpair, (md_vectors){-d.x, -d.y, -d.z});
    *sum = md_add_scaled(*sum, fpair, d);
    qn_pack_store(f.x + j, after.x);
    qn_pack_store(f.y + j, after.y);
    qn_pack_store(f.z + j, after.z);
}

/* The sums of a cluster's atoms, which are reduced all at once. */
typedef struct {
    qn_pack x[QN_PACK], y[QN_PACK], z[QN_PACK];
} cluster_sums;

QN_INLINE void keep_sum(cluster_sums *sums, int lane, md_vectors sum) {
    sums->x[lane] = sum.x;
    sums->y[lane] = sum.y;
    sums->z[lane] = sum.z;
}

QN_INLINE void add_sums(md_rows f, int64_t first, const cluster_sums *sums) {
    add_to(f.x + first, qn_pack_sums(sums->x));
    add_to(f.y + first, qn_pack_sums(sums->y));
    add_to(f.z + first, qn_pack_sums(sums->z));
}

/* ---- Pairwise styles ---- */

QN_INLINE void pairwise_column(const md_pair *pair, md_column column, md_variant variant,
                               bool tallied, md_tally *tally) {
    const md_atom_arrays *atoms = &pair->sys->atoms;
    const md_cluster_list *list = &pair->lists->clusters;
    const md_rows x = md_rows_of(atoms->x), f = md_rows_of(atoms->f);
    const int32_t *type = atoms->type.data, *count = list->count.data,
                  *cluster = list->cluster.data;
    const uint8_t *mask = list->mask.data;
    const md_force_field field = pair->field; /* a copy, which no store can be taken to change */

    md_lane_tally lanes = {0};
    int64_t entry = column.entry;
    for (int64_t first = column.begin; first < column.end; first += QN_PACK) {
        cluster_sums sums;
        for (int lane = 0; lane < QN_PACK; lane++) {
            const int64_t i = first + lane;
            const md_vectors atom = md_spread(x, i);
            md_vectors sum = {0};
            for (const int64_t end = entry + count[i]; entry < end; entry++) {
                const int64_t j = cluster[entry];
                const md_partners of = {.type_i = type[i],
                                        .type_j = qn_pack_index_load(type + j),
                                        .listed = qn_mask_of_bits(mask[entry])};
                const md_vectors d = md_offsets(atom, x, j);
                const md_pair_terms terms = md_pair_at(&field, NULL, variant, &of, md_square(d));
                add_forces(&sum, f, j, terms.fpair, d);
                if (tallied) md_tally_pairs(&lanes, terms, d);
            }
            keep_sum(&sums, lane, sum);
        }
        add_sums(f, first, &sums);
    }
    if (tallied) md_tally_lanes(tally, &lanes, 1, 1);
}

/* ---- EAM, and pairwise styles that are dear ----
 *
 * Only a quarter or a third of the listed lanes are within the cutoff. Where a pair costs a table
 * look-up or an exponential, each cluster compresses those pairs' distances, evaluates them in full
 * packs, and expands the results. */

enum { DEAR_FLOPS = 40 };
enum { SCRATCH_ROWS = 5 }; /* each with room for all lanes of a cluster's entries */

typedef struct {
    int64_t pairs;
    uint8_t *near;           /* for each entry: the lanes within the cutoff */
    double *r2;              /* for each pair; becomes its own term of fpair */
    double *from_j, *from_i; /* each atom's type, and then its density or its term */
    double *energy;
} near_pairs;

QN_INLINE near_pairs find_near_pairs(const md_pair *pair, bool mixed, int64_t first, int64_t entry,
                                     double *scratch) {
    const md_cluster_list *list = &pair->lists->clusters;
    const md_rows x = md_rows_of(pair->sys->atoms.x);
    const int32_t *type = pair->sys->atoms.type.data, *cluster = list->cluster.data + entry;
    const uint8_t *mask = list->mask.data + entry;
    const qn_pack cut2 = qn_pack_of(pair->field.alike[MD_CUT2]);
    const int64_t row = list->scratch.extent[1] / SCRATCH_ROWS / QN_PACK * QN_PACK;
    near_pairs p = {.near = (uint8_t *)scratch,
                    .r2 = scratch + row,
                    .from_j = scratch + 2 * row,
                    .from_i = scratch + (mixed ? 3 : 2) * row,
                    .energy = scratch + 4 * row};

    int64_t n = 0;
    for (int64_t i = first; i < first + QN_PACK; i++) {
        const md_vectors atom = md_spread(x, i);
        for (const int64_t end = n + list->count.data[i]; n < end; n++) {
            const qn_pack r2 = md_square(md_offsets(atom, x, cluster[n]));
            const unsigned near = mask[n] & qn_mask_bits(qn_pack_less(r2, cut2));
            qn_pack_store(p.r2 + p.pairs, qn_pack_compress(near, r2));
            if (mixed) {
                const qn_pack types = qn_pack_of_index(qn_pack_index_load(type + cluster[n]));
                qn_pack_store(p.from_j + p.pairs, qn_pack_compress(near, types));
                qn_pack_store(p.from_i + p.pairs, qn_pack_of(type[i]));
            }
            p.near[n] = (uint8_t)near;
            p.pairs += __builtin_popcount(near);
        }
    }

    /* Harmless pairs fill the last pack. */
    qn_pack_store(p.r2 + p.pairs, cut2);
    if (mixed) {
        qn_pack_store(p.from_j + p.pairs, qn_pack_of(1));
        qn_pack_store(p.from_i + p.pairs, qn_pack_of(1));
    }
    return p;
}

QN_INLINE qn_pack_index types_at(bool mixed, const double *types) {
    return mixed ? qn_pack_floor_index(qn_pack_load(types), MD_TYPE_LIMIT) : qn_pack_index_of(1);
}

/* Sums the densities into the array of slopes. */
QN_INLINE void density_column(const md_pair *pair, md_column column, bool mixed, double *scratch) {
    const md_eam_tables eam = pair->field.eam;
    const md_cluster_list *list = &pair->lists->clusters;
    const int32_t *count = list->count.data, *cluster = list->cluster.data;
    double *density = pair->slope.data;

    int64_t entry = column.entry;
    for (int64_t first = column.begin; first < column.end; first += QN_PACK) {
        const near_pairs p = find_near_pairs(pair, mixed, first, entry, scratch);
        for (int64_t n = 0; n < p.pairs; n += QN_PACK) {
            const qn_pack r2 = qn_pack_load(p.r2 + n);
            const qn_pack_index j = types_at(mixed, p.from_j + n),
                                i = types_at(mixed, p.from_i + n);
            qn_pack_store(p.from_j + n, md_eam_density(&eam, j, i, r2));
            if (mixed) qn_pack_store(p.from_i + n, md_eam_density(&eam, i, j, r2));
        }

        qn_pack sums[QN_PACK];
        const uint8_t *near = p.near;
        int64_t n = 0;
        for (int lane = 0; lane < QN_PACK; lane++) {
            qn_pack sum = {0};
            for (const int64_t end = entry + count[first + lane]; entry < end; entry++) {
                const unsigned lanes = *near++;
                sum += qn_pack_expand(lanes, qn_pack_load(p.from_j + n));
                add_to(density + cluster[entry], qn_pack_expand(lanes, qn_pack_load(p.from_i + n)));
                n += __builtin_popcount(lanes);
            }
            sums[lane] = sum;
        }
        add_to(density + first, qn_pack_sums(sums));
    }
}

/* A pairwise style comes here only if all types are alike. */
QN_INLINE void compressed_column(const md_pair *pair, md_column column, md_variant variant,
                                 bool tallied, double *scratch, md_tally *tally) {
    const md_force_field field = pair->field;
    const bool mixed = variant.mixed, is_eam = variant.style == MD_STYLE_EAM;
    const md_cluster_list *list = &pair->lists->clusters;
    const md_rows x = md_rows_of(pair->sys->atoms.x), f = md_rows_of(pair->sys->atoms.f);
    const int32_t *count = list->count.data, *cluster = list->cluster.data;
    const double *slope = pair->slope.data;

    md_lane_tally lanes = {0};
    int64_t entry = column.entry;
    for (int64_t first = column.begin; first < column.end; first += QN_PACK) {
        const near_pairs p = find_near_pairs(pair, mixed, first, entry, scratch);
        for (int64_t n = 0; !is_eam && n < p.pairs; n += QN_PACK) {
            const md_partners all = {.listed = qn_pack_first(QN_PACK)};
            const md_pair_terms terms =
                md_pair_at(&field, NULL, variant, &all, qn_pack_load(p.r2 + n));
            qn_pack_store(p.r2 + n, terms.fpair);
            if (tallied) qn_pack_store(p.energy + n, terms.energy);
        }
        for (int64_t n = 0; is_eam && n < p.pairs; n += QN_PACK) {
            const md_eam_terms terms =
                md_eam(&field.eam, mixed, types_at(mixed, p.from_i + n),
                       types_at(mixed, p.from_j + n), qn_pack_load(p.r2 + n));
            qn_pack_store(p.r2 + n, terms.own);
            qn_pack_store(p.from_j + n, terms.from_j);
            if (mixed) qn_pack_store(p.from_i + n, terms.from_i);
            if (tallied) qn_pack_store(p.energy + n, terms.energy);
        }

        cluster_sums sums;
        const uint8_t *near = p.near;
        int64_t n = 0;
        for (int lane = 0; lane < QN_PACK; lane++) {
            const md_vectors atom = md_spread(x, first + lane);
            const qn_pack slope_i = qn_pack_of(is_eam ? slope[first + lane] : 0);
            md_vectors sum = {0};
            for (const int64_t end = entry + count[first + lane]; entry < end; entry++) {
                const int64_t j = cluster[entry];
                const unsigned live = *near++;
                qn_pack own_part = qn_pack_load(p.r2 + n);
                if (is_eam) own_part = qn_pack_fma(slope_i, qn_pack_load(p.from_j + n), own_part);
                md_pair_terms terms = {qn_pack_expand(live, own_part),
                                       qn_pack_expand(live, qn_pack_load(p.energy + n))};
                if (is_eam)
                    terms.fpair = qn_pack_fma(qn_pack_expand(live, qn_pack_load(p.from_i + n)),
                                              qn_pack_load(slope + j), terms.fpair);
                const md_vectors d = md_offsets(atom, x, j);
                add_forces(&sum, f, j, terms.fpair, d);
                if (tallied) md_tally_pairs(&lanes, terms, d);
                n += __builtin_popcount(live);
            }
            keep_sum(&sums, lane, sum);
        }
        add_sums(f, first, &sums);
    }
    if (tallied) md_tally_lanes(tally, &lanes, 1, 1);
}

/* Replaces the densities of a column's atoms by their slopes. */
static void embed_column(const md_pair *pair, md_column column, QN_UNUSED double *scratch,
                         md_tally *tally) {
    const md_eam_tables eam = pair->field.eam;
    for (int32_t i = column.begin; i < column.end; i += QN_PACK) {
        const qn_pack density = qn_pack_load(pair->slope.data + i);
        const md_spline_point point =
            md_eam_embed(&eam, qn_pack_index_load(pair->sys->atoms.type.data + i), density);
        qn_pack_store(pair->slope.data + i, point.slope);
        tally->energy += qn_pack_sum(point.value);
        tally->beyond_table +=
            qn_mask_bits(qn_pack_less(qn_pack_of(eam.density_limit), density)) > 0;
    }
}

/* ---- The engine ---- */

static void sum_densities(const md_pair *pair, md_column column, double *scratch,
                          QN_UNUSED md_tally *tally) {
    if (pair->field.mixed)
        density_column(pair, column, true, scratch);
    else
        density_column(pair, column, false, scratch);
}

QN_INLINE void any_column(const md_pair *pair, md_column column, bool mixed, bool tallied,
                          double *scratch, md_tally *tally) {
#define RUN_STYLE(function, name)                                                                  \
    if (pair->field.style == MD_STYLE_##function) {                                                \
        const md_variant variant = {MD_STYLE_##function, mixed, false};                            \
        if (!mixed && md_##function##_style.flops >= DEAR_FLOPS)                                   \
            compressed_column(pair, column, variant, tallied, scratch, tally);                     \
        else                                                                                       \
            pairwise_column(pair, column, variant, tallied, tally);                                \
    }
    MD_PAIRWISE_STYLES(RUN_STYLE)
    if (pair->field.style == MD_STYLE_EAM)
        compressed_column(pair, column, (md_variant){MD_STYLE_EAM, mixed, false}, tallied, scratch,
                          tally);
}

#define DEFINE_WORK(name, mixed, tallied)                                                          \
    static void name(const md_pair *pair, md_column column, double *scratch, md_tally *tally) {    \
        any_column(pair, column, mixed, tallied, scratch, tally);                                  \
    }
DEFINE_WORK(sum_forces, false, false)
DEFINE_WORK(tally_forces, false, true)
DEFINE_WORK(sum_mixed_forces, true, false)
DEFINE_WORK(tally_mixed_forces, true, true)

/* The kernels add to the forces and densities. The owned atoms' forces are zero already if the step
 * before was fused and the atoms have kept their slots since. */
static void clear_sums(void *context, qn_team *team) {
    const md_pair *pair = context;
    const qn_columns *set = &pair->sys->set;
    const bool cleared = pair->cleared_at_age >= 0 && pair->lists->age == pair->cleared_at_age + 1;
    const int64_t first = cleared ? set->count : 0, slots = set->count + set->ghosts;
    const qn_span forces = qn_even_share(slots - first, team->rank, team->size);
    for (int axis = 0; axis < 3; axis++)
        memset(&qn_at(pair->sys->atoms.f, first + forces.begin, axis), 0,
               (forces.end - forces.begin) * sizeof(double));
    if (pair->field.style != MD_STYLE_EAM) return;
    const qn_span all = qn_even_share(slots, team->rank, team->size);
    memset(pair->slope.data + all.begin, 0, (all.end - all.begin) * sizeof(double));
}

/* A pass over all pairs. It needs a field of the ghosts', which may still be travelling, and adds
 * to another, whose sums then go back to the owners. */
typedef struct {
    const char *label;
    md_column_work *work;
    qn_status (*await)(md_ghosts *ghosts);
    qn_any_view sums;
    bool of_forces;
} pass;

static qn_status sweep_part(md_pair *pair, const pass *p, md_part part, md_tally *tally) {
    md_lap(pair->sys, MD_COMM);
    QN_TRY(md_sweep(pair, p->label, part, p->work, tally));
    md_lap(pair->sys, MD_PAIR);
    return QN_OK;
}

/* With work on both sides of the border, a rank that is late for a moment holds no other up. */
static qn_status run_pass(md_pair *pair, pass p, md_tally *tally) {
    md_ghosts *ghosts = pair->lists->ghosts;
    const bool overlaps = pair->lists->overlaps;
    if (overlaps) QN_TRY(sweep_part(pair, &p, MD_EARLY_INTERIOR, tally));
    QN_TRY(p.await(ghosts));
    QN_TRY(sweep_part(pair, &p, overlaps ? MD_BORDER : MD_ALL_CLUSTERS, tally));
    if (p.of_forces) QN_TRY(md_add_bonded_forces(pair, tally));
    QN_TRY(md_return_sums(ghosts, p.sums));
    if (overlaps) QN_TRY(sweep_part(pair, &p, MD_LATE_INTERIOR, tally));
    QN_TRY(md_await_sums(ghosts));
    md_lap(pair->sys, MD_COMM);
    return QN_OK;
}

static qn_status await_slopes(md_ghosts *ghosts) {
    return qn_halo_forward_end(ghosts->halo);
}

/* Leaves the slopes travelling. */
static qn_status embed(md_pair *pair, md_tally *tally) {
    const pass densities = {"md_sum_densities", sum_densities, md_await_positions,
                            QN_VIEW_ANY(pair->slope)};
    QN_TRY(run_pass(pair, densities, NULL));
    QN_TRY(md_sweep(pair, "md_embed_columns", MD_ALL_CLUSTERS, embed_column, tally));
    md_lap(pair->sys, MD_PAIR);
    return qn_halo_forward_begin(pair->lists->ghosts->halo, pair->slope);
}

static qn_status forces(md_pair *pair, md_tally *tally) {
    static md_column_work *const work[2][2] = {{sum_forces, tally_forces},
                                               {sum_mixed_forces, tally_mixed_forces}};
    if (tally != NULL) md_tally_init(tally);
    QN_TRY(qn_host_threads(pair->sys->exec, "md_clear_sums", clear_sums, pair));
    pair->cleared_at_age = -1;
    const int64_t lanes = (pair->lists->clusters.most_entries + 2) * QN_PACK;
    QN_TRY(md_reserve_cluster_scratch(pair->lists, SCRATCH_ROWS * lanes));
    md_lap(pair->sys, MD_PAIR);
    const bool eam = pair->field.style == MD_STYLE_EAM;
    if (eam) QN_TRY(embed(pair, tally));
    const pass pairs = {"md_cluster_forces", work[pair->field.mixed][tally != NULL],
                        eam ? await_slopes : md_await_positions, QN_VIEW_ANY(pair->sys->atoms.f),
                        true};
    return run_pass(pair, pairs, tally);
}

static qn_status advance(md_pair *pair, const md_verlet *verlet) {
    QN_TRY(forces(pair, NULL));
    QN_TRY(md_verlet_finish_and_begin(pair->sys, verlet));
    pair->cleared_at_age = pair->lists->age;
    md_lap(pair->sys, MD_MODIFY);
    return QN_OK;
}

const md_engine md_cluster_engine = {
    .form = &md_cluster_form, .forces = forces, .advance = advance};
