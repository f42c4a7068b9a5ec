/* Cuts the elements into tiles, and lists each tile's nodes, from the restriction alone. */
#include <stdlib.h>

#include <quern/native.h>
#include <quern/sort.h>

#include "operators/tensor/cpu.h"

/* Larger tiles share fewer nodes, but must stay in the cache and be enough for many threads. Their
 * sizes are in entries of the element-to-node table. */
enum { LEAST_ENTRIES = 1 << 10, MOST_ENTRIES = 1 << 14, ENOUGH_TILES = 128 };

QN_STATIC_ASSERT((int)MOST_ENTRIES < (int)FEM_RUN, "a spot must leave room for the mark of a run");

typedef struct {
    const fem_restriction *restriction;
    fem_cpu_plan *plan;
    qn_i32_1d homes; /* the tile of each node */
    int hash_bits;
    qn_i32_3d hashes;   /* (thread, bucket, a node and its spot) */
    int64_t most_nodes; /* of a tile */
    fem_tile total;
} planning;

typedef void tile_step(const planning *job, int64_t part, int64_t tile);

static void each_tile(const planning *job, const qn_team *team, tile_step *step) {
    QN_TEAM_FOR(team, part, 0, job->plan->parts) {
        const qn_span tiles = fem_tiles_of(job->plan, part);
        for (int64_t tile = tiles.begin; tile < tiles.end; tile++) step(job, part, tile);
    }
    qn_team_barrier(team);
}

static qn_span elements_of(const planning *job, int64_t tile) {
    const qn_span packs = fem_packs_of(job->plan, tile);
    return (qn_span){packs.begin * QN_PACK,
                     QN_MIN(packs.end * QN_PACK, job->restriction->elements)};
}

static uint16_t *spot_of(const planning *job, int64_t element, int64_t place) {
    return &qn_at(job->plan->rows, element / QN_PACK, job->plan->row_of[place], element % QN_PACK);
}

static fem_node_tie tie_of(const planning *job, int64_t first_tile, int64_t tile, uint32_t entry) {
    const int64_t home = qn_at(job->homes, fem_entry_node(entry));
    return home == tile ? FEM_HOME : home >= first_tile ? FEM_GUEST : FEM_STRANGER;
}

/* ---- First: the spots, and the lengths of each tile's lists ---- */

static void find_homes(const planning *job, QN_UNUSED int64_t part, int64_t tile) {
    const qn_span elements = elements_of(job, tile);
    const qn_u32_2d entries = job->restriction->entries;
    for (int64_t element = elements.begin; element < elements.end; element++) {
        for (int64_t place = 0; place < entries.extent[1]; place++) {
            const uint32_t entry = qn_at(entries, element, place);
            if (fem_entry_turn(entry) == 0)
                qn_at(job->homes, fem_entry_node(entry)) = (int32_t)tile;
        }
    }
}

/* The bucket that has a node, or else the empty one where it belongs. */
static int32_t *find_bucket(int32_t *hash, int bits, int32_t node) {
    uint32_t bucket = (uint32_t)node * 0x9E3779B1U >> (32 - bits);
    while (hash[2 * bucket] >= 0 && hash[2 * bucket] != node)
        bucket = (bucket + 1) & ((1U << bits) - 1);
    return hash + 2 * bucket;
}

/* Spots go to the same place of every element in turn. Then most rows are runs, both if neighbours
 * have consecutive numbers and if they are not in the tile at all. */
static void give_spots(const planning *job, int64_t part, int64_t tile) {
    const qn_span elements = elements_of(job, tile);
    const qn_u32_2d entries = job->restriction->entries;
    const int64_t first_tile = fem_tiles_of(job->plan, part).begin;
    int32_t *hash = &qn_at(job->hashes, part, 0, 0), spots = 0;
    fem_tile count = {0};
    memset(hash, 0xff, 2 * sizeof *hash << job->hash_bits);
    for (int64_t place = 0; place < entries.extent[1]; place++) {
        for (int64_t element = elements.begin; element < elements.end; element++) {
            const uint32_t entry = qn_at(entries, element, place);
            int32_t *bucket = find_bucket(hash, job->hash_bits, fem_entry_node(entry));
            if (bucket[0] < 0) {
                bucket[0] = fem_entry_node(entry);
                bucket[1] = spots++;
                count.nodes[tie_of(job, first_tile, tile, entry)]++;
                count.first_fixed += fem_entry_is_fixed(entry);
            }
            *spot_of(job, element, place) = (uint16_t)bucket[1];
        }
    }
    for (int64_t element = elements.end; element % QN_PACK != 0; element++)
        for (int64_t place = 0; place < entries.extent[1]; place++)
            *spot_of(job, element, place) = (uint16_t)spots;
    qn_at(job->plan->tiles, tile) = count;
}

static void measure_tiles(void *context, qn_team *team) {
    planning *job = context;
    each_tile(job, team, find_homes);
    each_tile(job, team, give_spots);
    if (team->rank > 0) return;
    for (int64_t t = 0; t < job->plan->tiles.extent[0]; t++) {
        fem_tile *tile = &qn_at(job->plan->tiles, t);
        const int64_t fixed = tile->first_fixed, nodes = fem_tile_nodes(tile);
        tile->first_node = job->total.first_node;
        tile->first_slot = job->total.first_slot;
        tile->first_fixed = job->total.first_fixed;
        job->total.first_node += nodes;
        job->total.first_slot += tile->nodes[FEM_STRANGER];
        job->total.first_fixed += fixed;
        job->most_nodes = QN_MAX(job->most_nodes, nodes);
    }
}

/* ---- Then: the lists ---- */

/* Nodes are listed as the elements come to them, which is how a good numbering lays them out. */
static void list_nodes(const planning *job, int64_t part, int64_t t) {
    const fem_cpu_plan *plan = job->plan;
    const fem_tile *tile = &qn_at(plan->tiles, t);
    const qn_span elements = elements_of(job, t);
    const qn_u32_2d entries = job->restriction->entries;
    const int64_t first_tile = fem_tiles_of(plan, part).begin;
    int64_t slot = tile->first_slot, fixed = tile->first_fixed, next[FEM_TIES] = {tile->first_node};
    for (int tie = 1; tie < FEM_TIES; tie++) next[tie] = next[tie - 1] + tile->nodes[tie - 1];
    bool listed[MOST_ENTRIES];
    memset(listed, 0, (size_t)fem_tile_nodes(tile));
    for (int64_t element = elements.begin; element < elements.end; element++) {
        qn_at(plan->counted, element / QN_PACK) |= fem_counts_element(job->restriction, element)
                                                   << element % QN_PACK;
        for (int64_t place = 0; place < entries.extent[1]; place++) {
            const uint32_t entry = qn_at(entries, element, place);
            const uint16_t spot = *spot_of(job, element, place);
            if (listed[spot]) continue;
            listed[spot] = true;
            const fem_node_tie tie = tie_of(job, first_tile, t, entry);
            qn_at(plan->nodes, next[tie]) = fem_entry_node(entry);
            qn_at(plan->spots, next[tie]++) = spot;
            if (fem_entry_is_fixed(entry)) qn_at(plan->fixed, fixed++) = spot;
            if (tie != FEM_STRANGER) continue;
            qn_at(plan->strangers, slot) = (uint32_t)fem_entry_node(entry);
            qn_at(plan->their_slots, slot) = (int32_t)slot;
            slot++;
        }
    }
}

static void mark_runs(const planning *job, QN_UNUSED int64_t part, int64_t tile) {
    const qn_u16_3d rows = job->plan->rows;
    const qn_span packs = fem_packs_of(job->plan, tile);
    for (int64_t r = packs.begin * rows.extent[1]; r < packs.end * rows.extent[1]; r++) {
        uint16_t *row = rows.data + r * QN_PACK;
        bool consecutive = true;
        QN_EACH_LANE(lane) consecutive &= row[lane] == row[0] + lane;
        if (consecutive) row[0] += FEM_RUN;
    }
}

static void list_tiles(void *context, qn_team *team) {
    each_tile(context, team, list_nodes);
    each_tile(context, team, mark_runs);
}

/* ---- The plan ---- */

enum { UNSET = QN_DEVICE | QN_UNINITIALIZED };

static int bits_for(int64_t count) {
    int bits = 1;
    while ((int64_t)1 << bits < count) bits++;
    return bits;
}

static int64_t packs_in_tile(int64_t packs, int64_t places) {
    const int64_t entries = places * QN_PACK;
    return QN_MIN(QN_MAX(packs / ENOUGH_TILES, qn_ceil_div(LEAST_ENTRIES, entries)),
                  MOST_ENTRIES / entries);
}

/* Neighbours along x have runs that overlap, and a load waits long for a store that it only partly
 * overlaps. So x varies slowest. */
static void order_rows(const fem_tensor_basis *basis, fem_cpu_plan *plan) {
    const int order = basis->nodes - 1;
    for (int place = 0; place < fem_element_node_count(order); place++) {
        const int x = fem_element_step(order, place, 0), y = fem_element_step(order, place, 1);
        const int z = fem_element_step(order, place, 2);
        const int row = y + basis->nodes * (z + basis->nodes * x);
        plan->row_of[place] = (int16_t)row;
        plan->in_cube[row] = (int16_t)(x + y * basis->points + z * fem_plane_step(basis->points));
    }
}

static qn_status make_tiles(qn_exec *exec, planning *job) {
    fem_cpu_plan *plan = job->plan;
    const fem_restriction *restriction = job->restriction;
    const int64_t packs = qn_ceil_div(restriction->elements, QN_PACK);
    const int64_t places = restriction->entries.extent[1];
    plan->parts = qn_exec_threads(exec);
    plan->tile_packs = packs_in_tile(packs, places);
    job->hash_bits = bits_for(2 * plan->tile_packs * places * QN_PACK);
    QN_TRY(qn_view_create(exec, &plan->tiles, "tiles", QN_DEVICE,
                          qn_ceil_div(packs, plan->tile_packs) + 1));
    QN_TRY(qn_view_create(exec, &plan->rows, "tile rows", UNSET, packs, places, QN_PACK));
    QN_TRY(qn_view_create(exec, &plan->counted, "counted elements", QN_DEVICE, packs));
    QN_TRY(qn_view_create(exec, &job->homes, "home tiles", UNSET, restriction->component_stride));
    QN_TRY(qn_view_create(exec, &job->hashes, "tile hashes", UNSET, plan->parts,
                          (int64_t)1 << job->hash_bits, 2));
    QN_TRY(qn_host_threads(exec, "measure_tiles", measure_tiles, job));

    QN_TRY(qn_view_create(exec, &plan->nodes, "tile nodes", QN_DEVICE,
                          job->total.first_node + FEM_NODES_AHEAD));
    QN_TRY(qn_view_create(exec, &plan->spots, "tile spots", UNSET, job->total.first_node));
    QN_TRY(qn_view_create(exec, &plan->fixed, "fixed spots", UNSET, job->total.first_fixed));
    QN_TRY(qn_view_create(exec, &plan->strangers, "slot nodes", UNSET, job->total.first_slot));
    QN_TRY(qn_view_create(exec, &plan->their_slots, "slot order", UNSET, job->total.first_slot));
    QN_TRY(qn_host_threads(exec, "list_tiles", list_tiles, job));
    return qn_sort_by_key_u32(exec, plan->strangers, plan->their_slots,
                              bits_for(restriction->component_stride));
}

static qn_status fill_plan(const fem_tensor_operator *tensor, fem_cpu_plan *plan) {
    qn_exec *exec = tensor->space->exec;
    planning job = {.restriction = &tensor->data.restriction, .plan = plan};
    order_rows(&tensor->basis, plan);
    const qn_status status = make_tiles(exec, &job);
    qn_view_free(exec, &job.homes);
    qn_view_free(exec, &job.hashes);
    QN_TRY(status);

    const int64_t components = tensor->data.components;
    plan->spot_room = qn_round_up(job.most_nodes + 1, QN_MAX_PACK);
    QN_TRY(
        qn_view_create(exec, &plan->slots, "tile shares", UNSET, components, job.total.first_slot));
    return qn_view_create(exec, &plan->scratch, "tile scratch", UNSET, plan->parts,
                          2 * components * plan->spot_room + fem_pack_work_room(tensor));
}

qn_status fem_cpu_plan_create(const fem_tensor_operator *tensor, fem_cpu_plan **plan) {
    *plan = calloc(1, sizeof **plan);
    if (!*plan) return qn_fail(QN_SYSTEM_FAILED, "no memory for the tensor operator's tiles");
    return fill_plan(tensor, *plan);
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
    qn_view_free(exec, &plan->strangers);
    qn_view_free(exec, &plan->their_slots);
    qn_view_free(exec, &plan->scratch);
    free(plan);
}

double fem_cpu_plan_bytes(const fem_mesh_spec *spec, int components, int threads, double elements,
                          double nodes) {
    const int places = fem_element_node_count(spec->order);
    const double tile = QN_PACK * (double)packs_in_tile((int64_t)(elements / QN_PACK), places);
    const double line = (double)spec->elements[0], layer = line * (double)spec->elements[1];
    /* A cut between tiles repeats a plane of nodes. */
    double listed = nodes * (1 + 1 / (tile * spec->order)) *
                    (1 + fmin((line + 1) / tile, 1) / spec->order) *
                    (1 + fmin((layer + line) / tile, 1) / spec->order);
    double slots = fmin((threads - 1) * 2 * layer * pow(spec->order + 1, 2), listed - nodes);
    if (spec->numbering == FEM_SHUFFLED) {
        listed = elements * places;
        slots = fmax(listed - nodes, 0) * (threads - 1) / threads;
    }
    /* A thread has two arrays of spots for each component, and a pack's cubes and factors. */
    const double scratch = 2 * components * fmin(tile, elements) * places +
                           QN_PACK * (3 + FEM_DIFFUSION_FACTORS) * pow(spec->order + 2, 3);
    /* A slot has a node and an order, and as much again while they are sorted. */
    return sizeof(uint16_t) * (elements * places + listed) +
           sizeof(int32_t) * (listed + 4 * slots) +
           sizeof(double) * (components * slots + threads * scratch);
}
