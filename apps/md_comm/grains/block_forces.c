/* The steps of the tuned schedule. The pairs that touch are sifted out of a block's list, and then
 * worked on a pack at a time. */
#include "grains/blocks.h"

enum { SIFTED = 128 }; /* pairs in a batch */
enum { LOAD_PACKS = (6 + QN_PACK - 1) / QN_PACK, LOAD_ROWS = LOAD_PACKS * QN_PACK };
enum { AHEAD = 1536, LINE = 8 }; /* slots: that neighbours may lie ahead, and in a cache line */

/* Each sphere's force and twist lie together, so that a contact adds to them in one go. After the
 * block's own comes a place for all other spheres. */
typedef struct {
    qn_pack load[MD_BLOCK + 1][LOAD_PACKS];
    md_lane_tally lanes;
} sums;

/* Appends those of a pack of pairs that touch, and gives their number. `springs` counts the old
 * ones. */
QN_INLINE int sift(const md_block_job *k, int64_t p, bool alike, uint64_t *springs,
                   uint64_t *touching) {
    const md_grain_arrays *g = &k->g;
    const uint64_t *pairs = k->pairs + p, lowest = pairs[0] >> 32;
    qn_pack_u64 pack;
    memcpy(&pack, pairs, sizeof pack);
    const qn_pack_index own = __builtin_convertvector((pack >> 32) - lowest, qn_pack_index);
    uint32_t other[QN_PACK];
    const qn_pack_index slots = __builtin_convertvector(pack, qn_pack_index);
    memcpy(other, &slots, sizeof other);

    /* Fields have room for a pack beyond their last slot. */
#define OWN(table) qn_pack_gather_row((table) + k->first + lowest, QN_MAX_PACK, own)
    const md_vectors x = {OWN(&qn_at(g->atoms.x, 0, 0)), OWN(&qn_at(g->atoms.x, 0, 1)),
                          OWN(&qn_at(g->atoms.x, 0, 2))};
    const double *radius = g->spheres.radius.data;
    const qn_pack reach = alike ? qn_pack_of(g->diameter) : OWN(radius) + md_pick(radius, other);
    const qn_pack r2 = md_square(md_less(x, md_pick_vectors(&g->atoms.x, other)));
    const unsigned bits = qn_mask_bits(qn_pack_less_masked(md_touch(r2, reach), qn_pack_of(0), r2));

    uint8_t *touched = &k->touched[(uint64_t)p / QN_PACK];
    const qn_pack_u64 numbers = (md_lane_numbers() + (*springs + 1)) << MD_SPRING_SHIFT;
    const qn_pack_u64 old = (qn_pack_u64)qn_pack_expand(*touched, (qn_pack)numbers);
    *springs += qn_count_bits(*touched);
    if (k->keeps_shear) *touched = (uint8_t)bits;
    return md_append_pairs(touching, bits, pack | old);
}

QN_INLINE void transpose_loads(qn_pack rows[LOAD_ROWS]) {
    QN_UNROLL(3)
    for (int n = 0; n < LOAD_PACKS; n++) qn_pack_transpose(rows + n * QN_PACK);
}

/* Some pairs that touch, in whole packs: spare lanes repeat the first pair. Each stage takes all of
 * them in a short loop, so that the processor can work on several packs at once. */
typedef struct {
    int count;
    uint32_t i[SIFTED], j[SIFTED], old[SIFTED];
    md_contacts contacts[SIFTED / QN_PACK];
    md_contact_forces found[SIFTED / QN_PACK];
} batch;

QN_OUTLINED void pick_batch(const md_block_job *k, uint64_t *touching, batch *b) {
    const int count = b->count;
    const uint32_t first = k->first;
    for (int c = count; c % QN_PACK != 0; c++) touching[c] = touching[0];
    for (int c = 0; c < count; c += QN_PACK) {
        for (int n = c; n < c + QN_PACK; n++) {
            b->i[n] = first + MD_PLACE_IN(touching[n]);
            b->j[n] = MD_OTHER_IN(touching[n]);
            b->old[n] = touching[n] >> MD_SPRING_SHIFT;
        }
    }
    for (int c = 0; c < count; c += QN_PACK) {
        const md_vectors shear = {md_pick(k->shear[0], b->old + c),
                                  md_pick(k->shear[1], b->old + c),
                                  md_pick(k->shear[2], b->old + c)};
        b->contacts[c / QN_PACK] = md_pick_contacts(&k->g, b->i + c, &k->g, b->j + c, shear);
    }
}

/* The new springs follow the `done` that there are. */
QN_OUTLINED void solve_batch(const md_block_job *k, int64_t done, batch *b) {
    const md_contact_law law = k->g.law;
    for (int c = 0; c < b->count; c += QN_PACK) {
        const md_contact_forces found = md_hooke(&law, &b->contacts[c / QN_PACK]);
        qn_pack_store(k->next_shear[0] + 1 + done + c, found.shear.x);
        qn_pack_store(k->next_shear[1] + 1 + done + c, found.shear.y);
        qn_pack_store(k->next_shear[2] + 1 + done + c, found.shear.z);
        b->found[c / QN_PACK] = found;
    }
}

QN_OUTLINED void add_batch(const md_block_job *k, const batch *b, sums *sum) {
    static const double for_other[QN_MAX_PACK] = {-1, -1, -1, 1, 1, 1};
    const uint32_t first = k->first, size = k->size;
    for (int c = 0; c < b->count; c += QN_PACK) {
        const md_contact_forces *found = &b->found[c / QN_PACK];
        const qn_pack live = qn_pack_keep(qn_pack_first(b->count - c), qn_pack_of(1));
        const md_vectors force = md_scaled(live, found->force),
                         twist = md_scaled(live, found->twist);
        qn_pack rows[LOAD_ROWS] = {force.x, force.y, force.z, twist.x, twist.y, twist.z};
        transpose_loads(rows);
        QN_EACH_LANE(lane) {
            qn_pack *own = sum->load[b->i[c + lane] - first];
            qn_pack *other = sum->load[QN_MIN(b->j[c + lane] - first, size)];
            QN_UNROLL(3)
            for (int n = 0; n < LOAD_PACKS; n++) {
                const qn_pack row = rows[n * QN_PACK + lane];
                own[n] += row;
                other[n] += qn_pack_load(for_other + n * QN_PACK) * row;
            }
        }
        if (!k->tallies) continue;
        qn_pack share = live;
        QN_EACH_LANE(lane) share[lane] *= b->j[c + lane] - first < size ? 1 : 0.5;
        md_tally_contacts(&sum->lanes, share, b->contacts[c / QN_PACK].d, found);
    }
}

/* Contacts read their spheres at scattered places, which the processor cannot foresee. This asks
 * for the slots from *asked up to those that the spheres at a place can reach. */
QN_OUTLINED void prefetch_spheres(const md_block_job *k, uint64_t place, int64_t *asked) {
    const md_grain_arrays *g = &k->g;
    const int64_t end = QN_MIN(k->first + (int64_t)place + AHEAD, g->atoms.x.extent[0]);
    for (int64_t i = *asked; i < end; i += LINE) {
        QN_UNROLL(3)
        for (int axis = 0; axis < 3; axis++) {
            __builtin_prefetch(&MD_AT(g->atoms.v, i, axis), 0, 2);
            __builtin_prefetch(&MD_AT(g->spheres.omega, i, axis), 0, 2);
        }
        __builtin_prefetch(&qn_at(g->mass, i), 0, 2);
    }
    *asked = end;
}

QN_INLINE void sum_block(const md_block_job *given, bool alike, sums *sum) {
    const md_block_job k = *given;
    const int64_t end = k.found->pairs;
    uint64_t touching[SIFTED + QN_PACK], springs = 0;
    int64_t asked = (int64_t)k.first + AHEAD;
    batch b;
    int count = 0;
    for (int64_t p = 0, done = 0; p < end || count > 0; done += SIFTED) {
        for (; p < end && count < SIFTED; p += QN_PACK)
            count += sift(&k, p, alike, &springs, touching + count);
        b.count = QN_MIN(count, SIFTED);
        pick_batch(given, touching, &b);
        prefetch_spheres(given, MD_PLACE_IN(k.pairs[p - 1]), &asked);
        solve_batch(given, done, &b);
        add_batch(given, &b, sum);
        count -= b.count;
        memcpy(touching, touching + SIFTED, count * sizeof *touching);
    }
}

QN_INLINE md_loads loads_of(const sums *sum, uint32_t place, int count) {
    qn_pack rows[LOAD_ROWS];
    QN_EACH_LANE(lane) {
        for (int n = 0; n < LOAD_PACKS; n++)
            rows[n * QN_PACK + lane] = lane < count ? sum->load[place + lane][n] : qn_pack_of(0);
    }
    transpose_loads(rows);
    return (md_loads){{rows[0], rows[1], rows[2]}, {rows[3], rows[4], rows[5]}};
}

QN_OUTLINED void move_block(const md_block_job *k, const sums *sum) {
    const md_grain_arrays g = k->g;
    const md_sphere_move move = *k->move;
    const uint32_t first = k->first, size = k->size;
    md_lane_added added = {0};
    uint32_t place = 0;
    for (; place + QN_PACK <= size; place += QN_PACK)
        md_move_spheres(&g, &move, (md_slots){first + place, QN_PACK},
                        loads_of(sum, place, QN_PACK), &added);
    const md_slots rest = {first + place, (int)(size - place)};
    if (rest.count > 0) md_move_spheres(&g, &move, rest, loads_of(sum, place, rest.count), &added);
    md_added_init(&k->found->added);
    md_add_lanes(&k->found->added, &added);
}

static void store_block(const md_block_job *k, const sums *sum) {
    for (uint32_t place = 0; place < k->size; place += QN_PACK) {
        const md_slots slots = {k->first + place, (int)QN_MIN(k->size - place, QN_PACK)};
        md_store_loads(&k->g, slots, loads_of(sum, place, slots.count));
    }
    md_tally_init(&k->found->tally);
    md_tally_lanes(&k->found->tally, &sum->lanes, 1, 1);
}

static void step_block(const md_block_job *k) {
    sums sum;
    memset(sum.load, 0, (k->size + 1) * sizeof sum.load[0]);
    sum.lanes = (md_lane_tally){0};
    if (k->g.diameter > 0)
        sum_block(k, true, &sum);
    else
        sum_block(k, false, &sum);
    (k->move ? move_block : store_block)(k, &sum);
}

qn_status md_find_block_forces(md_grains *grains, bool keeps_shear, md_tally *tally) {
    md_block_lists *lists = grains->lists;
    const md_block_job job = {.keeps_shear = keeps_shear, .tallies = tally != NULL};
    QN_TRY(md_each_block(grains, "md_block_forces", step_block, job));
    lists->side ^= keeps_shear;
    if (!tally) return QN_OK;
    md_tally_init(tally);
    for (int64_t b = 0; b < md_count_blocks(grains); b++)
        md_tally_join(tally, &lists->found.data[b].tally);
    return QN_OK;
}

qn_status md_advance_blocks(md_grains *grains, const md_sphere_move *move) {
    md_block_lists *lists = grains->lists;
    const md_block_job job = {.move = move, .keeps_shear = true};
    QN_TRY(md_each_block(grains, "md_advance_blocks", step_block, job));
    lists->side ^= 1;
    md_added added = {0};
    for (int64_t b = 0; b < md_count_blocks(grains); b++)
        md_added_join(&added, &lists->found.data[b].added);
    md_add_fused_gains(move->verlet.spheres.gains, &added);
    return QN_OK;
}
