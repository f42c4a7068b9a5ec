/* Sizes the tiles and their lists. Where tiles do not suit, the portable engine stands in: for very
 * long cutoffs, and for very uneven densities. */
#include <quern/native.h>

#include "force/tiles.h"
#include "md.h"

enum { WARP = 32, ATOMS_A_TILE = 480, WASTE_LIMIT = 4 };

static int64_t tile_count(const md_tile_list *list) {
    return (int64_t)list->count[0] * list->count[1] * list->count[2];
}

static qn_status plan(md_state *md) {
    const md_grid *grid = &md->cells.grid;
    md_tile_list *list = &md->lists.tiles;
    const int width = MD_TILE_SIDE + 2 * grid->reach;
    list->in_use = 2 * width * width <= MD_TILE_RUNS;

    /* A small system is cut finer, to give each multiprocessor a tile. */
    double atoms = (double)md->atoms.total / md->app->ranks;
    for (int axis = 0; axis < 2; axis++) {
        const double brick = md->box.length[axis] / md->box.grid[axis];
        list->count[axis] = (int)qn_ceil_div(grid->size[axis] - 2 * grid->reach, MD_TILE_SIDE);
        atoms *= fmin(MD_TILE_SIDE * grid->width[axis] / brick, 1);
    }
    const int to_fill = qn_cuda_multiprocessors(md->exec) / (list->count[0] * list->count[1]);
    const double parts = fmax(ceil(atoms / ATOMS_A_TILE), fmin(to_fill, atoms / WARP));
    list->count[2] = (int)fmax(fmin(parts, grid->size[2] - 2 * MD_CELLS_IN_RANGE), 1);
    list->room = list->used = (md_tile_sizes){0};
    list->threads = WARP;
    return QN_OK;
}

static int32_t grown(int32_t room, int32_t needed, int32_t spare, int multiple) {
    return needed <= room ? room : (int32_t)qn_round_up((int64_t)needed + spare, multiple);
}

static qn_status make_room(md_state *md) {
    md_tile_list *list = &md->lists.tiles;
    md_tile_sizes *room = &list->room;
    const md_tile_sizes used = list->used;
    const int64_t tiles = tile_count(list);
    const int64_t stage_limit = (qn_scratch_bytes_max(md->exec) - MD_TILE_STATIC_BYTES) /
                                md_place_bytes(md->field.kind == MD_EAM, !md->field.uniform);
    list->in_use = used.staged <= stage_limit &&
                   tiles * used.owned <= WASTE_LIMIT * md->atoms.slots + (1 << 16);
    room->staged = (int32_t)QN_MIN(grown(room->staged, QN_MAX(used.staged, 1), used.staged / 16, 1),
                                   stage_limit);
    room->owned = grown(room->owned, used.owned, used.owned / 8, WARP);
    room->neighbors =
        grown(room->neighbors, QN_MAX(used.neighbors, 1), used.neighbors / 4, MD_TILE_PACK);

    qn_view_free(md->exec, &list->staged);
    qn_view_free(md->exec, &list->owned);
    qn_view_free(md->exec, &list->neighbors);
    qn_view_free(md->exec, &list->tallies);
    qn_view_free(md->exec, &list->found);
    if (!list->in_use) return QN_OK;
    QN_TRY(qn_view_create(md->exec, &list->staged, "staged slots", QN_UNINITIALIZED, tiles,
                          room->staged + 1));
    QN_TRY(qn_view_create(md->exec, &list->owned, "tiles' atoms", QN_UNINITIALIZED, tiles,
                          room->owned + 1));
    QN_TRY(qn_view_create(md->exec, &list->neighbors, "neighbours", QN_UNINITIALIZED,
                          tiles * room->owned * room->neighbors));
    QN_TRY(qn_view_create(md->exec, &list->tallies, "tiles' tallies", QN_PINNED, 2 * tiles));
    return qn_view_create(md->exec, &list->found, "tiles' sizes", QN_DEVICE, MD_FINDINGS);
}

static md_tile_args arguments(const md_state *md) {
    return (md_tile_args){.list = md->lists.tiles,
                          .field = md->field,
                          .grid = md->cells.grid,
                          .mover = md_mover_of(md),
                          .f = md->atoms.f,
                          .next_x = md->atoms.spare.x,
                          .slope = md->lists.slope};
}

static qn_status try_build(md_state *md, bool *complete) {
    md_tile_list *list = &md->lists.tiles;
    const md_tile_args args = arguments(md);
    int64_t found[MD_FINDINGS];
    QN_TRY(qn_zero_bytes(md->exec, list->found.data, QN_DEVICE, sizeof found));
    QN_TRY(md_launch_tile_build(md->exec, &args));
    QN_TRY(qn_copy_bytes(md->exec, found, QN_HOST, list->found.data, QN_DEVICE, sizeof found));
    list->used = (md_tile_sizes){(int32_t)QN_MAX(found[MD_MOST_STAGED], 1),
                                 (int32_t)found[MD_MOST_OWNED], (int32_t)found[MD_MOST_NEIGHBORS]};
    list->half_pairs = found[MD_ALL_NEIGHBORS];
    list->threads = (int)QN_MIN(qn_round_up(QN_MAX(list->used.owned, 1), WARP), MD_TILE_THREADS);
    *complete = list->used.staged <= list->room.staged && list->used.owned <= list->room.owned &&
                list->used.neighbors <= list->room.neighbors;
    return QN_OK;
}

static qn_status build(md_state *md) {
    md_tile_list *list = &md->lists.tiles;
    if (md->field.kind == MD_EAM)
        QN_TRY(qn_view_reserve(md->exec, &md->lists.slope, md->atoms.all_slots));
    if (list->in_use && list->room.neighbors == 0) QN_TRY(make_room(md));
    while (list->in_use) {
        bool complete;
        QN_TRY(try_build(md, &complete));
        if (complete) return md_launch_tile_spread(md->exec, list);
        QN_TRY(make_room(md));
    }
    return md_atom_engine.build(md);
}

static qn_status count_half_pairs(md_state *md, int64_t *halves) {
    *halves = md->lists.tiles.half_pairs;
    return md->lists.tiles.in_use ? QN_OK : md_atom_engine.count_half_pairs(md, halves);
}

static qn_status launch_forces(md_state *md, bool tallied) {
    const md_tile_args args = arguments(md);
    if (md->field.kind == MD_EAM) {
        QN_TRY(md_launch_tile_embedding(md->exec, &args, tallied));
        QN_TRY(qn_halo_forward(md->borders.halo, md->lists.slope));
    }
    return md_launch_tile_forces(md->exec, &args, tallied);
}

static qn_status forces(md_state *md, md_tally *tally) {
    const md_tile_list *list = &md->lists.tiles;
    if (!list->in_use) return md_atom_engine.forces(md, tally);
    QN_TRY(launch_forces(md, true));
    QN_TRY(qn_fence(md->exec));
    md_tally_init(tally);
    const int64_t count = tile_count(list) * (md->field.kind == MD_EAM ? 2 : 1);
    for (int64_t n = 0; n < count; n++) md_tally_join(tally, &list->tallies.data[n]);
    md_lap(md, MD_PAIR);
    return QN_OK;
}

static qn_status advance(md_state *md) {
    if (!md->lists.tiles.in_use) return md_atom_engine.advance(md);
    QN_TRY(launch_forces(md, false));
    md_take_next_positions(md);
    md_lap(md, MD_PAIR);
    return QN_OK;
}

const md_engine md_tile_engine = {.name = "full lists in tiles",
                                  .cluster = 1,
                                  .group = WARP,
                                  .bytes_a_neighbor = 5.5,
                                  .plan = plan,
                                  .build = build,
                                  .count_half_pairs = count_half_pairs,
                                  .forces = forces,
                                  .advance = advance};
