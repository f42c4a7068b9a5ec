/* The lists of the tuned schedule, and their springs' way to and from the history. */
#include <quern/native.h>

#include "grains/blocks.h"

typedef struct {
    const md_grains *grains;
    void (*work)(const md_block_job *);
    md_block_job job;
} sweep;

static void take_blocks(void *context, qn_team *team) {
    const sweep *s = context;
    const md_block_lists *lists = s->grains->lists;
    const qn_span mine = qn_even_share(md_count_blocks(s->grains), team->rank, team->size);
    md_block_job job = s->job;
    for (int64_t b = mine.begin; b < mine.end; b++) {
        job.first = (uint32_t)(b * MD_BLOCK);
        job.size = (uint32_t)QN_MIN(s->grains->pair->sys->set.count - job.first, MD_BLOCK);
        job.room = lists->pairs.extent[1] - 2 * (int64_t)QN_PACK;
        job.found = &qn_at(lists->found, b);
        job.pairs = &qn_at(lists->pairs, b, 0);
        job.touched = &qn_at(lists->touched, b, 0);
        for (int axis = 0; axis < 3; axis++) {
            job.shear[axis] = &qn_at(lists->springs, b, 3 * lists->side + axis, 0);
            job.next_shear[axis] = &qn_at(lists->springs, b, 3 * !lists->side + axis, 0);
        }
        s->work(&job);
    }
}

qn_status md_each_block(const md_grains *grains, const char *label,
                        void (*work)(const md_block_job *), md_block_job job) {
    job.g = md_grain_arrays_of(grains);
    sweep s = {grains, work, job};
    return qn_host_threads(grains->pair->sys->exec, label, take_blocks, &s);
}

/* ---- Building. Pairs beyond the room are counted, and written over each other. ---- */

typedef struct {
    uint32_t slot;
    md_vectors x;
    double radius;
    uint64_t exclusions;
} searcher;

QN_OUTLINED unsigned without_excluded(const md_block_job *k, uint32_t i, uint32_t first,
                                      unsigned bits) {
    for (unsigned left = bits; left != 0; left &= left - 1)
        if (md_excluded(&k->search->exclusions, i, first + qn_lowest_bit(left)))
            bits &= ~(1U << qn_lowest_bit(left));
    return bits;
}

/* Nearly every run fits in one pack, so the first is taken without asking. */
QN_INLINE int64_t list_run(const md_block_job *k, const searcher *sphere, uint32_t begin,
                           uint32_t end, int64_t count) {
    const qn_pack_u64 lanes = md_lane_numbers() + ((uint64_t)(sphere->slot - k->first) << 32);
    do {
        const md_slots whole = {begin, QN_PACK};
        const qn_pack range = sphere->radius + md_load_radii(&k->g, whole) + k->search->skin;
        const qn_pack r2 = md_square(md_less(sphere->x, md_load_vectors(&k->g.atoms.x, whole)));
        unsigned bits =
            qn_mask_bits(qn_pack_at_most(r2, range * range) & qn_pack_first(end - begin));
        if (sphere->exclusions) bits = without_excluded(k, sphere->slot, begin, bits);
        count += md_append_pairs(k->pairs + QN_MIN(count, k->room), bits, lanes + begin);
        begin += QN_PACK;
    } while (begin < end);
    return count;
}

/* It leaves out itself, and the spheres before it in its block. */
QN_INLINE int64_t list_sphere(const md_block_job *k, uint32_t i, int64_t count) {
    const md_grid *grid = &k->search->grid;
    const qn_i64_1d *words = &k->search->exclusions.word;
    const double x[3] = {MD_AT(k->g.atoms.x, i, 0), MD_AT(k->g.atoms.x, i, 1),
                         MD_AT(k->g.atoms.x, i, 2)};
    const searcher sphere = {i,
                             {qn_pack_of(x[0]), qn_pack_of(x[1]), qn_pack_of(x[2])},
                             qn_at(k->g.spheres.radius, i),
                             words->data ? qn_at(*words, i) : 0};
    const md_surroundings near = md_surroundings_of(k->search, x, sphere.radius);
    for (int cx = near.x - grid->reach; cx <= near.x + grid->reach; cx++) {
        for (int cy = near.y - grid->reach; cy <= near.y + grid->reach; cy++) {
            const int column = md_column_cell(grid, cx, cy);
            const int32_t *owned = &qn_at(grid->owned, column),
                          *ghosts = &qn_at(grid->ghosts, column);
            const uint32_t begin = owned[near.below], end = owned[near.above];
            if (begin < k->first) count = list_run(k, &sphere, begin, QN_MIN(end, k->first), count);
            if (end > i) count = list_run(k, &sphere, QN_MAX(begin, i + 1), end, count);
            if (ghosts[0] < ghosts[grid->size[2]])
                count = list_run(k, &sphere, ghosts[near.below], ghosts[near.above], count);
        }
    }
    return count;
}

/* With pairs of a sphere and itself, which never count as touching. */
static int64_t fill_pack(const md_block_job *k, int64_t count) {
    for (; count % QN_PACK != 0 && count < k->room; count++) {
        const uint64_t place = MD_PLACE_IN(k->pairs[count - 1]);
        k->pairs[count] = place << 32 | (k->first + place);
    }
    return count;
}

static void list_block(const md_block_job *given) {
    const md_grain_search search = *given->search;
    md_block_job k = *given;
    k.search = &search;
    int64_t count = 0;
    for (uint32_t place = 0; place < k.size; place++) {
        const int64_t begun = QN_MIN(count, k.room) / QN_PACK * QN_PACK;
        if (count > begun && place - MD_PLACE_IN(k.pairs[begun]) >= QN_MAX_PACK)
            count = fill_pack(given, count);
        count = list_sphere(&k, k.first + place, count);
    }
    k.found->pairs = fill_pack(given, count);
}

static void destroy(md_grains *grains) {
    qn_exec *exec = grains->pair->sys->exec;
    md_block_lists *lists = grains->lists;
    qn_view_free(exec, &lists->found);
    qn_view_free(exec, &lists->pairs);
    qn_view_free(exec, &lists->touched);
    qn_view_free(exec, &lists->springs);
}

/* An odd number of cache lines keeps rows in different sets of the cache. */
static qn_status make_room(md_grains *grains, int64_t pairs) {
    qn_exec *exec = grains->pair->sys->exec;
    md_block_lists *lists = grains->lists;
    const int64_t blocks = md_count_blocks(grains) * 9 / 8 + 1, room = qn_round_up(pairs, 16) + 24;
    if (room >> (64 - MD_SPRING_SHIFT) != 0)
        return qn_fail(QN_BAD_INPUT, "the spheres have about a thousand neighbours each; look at "
                                     "their diameters and the skin, or use --variant portable");
    destroy(grains);
    QN_TRY(qn_view_create(exec, &lists->found, "blocks", QN_DEVICE, blocks));
    QN_TRY(qn_view_create(exec, &lists->pairs, "pairs", QN_UNINITIALIZED, blocks, room));
    QN_TRY(qn_view_create(exec, &lists->touched, "pairs that touch", QN_UNINITIALIZED, blocks,
                          room / QN_PACK));
    return qn_view_create(exec, &lists->springs, "springs", QN_UNINITIALIZED, blocks, 6, room);
}

static qn_status build(md_grains *grains, const md_grain_search *search) {
    const md_block_lists *lists = grains->lists;
    if (lists->found.extent[0] < md_count_blocks(grains))
        QN_TRY(make_room(grains, lists->pairs.extent[1]));
    while (true) {
        QN_TRY(
            md_each_block(grains, "md_list_blocks", list_block, (md_block_job){.search = search}));
        int64_t most = -2 * (int64_t)QN_PACK - 1;
        for (int64_t b = 0; b < md_count_blocks(grains); b++)
            most = QN_MAX(most, lists->found.data[b].pairs);
        if (most + 2 * (int64_t)QN_PACK < lists->pairs.extent[1]) return QN_OK;
        QN_TRY(make_room(grains, most + most / 4));
    }
}

static void count_in_block(const md_block_job *k) {
    k->found->halves = 0;
    for (int64_t n = 0; n < k->found->pairs; n++) {
        const uint32_t place = MD_OTHER_IN(k->pairs[n]) - k->first;
        k->found->halves += place >= k->size ? 1 : place == MD_PLACE_IN(k->pairs[n]) ? 0 : 2;
    }
}

static qn_status count_half_pairs(md_grains *grains, int64_t *halves) {
    const md_block_lists *lists = grains->lists;
    QN_TRY(md_each_block(grains, "md_count_block_pairs", count_in_block, (md_block_job){0}));
    *halves = 0;
    for (int64_t b = 0; b < md_count_blocks(grains); b++) *halves += lists->found.data[b].halves;
    return QN_OK;
}

/* ---- History ---- */

/* For each of a pack of pairs, which of its sphere's saved contacts it is; and a bit for those that
 * are any. Tags are compared without branches, since few match and none can be foreseen. */
QN_INLINE unsigned find_saved(const md_block_job *k, const uint64_t *pairs, int32_t *which) {
    const qn_i64_2d partner = k->g.history.partner;
    unsigned found = 0;
    int64_t any = 1;
    int64_t row[QN_PACK];
    QN_EACH_LANE(lane) row[lane] = md_history_row(&k->g, k->first + (int64_t)(pairs[lane] >> 32));
    for (int32_t n = 0; n < partner.extent[1] && any; n++) {
        const int64_t *keys = &qn_at(partner, 0, n), *tags = k->g.tag.data;
        unsigned alike = 0;
        any = 0;
        QN_EACH_LANE(lane) {
            const int64_t key = keys[row[lane]];
            alike |= (unsigned)md_key_has_tag(key, tags[MD_OTHER_IN(pairs[lane])]) << lane;
            any |= key;
        }
        for (; alike != 0; alike &= alike - 1) {
            const int lane = qn_lowest_bit(alike);
            const int64_t i = k->first + (int64_t)MD_PLACE_IN(pairs[lane]);
            if (!md_is_saved_contact(&k->g, i, n, MD_OTHER_IN(pairs[lane]))) continue;
            found |= 1U << lane;
            which[lane] = n;
        }
    }
    return found;
}

static void restore_block(const md_block_job *k) {
    int32_t number = 0, which[QN_PACK];
    for (int axis = 0; axis < 3; axis++) k->shear[axis][0] = k->next_shear[axis][0] = 0;
    for (int64_t p = 0; p < k->found->pairs; p += QN_PACK) {
        unsigned bits = find_saved(k, k->pairs + p, which);
        k->touched[p / QN_PACK] = (uint8_t)bits;
        for (; bits != 0; bits &= bits - 1) {
            const int lane = qn_lowest_bit(bits);
            const int64_t i = k->first + (int64_t)MD_PLACE_IN(k->pairs[p + lane]);
            number++;
            for (int axis = 0; axis < 3; axis++)
                k->shear[axis][number] =
                    MD_AT(k->g.history.shear, md_history_row(&k->g, i), 3 * which[lane] + axis);
        }
    }
}

static qn_status restore(md_grains *grains) {
    return md_each_block(grains, "md_restore_blocks", restore_block, (md_block_job){0});
}

static void save_block(const md_block_job *k) {
    const md_history *history = &k->g.history;
    for (int32_t n = 0; n < history->partner.extent[1]; n++)
        memset(&qn_at(history->partner, k->first, n), 0, k->size * sizeof(int64_t));
    for (int32_t n = 0; n < history->shear.extent[1]; n++)
        memset(&qn_at(history->shear, k->first, n), 0, k->size * sizeof(double));
    int32_t saved[MD_BLOCK] = {0}, number = 0, most = 0;
    for (int64_t p = 0; p < k->found->pairs; p += QN_PACK) {
        for (unsigned bits = k->touched[p / QN_PACK]; bits != 0; bits &= bits - 1) {
            const uint64_t pair = k->pairs[p + qn_lowest_bit(bits)];
            const uint32_t i = k->first + MD_PLACE_IN(pair), j = MD_OTHER_IN(pair);
            number++;
            const double own[3] = {k->shear[0][number], k->shear[1][number], k->shear[2][number]};
            const double opposite[3] = {-own[0], -own[1], -own[2]};
            md_save_contact(&k->g, i, saved[i - k->first]++, j, own);
            if (j - k->first < k->size)
                md_save_contact(&k->g, j, saved[j - k->first]++, i, opposite);
        }
    }
    for (uint32_t place = 0; place < k->size; place++) most = QN_MAX(most, saved[place]);
    k->found->most_contacts = most;
}

static qn_status save(md_grains *grains, int32_t *most) {
    const md_block_lists *lists = grains->lists;
    QN_TRY(md_each_block(grains, "md_save_blocks", save_block, (md_block_job){0}));
    *most = 0;
    for (int64_t b = 0; b < md_count_blocks(grains); b++)
        *most = QN_MAX(*most, lists->found.data[b].most_contacts);
    return QN_OK;
}

const md_grain_schedule md_block_schedule = {.bytes = sizeof(md_block_lists),
                                             .build = build,
                                             .count_half_pairs = count_half_pairs,
                                             .restore = restore,
                                             .save = save,
                                             .forces = md_find_block_forces,
                                             .advance = md_advance_blocks,
                                             .destroy = destroy};
