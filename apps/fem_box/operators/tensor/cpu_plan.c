/* Cuts the elements into tiles, and lists each tile's nodes, from the restriction alone. */
#include <stdlib.h>

#include <quern/native.h>
#include <quern/sort.h>

#include "operators/tensor/cpu.h"

/* Larger tiles have fewer guests, but must fit in the cache and be enough for many threads. */
enum { MOST_ENTRIES = 1 << 14, LEAST_ENTRIES = 1 << 10, ENOUGH_TILES = 256 };

QN_STATIC_ASSERT((int)MOST_ENTRIES < (int)FEM_RUN, "a spot must leave room for the mark of a run");

typedef struct {
    const fem_restriction *restriction;
    fem_cpu_plan *plan;
    int64_t tiles;
    int hash_bits;
    qn_i32_3d hashes;   /* (thread, bucket, a node and its spot) */
    int64_t most_nodes; /* of a tile */
    fem_tile total;
} planning;

static qn_span packs_of(const planning *job, int64_t tile) {
    return qn_even_share(job->plan->rows.extent[0], tile, job->tiles);
}

static qn_span elements_of(const planning *job, int64_t tile) {
    const qn_span packs = packs_of(job, tile);
    return (qn_span){packs.begin * QN_PACK,
                     QN_MIN(packs.end * QN_PACK, job->restriction->elements)};
}

static uint16_t *spot_of(const planning *job, int64_t element, int64_t place) {
    return &qn_at(job->plan->rows, element / QN_PACK, qn_at(job->restriction->lexicographic, place),
                  element % QN_PACK);
}

/* ---- First: the spots, and the lengths of each tile's lists ---- */

/* The bucket that has a node, or else the empty one where it belongs. */
static int32_t *find_bucket(int32_t *hash, int bits, int32_t node) {
    uint32_t bucket = (uint32_t)node * 0x9E3779B1U >> (32 - bits);
    while (hash[2 * bucket] >= 0 && hash[2 * bucket] != node)
        bucket = (bucket + 1) & ((1U << bits) - 1);
    return hash + 2 * bucket;
}

/* Spots go to the same place of every element in turn. Then most rows are runs, both if neighbours
 * have consecutive numbers and if they are not in the tile at all. Gives the lengths. */
static fem_tile give_spots(const planning *job, int64_t tile, int32_t *hash) {
    const qn_span elements = elements_of(job, tile);
    const qn_u32_2d entries = job->restriction->entries;
    fem_tile count = {0};
    int64_t at_home = 0;
    memset(hash, 0xff, 2 * sizeof *hash << job->hash_bits);
    for (int64_t place = 0; place < entries.extent[1]; place++) {
        for (int64_t element = elements.begin; element < elements.end; element++) {
            const uint32_t entry = qn_at(entries, element, place);
            int32_t *bucket = find_bucket(hash, job->hash_bits, fem_entry_node(entry));
            if (bucket[0] < 0) {
                bucket[0] = fem_entry_node(entry);
                bucket[1] = (int32_t)count.first_node++;
                count.first_fixed += fem_entry_is_fixed(entry);
            }
            at_home += fem_entry_turn(entry) == 0;
            *spot_of(job, element, place) = (uint16_t)bucket[1];
        }
    }
    for (int64_t element = elements.end; element % QN_PACK != 0; element++)
        for (int64_t place = 0; place < entries.extent[1]; place++)
            *spot_of(job, element, place) = (uint16_t)count.first_node;
    count.first_slot = count.first_node - at_home;
    return count;
}

static void measure_tiles(void *context, qn_team *team) {
    planning *job = context;
    fem_tile *tiles = job->plan->tiles.data;
    QN_TEAM_FOR(team, t, 0, job->tiles) {
        tiles[t + 1] = give_spots(job, t, &qn_at(job->hashes, team->rank, 0, 0));
    }
    qn_team_barrier(team);
    if (team->rank > 0) return;
    for (int64_t t = 0; t < job->tiles; t++) {
        job->most_nodes = QN_MAX(job->most_nodes, tiles[t + 1].first_node);
        tiles[t + 1].first_pack = packs_of(job, t).end;
        tiles[t + 1].first_node += tiles[t].first_node;
        tiles[t + 1].first_slot += tiles[t].first_slot;
        tiles[t + 1].first_fixed += tiles[t].first_fixed;
    }
    job->total = tiles[job->tiles];
}

/* ---- Then: the lists ---- */

/* Nodes are listed as the elements come to them, which is how a good numbering lays them out. */
static void list_nodes(const planning *job, int64_t t) {
    const fem_cpu_plan *plan = job->plan;
    const fem_tile *tile = &qn_at(plan->tiles, t);
    const qn_span elements = elements_of(job, t);
    const qn_u32_2d entries = job->restriction->entries;
    int64_t home = tile->first_node, slot = tile->first_slot, fixed = tile->first_fixed;
    bool listed[MOST_ENTRIES] = {0};
    for (int64_t element = elements.begin; element < elements.end; element++) {
        qn_at(plan->counted, element / QN_PACK) |= fem_counts_element(job->restriction, element)
                                                   << element % QN_PACK;
        for (int64_t place = 0; place < entries.extent[1]; place++) {
            const uint32_t entry = qn_at(entries, element, place);
            const uint16_t spot = *spot_of(job, element, place);
            if (listed[spot]) continue;
            listed[spot] = true;
            const bool guest = fem_entry_turn(entry) > 0;
            const int64_t at = guest ? tile[1].first_node - (tile[1].first_slot - slot) : home++;
            qn_at(plan->nodes, at) = fem_entry_node(entry);
            qn_at(plan->spots, at) = spot;
            if (fem_entry_is_fixed(entry)) qn_at(plan->fixed, fixed++) = spot;
            if (!guest) continue;
            qn_at(plan->guests, slot) = (uint32_t)fem_entry_node(entry);
            qn_at(plan->guest_slots, slot) = (int32_t)slot;
            slot++;
        }
    }
}

static void mark_runs(const planning *job, int64_t tile) {
    const qn_u16_3d rows = job->plan->rows;
    const qn_span packs = packs_of(job, tile);
    for (int64_t r = packs.begin * rows.extent[1]; r < packs.end * rows.extent[1]; r++) {
        uint16_t *row = rows.data + r * QN_PACK;
        bool consecutive = true;
        QN_EACH_LANE(lane) consecutive &= row[lane] == row[0] + lane;
        if (consecutive) row[0] += FEM_RUN;
    }
}

static void list_tiles(void *context, qn_team *team) {
    const planning *job = context;
    QN_TEAM_FOR(team, t, 0, job->tiles) {
        list_nodes(job, t);
        mark_runs(job, t);
    }
}

/* ---- The plan ---- */

enum { UNSET = QN_DEVICE | QN_UNINITIALIZED };

static qn_status measure(qn_exec *exec, planning *job) {
    fem_cpu_plan *plan = job->plan;
    const int64_t packs = qn_ceil_div(job->restriction->elements, QN_PACK);
    const int64_t places = job->restriction->entries.extent[1], entries = places * QN_PACK;
    const int64_t wanted = QN_MAX(packs / ENOUGH_TILES, qn_ceil_div(LEAST_ENTRIES, entries));
    const int64_t packs_in_tile = QN_MIN(wanted, MOST_ENTRIES / entries);
    job->tiles = qn_ceil_div(packs, packs_in_tile);
    while ((int64_t)1 << job->hash_bits < 2 * packs_in_tile * entries) job->hash_bits++;
    QN_TRY(qn_view_create(exec, &plan->tiles, "tiles", QN_DEVICE, job->tiles + 1));
    QN_TRY(qn_view_create(exec, &plan->rows, "tile rows", UNSET, packs, places, QN_PACK));
    QN_TRY(qn_view_create(exec, &plan->counted, "counted elements", QN_DEVICE, packs));
    QN_TRY(qn_view_create(exec, &job->hashes, "tile hashes", UNSET, qn_exec_threads(exec),
                          (int64_t)1 << job->hash_bits, 2));
    const qn_status status = qn_host_threads(exec, "measure_tiles", measure_tiles, job);
    qn_view_free(exec, &job->hashes);
    return status;
}

qn_status fem_cpu_plan_create(const fem_tensor_operator *tensor, fem_cpu_plan **made) {
    qn_exec *exec = tensor->space->exec;
    fem_cpu_plan *plan = *made = calloc(1, sizeof *plan);
    if (!plan) return qn_fail(QN_SYSTEM_FAILED, "no memory for the tensor operator's tiles");
    planning job = {.restriction = &tensor->data.restriction, .plan = plan};
    QN_TRY(measure(exec, &job));

    const int64_t components = tensor->data.components, slots = job.total.first_slot;
    plan->spot_room = qn_round_up(job.most_nodes + 1, QN_MAX_PACK);
    QN_TRY(qn_view_create(exec, &plan->nodes, "tile nodes", UNSET, job.total.first_node));
    QN_TRY(qn_view_create(exec, &plan->spots, "tile spots", UNSET, job.total.first_node));
    QN_TRY(qn_view_create(exec, &plan->fixed, "fixed spots", UNSET, job.total.first_fixed));
    QN_TRY(qn_view_create(exec, &plan->guests, "tile guests", UNSET, slots));
    QN_TRY(qn_view_create(exec, &plan->guest_slots, "guests' slots", UNSET, slots));
    QN_TRY(qn_view_create(exec, &plan->slots, "tile shares", UNSET, components, slots));
    QN_TRY(qn_view_create(exec, &plan->scratch, "tile scratch", UNSET, qn_exec_threads(exec),
                          2 * components * plan->spot_room + fem_pack_work_room(tensor)));
    QN_TRY(qn_host_threads(exec, "list_tiles", list_tiles, &job));

    int node_bits = 1;
    while ((int64_t)1 << node_bits < job.restriction->component_stride) node_bits++;
    return qn_sort_by_key_u32(exec, plan->guests, plan->guest_slots, node_bits);
}

void fem_cpu_plan_free(qn_exec *exec, fem_cpu_plan *plan) {
    if (!plan) return;
    qn_view_free(exec, &plan->tiles);
    qn_view_free(exec, &plan->rows);
    qn_view_free(exec, &plan->counted);
    qn_view_free(exec, &plan->nodes);
    qn_view_free(exec, &plan->spots);
    qn_view_free(exec, &plan->fixed);
    qn_view_free(exec, &plan->slots);
    qn_view_free(exec, &plan->guests);
    qn_view_free(exec, &plan->guest_slots);
    qn_view_free(exec, &plan->scratch);
    free(plan);
}
