/* The tuned schedule of grains on a CPU. A thread takes a block of consecutive slots through a
 * whole step, while their sums stay in its cache. The block's pairs are one flat list, so packs are
 * full: those that touch are sifted out, and then worked on a pack at a time.
 *
 * A pair within a block is listed once, and one across blocks in both. So a thread writes to its
 * own block alone, and the bits do not depend on the number of threads. */
#include <quern/bits.h>
#include <quern/native.h>

#include "grains/step.h"

enum { PLACE_BITS = 11, BLOCK = 1 << PLACE_BITS, SIFTED = 256 };

/* A pair is 64 bits: from the highest, an entry, the place of its sphere in the block, and the slot
 * of the other. The spheres of a pack lie within QN_MAX_PACK slots, so one load fetches them. */
QN_INLINE uint64_t pair_of(int32_t entry, int32_t place, int32_t other) {
    return ((uint64_t)entry << PLACE_BITS | (uint64_t)place) << 32 | (uint64_t)other;
}

#define PLACE_IN(pair) ((pair) >> 32 & (BLOCK - 1))
#define ENTRY_IN(pair) ((int32_t)((pair) >> (32 + PLACE_BITS)))
#define OTHER_IN(pair) ((int32_t)((pair)&INT32_MAX))

typedef struct {
    md_grain_arrays g;
    md_sphere_move move;
    bool moves, tallies;
    int32_t first, size; /* the block's slots */
    uint64_t *pairs;
    md_grain_block *block;
} job;

typedef struct {
    job common;
    const md_grains *grains;
    void (*work)(const job *);
} sweep;

static int64_t count_blocks(const md_grains *grains) {
    return qn_ceil_div(grains->pair->sys->set.count, BLOCK);
}

static void take_blocks(void *context, qn_team *team) {
    const sweep *s = context;
    const qn_span mine = qn_even_share(count_blocks(s->grains), team->rank, team->size);
    job one = s->common;
    for (int64_t b = mine.begin; b < mine.end; b++) {
        one.first = (int32_t)(b * BLOCK);
        one.size = (int32_t)QN_MIN(s->grains->pair->sys->set.count - one.first, BLOCK);
        one.pairs = &qn_at(s->grains->pairs, b, 0);
        one.block = &qn_at(s->grains->blocks, b);
        s->work(&one);
    }
}

static qn_status each_block(const md_grains *grains, const char *label, void (*work)(const job *),
                            job common) {
    common.g = md_grain_arrays_of(grains);
    sweep s = {common, grains, work};
    return qn_host_threads(grains->pair->sys->exec, label, take_blocks, &s);
}

QN_INLINE bool is_inside(const job *k, int32_t slot) {
    return (uint32_t)(slot - k->first) < (uint32_t)k->size;
}

/* ---- Lists ---- */

/* With pairs of a sphere and itself, which never count as touching. */
static int64_t fill_pack(const job *k, int64_t count) {
    for (; count % QN_PACK != 0; count++) {
        const int32_t place = PLACE_IN(k->pairs[count - 1]);
        k->pairs[count] = pair_of(0, place, k->first + place);
    }
    return count;
}

static void list_block(const job *k) {
    const md_atom_list list = k->g.list;
    const int32_t first = k->first;
    uint64_t *pairs = k->pairs;
    int64_t count = 0;
    for (int32_t place = 0; place < k->size; place++) {
        const int64_t begun = count / QN_PACK * QN_PACK;
        if (count > begun && place - PLACE_IN(pairs[begun]) >= QN_MAX_PACK)
            count = fill_pack(k, count);
        for (int32_t entry = 0; entry < qn_at(list.count, first + place); entry++) {
            const int32_t other = qn_at(list.neighbor, first + place, entry);
            pairs[count] = pair_of(entry, place, other);
            count += (uint32_t)(other - first) > (uint32_t)place;
        }
    }
    k->block->pairs = fill_pack(k, count);
}

qn_status md_list_block_pairs(md_grains *grains) {
    qn_exec *exec = grains->pair->sys->exec;
    const int64_t blocks = count_blocks(grains);
    const int64_t room = BLOCK * (grains->springs.extent[0] + 1) + QN_MAX_PACK;
    if (blocks > grains->pairs.extent[0] || room > grains->pairs.extent[1]) {
        const int64_t rows = blocks + blocks / 8 + 1;
        qn_view_free(exec, &grains->pairs);
        qn_view_free(exec, &grains->blocks);
        QN_TRY(qn_view_create(exec, &grains->pairs, "pairs", QN_UNINITIALIZED, rows, room));
        QN_TRY(qn_view_create(exec, &grains->blocks, "blocks", QN_HOST, rows));
    }
    return each_block(grains, "md_list_blocks", list_block, (job){0});
}

static void share_in_block(const job *k) {
    const md_grain_arrays *g = &k->g;
    for (int64_t n = 0; n < k->block->pairs; n++) {
        const int32_t i = k->first + (int32_t)PLACE_IN(k->pairs[n]), j = OTHER_IN(k->pairs[n]);
        const md_spring *own = &qn_at(g->springs, ENTRY_IN(k->pairs[n]), i);
        if (own->stamp != g->stamp || j == i || !is_inside(k, j)) continue;
        for (int32_t entry = 0; entry < qn_at(g->list.count, j); entry++)
            if (qn_at(g->list.neighbor, j, entry) == i)
                qn_at(g->springs, entry, j) =
                    (md_spring){{-own->shear[0], -own->shear[1], -own->shear[2]}, own->stamp};
    }
}

qn_status md_share_springs(md_grains *grains) {
    if (!grains->one_sided) return QN_OK;
    grains->one_sided = false;
    return each_block(grains, "md_share_springs", share_in_block, (job){0});
}

/* ---- A step ---- */

/* Of each sphere, and last of all those outside the block. A row's length keeps the rows in
 * different sets of the cache. */
typedef struct {
    _Alignas(64) double force[3][BLOCK + 72], twist[3][BLOCK + 72];
    md_lane_tally lanes;
} sums;

/* Appends those of a pack of pairs that touch, and gives their number. */
QN_INLINE int sift(const md_grain_arrays *g, int32_t first, const uint64_t *pairs, bool alike,
                   uint64_t *touching) {
    qn_pack_u64 pack;
    memcpy(&pack, pairs, sizeof pack);
    int32_t j[QN_PACK];
    QN_EACH_LANE(lane) j[lane] = OTHER_IN(pairs[lane]);
    const uint64_t lowest = PLACE_IN(pairs[0]);
    const qn_pack_index own = __builtin_convertvector(PLACE_IN(pack) - lowest, qn_pack_index);
#define OWN(row) qn_pack_gather_row((row) + first + lowest, QN_MAX_PACK, own)
    const md_vectors x = {OWN(&qn_at(g->atoms.x, 0, 0)), OWN(&qn_at(g->atoms.x, 0, 1)),
                          OWN(&qn_at(g->atoms.x, 0, 2))};
    const double *radius = g->spheres.radius.data;
    const qn_pack reach = alike ? qn_pack_of(g->diameter) : OWN(radius) + md_pick(radius, j);
    const qn_pack r2 = md_square(md_less(x, md_pick_vectors(&g->atoms.x, j)));
    const unsigned bits = qn_mask_bits(qn_pack_less_masked(md_touch(r2, reach), qn_pack_of(0), r2));
    const qn_pack kept = qn_pack_compress(bits, (qn_pack)pack);
    memcpy(touching, &kept, sizeof kept);
    return qn_count_bits(bits);
}

QN_OUTLINED void add_contacts(const job *k, const uint64_t *touching, int count, sums *sum) {
    md_pairs pairs;
    QN_EACH_LANE(lane) {
        const uint64_t pair = touching[lane < count ? lane : 0];
        pairs.i[lane] = k->first + (int32_t)PLACE_IN(pair);
        pairs.entry[lane] = ENTRY_IN(pair);
        pairs.j[lane] = OTHER_IN(pair);
    }
    md_vectors d;
    const md_contact_forces found = md_work_on_contacts(&k->g, &pairs, true, &d);
    const qn_pack force[3] = {found.force.x, found.force.y, found.force.z},
                  twist[3] = {found.twist.x, found.twist.y, found.twist.z};
    for (int lane = 0; lane < count; lane++) {
        const uint32_t i = pairs.i[lane] - k->first, place = pairs.j[lane] - k->first;
        const uint32_t j = QN_MIN(place, (uint32_t)k->size);
        QN_UNROLL(3)
        for (int axis = 0; axis < 3; axis++) {
            sum->force[axis][i] += force[axis][lane];
            sum->force[axis][j] -= force[axis][lane];
            sum->twist[axis][i] += twist[axis][lane];
            sum->twist[axis][j] += twist[axis][lane];
        }
    }
    if (!k->tallies) return;
    qn_pack share = qn_pack_of(0);
    for (int lane = 0; lane < count; lane++) share[lane] = is_inside(k, pairs.j[lane]) ? 1 : 0.5;
    md_tally_contacts(&sum->lanes, md_scaled(share, d), found.force);
}

static void sum_block(const job *k, sums *sum) {
    const md_grain_arrays g = k->g;
    const int64_t end = k->block->pairs;
    const int32_t first = k->first;
    const uint64_t *pairs = k->pairs;
    uint64_t touching[SIFTED + QN_PACK];
    int count = 0;
    for (int64_t n = 0; n < end;) {
        for (; n < end && count < SIFTED; n += QN_PACK)
            count += g.diameter > 0 ? sift(&g, first, pairs + n, true, touching + count)
                                    : sift(&g, first, pairs + n, false, touching + count);
        const int taken = n < end ? SIFTED : count;
        for (int c = 0; c < taken; c += QN_PACK)
            add_contacts(k, touching + c, QN_MIN(taken - c, QN_PACK), sum);
        count -= taken;
        memmove(touching, touching + taken, count * sizeof *touching);
    }
}

QN_INLINE void finish_spheres(const job *k, const sums *sum, md_slots slots, md_lane_added *added) {
#define ROW(rows, axis) md_load(&sum->rows[axis][slots.first - k->first], slots)
    const md_loads loads = {{ROW(force, 0), ROW(force, 1), ROW(force, 2)},
                            {ROW(twist, 0), ROW(twist, 1), ROW(twist, 2)}};
    if (k->moves)
        md_move_spheres(&k->g, &k->move, slots, loads, added);
    else
        md_store_loads(&k->g, slots, loads);
}

static void step_block(const job *given) {
    const job k = *given;
    sums sum = {0};
    sum_block(given, &sum);
    md_lane_added added = {0};
    const int64_t end = (int64_t)k.first + k.size;
    int64_t i = k.first;
    for (; i + QN_PACK <= end; i += QN_PACK)
        finish_spheres(&k, &sum, (md_slots){i, QN_PACK}, &added);
    if (i < end) finish_spheres(&k, &sum, md_pack_of_slots(i / QN_PACK, end), &added);
    *k.block = (md_grain_block){.pairs = k.block->pairs};
    md_tally_lanes(&k.block->tally, &sum.lanes, 1, 1);
    md_add_lanes(&k.block->added, &added);
}

qn_status md_work_on_blocks(md_grains *grains, md_tally *tally, const md_verlet *verlet) {
    job common = {.moves = verlet != NULL, .tallies = tally != NULL};
    if (verlet)
        common.move = (md_sphere_move){*verlet, grains->next[0], grains->next[1], grains->next[2]};
    QN_TRY(
        each_block(grains, verlet ? "md_advance_blocks" : "md_block_forces", step_block, common));
    grains->one_sided = true;
    md_fused_gains *gains = verlet ? verlet->spheres.gains : NULL;
    for (int64_t b = 0; b < count_blocks(grains); b++) {
        if (tally) md_tally_join(tally, &grains->blocks.data[b].tally);
        if (gains) md_added_join(&gains->added, &grains->blocks.data[b].added);
    }
    if (gains) gains->peak_power = fmax(gains->peak_power, gains->added.power);
    return QN_OK;
}
