/* The force kernels of the tuned CPU engine. Their `bool` parameters are constants at each call. */
#include <quern/native.h>

#include "force/cluster.h"

/* ---- What Lennard-Jones and EAM share ---- */

typedef struct {
    simd energy, virial[6];
} lane_tally;

/* Products shared with the forces would be fused differently, and output would change a run. */
QN_INLINE simd kept_apart(simd value) {
    __asm__("" : "+m"(value));
    return value;
}

QN_INLINE void tally_lanes(lane_tally *sums, simd energy, simd push, md_vectors d) {
    push = kept_apart(push);
    const md_vectors f = {push * d.x, push * d.y, push * d.z};
    sums->energy += energy;
    sums->virial[0] += f.x * d.x;
    sums->virial[1] += f.y * d.y;
    sums->virial[2] += f.z * d.z;
    sums->virial[3] += f.x * d.y;
    sums->virial[4] += f.x * d.z;
    sums->virial[5] += f.y * d.z;
}

QN_INLINE void add_lanes(md_tally *tally, const lane_tally *sums) {
    tally->energy += simd_sum(sums->energy);
    for (int n = 0; n < 6; n++) tally->virial[n] += simd_sum(sums->virial[n]);
}

QN_INLINE void add_to(double *to, simd value) {
    simd_store(to, simd_load(to) + value);
}

/* Adds the pairs' forces to an atom's sum, and the opposite to cluster j. */
QN_INLINE void push_apart(md_vectors *sum, md_rows f, int64_t j, simd push, md_vectors d) {
    const md_vectors before = {simd_load(f.x + j), simd_load(f.y + j), simd_load(f.z + j)};
    sum->x += push * d.x;
    sum->y += push * d.y;
    sum->z += push * d.z;
    simd_store(f.x + j, before.x - push * d.x);
    simd_store(f.y + j, before.y - push * d.y);
    simd_store(f.z + j, before.z - push * d.z);
}

/* The sums of a cluster's atoms, which are reduced all at once. */
typedef struct {
    simd x[SIMD_WIDTH], y[SIMD_WIDTH], z[SIMD_WIDTH];
} cluster_sums;

QN_INLINE void keep_sum(cluster_sums *sums, int lane, md_vectors sum) {
    sums->x[lane] = sum.x;
    sums->y[lane] = sum.y;
    sums->z[lane] = sum.z;
}

QN_INLINE void add_sums(md_rows f, int64_t first, const cluster_sums *sums) {
    add_to(f.x + first, simd_sums(sums->x));
    add_to(f.y + first, simd_sums(sums->y));
    add_to(f.z + first, simd_sums(sums->z));
}

/* ---- Lennard-Jones ---- */

QN_INLINE void lj_column(const md_state *md, md_column column, bool mixed, bool tallied,
                         md_tally *tally) {
    const md_rows x = md_rows_of(md->atoms.now.x), f = md_rows_of(md->atoms.f);
    const int32_t *type = md->atoms.now.type.data, *count = md->lists.clusters.count.data;
    const int32_t *cluster = md->lists.clusters.cluster.data;
    const uint8_t *mask = md->lists.clusters.mask.data;
    simd c[MD_CONSTANTS];
    for (int n = 0; n < MD_CONSTANTS; n++) c[n] = simd_all(md->field.alike[n]);

    lane_tally lanes = {0};
    int64_t entry = column.entry;
    for (int64_t first = column.begin; first < column.end; first += SIMD_WIDTH) {
        cluster_sums sums;
        for (int lane = 0; lane < SIMD_WIDTH; lane++) {
            const int64_t i = first + lane;
            const md_vectors atom = md_spread(x, i);
            md_vectors sum = {0};
            for (const int64_t end = entry + count[i]; entry < end; entry++) {
                const int64_t j = cluster[entry];
                QN_UNROLL(8)
                for (int n = 0; n < MD_CONSTANTS; n++)
                    if (mixed) c[n] = md_constants(&md->field, n, type[i], type + j);
                const md_vectors d = md_offsets(atom, x, j);
                const simd s2 = simd_reciprocal_below(mask[entry], md_square(d), c[MD_CUT2]);
                const simd s4 = s2 * s2;
                const simd push = s4 * s4 * c[MD_FORCE12] * (s4 * s2 - c[MD_BALANCE]);
                push_apart(&sum, f, j, push, d);
                if (!tallied) continue;
                const simd s6 = kept_apart(s4) * s2;
                const simd offset = simd_keep(simd_less(mask[entry], (simd){0}, s2), c[MD_OFFSET]);
                tally_lanes(&lanes, s6 * (c[MD_ENERGY12] * s6 - c[MD_ENERGY6]) - offset, push, d);
            }
            keep_sum(&sums, lane, sum);
        }
        add_sums(f, first, &sums);
    }
    if (tallied) add_lanes(tally, &lanes);
}

/* ---- EAM ----
 *
 * Only about a quarter of the listed lanes are within the cutoff, and a table look-up is dear. So
 * each cluster packs those pairs' distances together, looks them up in full vectors, and unpacks
 * the results. */

typedef struct {
    int64_t pairs;
    uint8_t *near;           /* for each entry: the lanes within the cutoff */
    double *r2;              /* for each pair; becomes the pair term's part of the push */
    double *from_j, *from_i; /* each atom's type, and then what it adds to the other's density */
    double *energy;
} packed_pairs;

QN_INLINE packed_pairs pack_pairs(const md_state *md, bool mixed, int64_t first, int64_t entry,
                                  double *scratch) {
    const md_cluster_list *list = &md->lists.clusters;
    const md_rows x = md_rows_of(md->atoms.now.x);
    const int32_t *type = md->atoms.now.type.data, *cluster = list->cluster.data + entry;
    const uint8_t *mask = list->mask.data + entry;
    const simd cut2 = simd_all(md->field.alike[MD_CUT2]);
    const int64_t row = list->scratch.extent[1] / MD_EAM_SCRATCH_ROWS / SIMD_WIDTH * SIMD_WIDTH;
    packed_pairs p = {0,
                      (uint8_t *)scratch,
                      scratch + row,
                      scratch + 2 * row,
                      scratch + (mixed ? 3 : 2) * row,
                      scratch + 4 * row};

    int64_t n = 0;
    for (int64_t i = first; i < first + SIMD_WIDTH; i++) {
        const md_vectors atom = md_spread(x, i);
        for (const int64_t end = n + list->count.data[i]; n < end; n++) {
            const simd r2 = md_square(md_offsets(atom, x, cluster[n]));
            const unsigned near = simd_less(mask[n], r2, cut2);
            simd_store(p.r2 + p.pairs, simd_pack(near, r2));
            if (mixed) {
                simd_store(p.from_j + p.pairs, simd_pack(near, simd_load_ints(type + cluster[n])));
                simd_store(p.from_i + p.pairs, simd_all(type[i]));
            }
            p.near[n] = (uint8_t)near;
            p.pairs += __builtin_popcount(near);
        }
    }

    /* Harmless pairs fill the last vector. */
    simd_store(p.r2 + p.pairs, cut2);
    if (mixed) {
        simd_store(p.from_j + p.pairs, simd_all(1));
        simd_store(p.from_i + p.pairs, simd_all(1));
    }
    return p;
}

/* Where distances fall in the tables. */
typedef struct {
    simd per_r, t;
    simd_int interval;
} table_place;

QN_INLINE table_place place_of(const md_splines *splines, simd r2) {
    table_place at = {.per_r = simd_reciprocal_root(r2)};
    const simd place = r2 * at.per_r * splines->per_step;
    at.interval = __builtin_convertvector(simd_min(place, simd_all(splines->last)), simd_int);
    at.t = simd_min(place - __builtin_convertvector(at.interval, simd), simd_all(1));
    return at;
}

/* The slope is per step of the table. */
typedef struct {
    simd value, slope;
} points;

QN_INLINE points look_up(const md_splines *splines, bool mixed, simd function, table_place at) {
    const int32_t stride = (int32_t)splines->cubic.stride[0];
    simd_int offset = at.interval * 4;
    if (mixed) offset += __builtin_convertvector(function, simd_int) * stride;

    /* Through memory, since moving each lane to an integer register would cost a shuffle. */
    int32_t offsets[SIMD_WIDTH];
    memcpy(offsets, &offset, sizeof offsets);
    __asm__("" : "+m"(offsets));

    simd c[4];
    simd_columns(splines->cubic.data + (mixed ? 0 : stride), offsets, c);
    const simd second = c[3] * at.t + c[2], first = second * at.t + c[1];
    return (points){first * at.t + c[0], (c[3] * at.t + second) * at.t + first};
}

/* md_density_function, for all lanes. */
QN_INLINE simd density_function(double stride, simd from_type, simd at_type) {
    return (at_type - 1) * stride + from_type;
}

/* Sums the densities into the array of slopes. */
QN_INLINE void density_column(const md_state *md, md_column column, bool mixed, double *scratch) {
    const md_splines table = md->field.density;
    const double stride = md->field.density_stride;
    const int32_t *count = md->lists.clusters.count.data,
                  *cluster = md->lists.clusters.cluster.data;
    double *density = md->lists.slope.data;

    int64_t entry = column.entry;
    for (int64_t first = column.begin; first < column.end; first += SIMD_WIDTH) {
        const packed_pairs p = pack_pairs(md, mixed, first, entry, scratch);
        for (int64_t n = 0; n < p.pairs; n += SIMD_WIDTH) {
            const table_place at = place_of(&table, simd_load(p.r2 + n));
            const simd type_j = simd_load(p.from_j + n), type_i = simd_load(p.from_i + n);
            const simd of_j = density_function(stride, type_j, type_i);
            const simd of_i = density_function(stride, type_i, type_j);
            simd_store(p.from_j + n, look_up(&table, mixed, of_j, at).value);
            if (mixed) simd_store(p.from_i + n, look_up(&table, mixed, of_i, at).value);
        }

        simd sums[SIMD_WIDTH];
        const uint8_t *near = p.near;
        int64_t n = 0;
        for (int lane = 0; lane < SIMD_WIDTH; lane++) {
            simd sum = {0};
            for (const int64_t end = entry + count[first + lane]; entry < end; entry++) {
                const unsigned lanes = *near++;
                sum += simd_unpack(lanes, simd_load(p.from_j + n));
                add_to(density + cluster[entry], simd_unpack(lanes, simd_load(p.from_i + n)));
                n += __builtin_popcount(lanes);
            }
            sums[lane] = sum;
        }
        add_to(density + first, simd_sums(sums));
    }
}

/* Turns packed distances into the terms of the push, each divided by -r. */
QN_INLINE void find_pushes(const md_field *field, packed_pairs p, bool mixed, bool tallied) {
    const md_splines density = field->density, pair = field->pair;
    const double types = field->types, stride = field->density_stride;
    for (int64_t n = 0; n < p.pairs; n += SIMD_WIDTH) {
        const table_place at = place_of(&density, simd_load(p.r2 + n));
        const simd type_j = simd_load(p.from_j + n), type_i = simd_load(p.from_i + n);
        const simd of_j = density_function(stride, type_j, type_i);
        const simd of_i = density_function(stride, type_i, type_j);
        const simd scale = at.per_r * -density.per_step;
        const points z = look_up(&pair, mixed, (type_i - 1) * types + type_j, at);
        const simd energy = z.value * at.per_r;
        simd_store(p.r2 + n, (z.slope * scale + energy * at.per_r) * at.per_r);
        simd_store(p.from_j + n, look_up(&density, mixed, of_j, at).slope * scale);
        if (mixed) simd_store(p.from_i + n, look_up(&density, mixed, of_i, at).slope * scale);
        if (tallied) simd_store(p.energy + n, energy);
    }
}

QN_INLINE void eam_column(const md_state *md, md_column column, bool mixed, bool tallied,
                          double *scratch, md_tally *tally) {
    const md_rows x = md_rows_of(md->atoms.now.x), f = md_rows_of(md->atoms.f);
    const int32_t *count = md->lists.clusters.count.data,
                  *cluster = md->lists.clusters.cluster.data;
    const double *slope = md->lists.slope.data;

    lane_tally lanes = {0};
    int64_t entry = column.entry;
    for (int64_t first = column.begin; first < column.end; first += SIMD_WIDTH) {
        const packed_pairs p = pack_pairs(md, mixed, first, entry, scratch);
        find_pushes(&md->field, p, mixed, tallied);

        cluster_sums sums;
        const uint8_t *near = p.near;
        int64_t n = 0;
        for (int lane = 0; lane < SIMD_WIDTH; lane++) {
            const md_vectors atom = md_spread(x, first + lane);
            const simd slope_i = simd_all(slope[first + lane]);
            md_vectors sum = {0};
            for (const int64_t end = entry + count[first + lane]; entry < end; entry++) {
                const int64_t j = cluster[entry];
                const unsigned live = *near++;
                const simd push =
                    simd_unpack(live, simd_load(p.r2 + n) + slope_i * simd_load(p.from_j + n)) +
                    simd_unpack(live, simd_load(p.from_i + n)) * simd_load(slope + j);
                const md_vectors d = md_offsets(atom, x, j);
                push_apart(&sum, f, j, push, d);
                if (tallied)
                    tally_lanes(&lanes, simd_unpack(live, simd_load(p.energy + n)), push, d);
                n += __builtin_popcount(live);
            }
            keep_sum(&sums, lane, sum);
        }
        add_sums(f, first, &sums);
    }
    if (tallied) add_lanes(tally, &lanes);
}

/* Replaces the densities of a column's atoms by their slopes. */
static void embed_column(const md_state *md, md_column column, QN_UNUSED double *scratch,
                         md_tally *tally) {
    double *slope = md->lists.slope.data, energy = 0;
    int beyond_table = 0;
    for (int32_t i = column.begin; i < column.end; i++) {
        beyond_table += slope[i] > md->field.density_limit;
        const md_point point = md_embed(&md->field, md->atoms.now.type.data[i], slope[i]);
        slope[i] = point.slope;
        energy += point.value;
    }
    tally->energy += energy;
    tally->beyond_table += beyond_table;
}

/* ---- The engine ---- */

static void sum_densities(const md_state *md, md_column column, double *scratch,
                          QN_UNUSED md_tally *tally) {
    if (md->field.uniform)
        density_column(md, column, false, scratch);
    else
        density_column(md, column, true, scratch);
}

QN_INLINE void any_column(const md_state *md, md_column column, bool tallied, double *scratch,
                          md_tally *tally) {
    if (md->field.kind == MD_LJ_UNIFORM)
        lj_column(md, column, false, tallied, tally);
    else if (md->field.kind == MD_LJ_MIXED)
        lj_column(md, column, true, tallied, tally);
    else if (md->field.uniform)
        eam_column(md, column, false, tallied, scratch, tally);
    else
        eam_column(md, column, true, tallied, scratch, tally);
}

static void sum_forces(const md_state *md, md_column column, double *scratch, md_tally *tally) {
    any_column(md, column, false, scratch, tally);
}

static void tally_forces(const md_state *md, md_column column, double *scratch, md_tally *tally) {
    any_column(md, column, true, scratch, tally);
}

/* A step leaves the owned atoms' forces at zero; a build leaves nothing so. */
static void clear_sums(void *context, qn_team *team) {
    const md_state *md = context;
    const md_atoms *atoms = &md->atoms;
    const int64_t first = md->lists.clusters.fresh ? 0 : atoms->slots;
    const qn_span forces = qn_even_share(atoms->all_slots - first, team->rank, team->size);
    for (int axis = 0; axis < 3; axis++)
        memset(&qn_at(atoms->f, first + forces.begin, axis), 0,
               (forces.end - forces.begin) * sizeof(double));
    if (md->field.kind != MD_EAM) return;
    const qn_span all = qn_even_share(atoms->all_slots, team->rank, team->size);
    memset(md->lists.slope.data + all.begin, 0, (all.end - all.begin) * sizeof(double));
}

static qn_status embed(md_state *md, md_tally *tally) {
    QN_TRY(md_sweep(md, "md_sum_densities", sum_densities, NULL));
    md_lap(md, MD_PAIR);
    QN_TRY(qn_halo_reverse(md->borders.halo, md->lists.slope));
    md_lap(md, MD_COMM);
    QN_TRY(md_sweep(md, "md_embed_columns", embed_column, tally));
    md_lap(md, MD_PAIR);
    QN_TRY(qn_halo_forward(md->borders.halo, md->lists.slope));
    md_lap(md, MD_COMM);
    return QN_OK;
}

static qn_status forces(md_state *md, md_tally *tally) {
    if (tally != NULL) md_tally_init(tally);
    QN_TRY(qn_host_threads(md->exec, "md_clear_sums", clear_sums, md));
    md->lists.clusters.fresh = false;
    if (md->field.kind == MD_EAM) QN_TRY(embed(md, tally));
    QN_TRY(md_sweep(md, "md_cluster_forces", tally != NULL ? tally_forces : sum_forces, tally));
    md_lap(md, MD_PAIR);
    QN_TRY(md_reverse_forces(md));
    md_lap(md, MD_COMM);
    return QN_OK;
}

static qn_status advance(md_state *md) {
    QN_TRY(forces(md, NULL));
    return md_finish_and_begin_step(md);
}

const md_engine md_cluster_engine = {.name = "half lists of clusters",
                                     .half = true,
                                     .cluster = SIMD_WIDTH,
                                     .group = SIMD_WIDTH,
                                     .bytes_a_neighbor = 20.0 / SIMD_WIDTH,
                                     .build = md_build_clusters,
                                     .count_half_pairs = md_count_cluster_pairs,
                                     .forces = forces,
                                     .advance = advance};
