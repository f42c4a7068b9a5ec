/* Sizes the tiles and their lists. Where tiles do not suit, the list of atoms stands in: for very
 * long cutoffs, and for very uneven densities. */
#include <quern/native.h>

#include "neighbor/tiles.h"
#include "system/system.h"

enum { WARP = 32, ATOMS_A_TILE = 480, WASTE_LIMIT = 4 };

/* With fewer tiles for each multiprocessor, a second launch costs more than overlapping gains. */
enum { TILES_TO_OVERLAP = 4 };

static int64_t tile_count(const md_tile_list *list) {
    return (int64_t)list->count[0] * list->count[1] * list->count[2];
}

static void plan(md_neighbor *lists) {
    const md_grid *grid = &lists->ghosts->cells.grid;
    md_tile_list *list = &lists->tiles;
    const int width = MD_TILE_SIDE + 2 * grid->reach;
    list->in_use = 2 * width * width <= MD_TILE_RUNS;

    /* A small system is cut finer, to give each multiprocessor a tile. */
    const double atoms = md_atoms_in_columns(&lists->ghosts->cells, MD_TILE_SIDE);
    for (int axis = 0; axis < 2; axis++)
        list->count[axis] = (int)qn_ceil_div(grid->size[axis] - 2 * grid->reach, MD_TILE_SIDE);
    const int to_fill =
        qn_cuda_multiprocessors(lists->sys->exec) / (list->count[0] * list->count[1]);
    const double parts = fmax(ceil(atoms / ATOMS_A_TILE), fmin(to_fill, atoms / WARP));
    list->count[2] = (int)fmax(fmin(parts, grid->size[2] - 2 * MD_CELLS_IN_RANGE), 1);
    list->room = list->used = (md_tile_sizes){0};
    list->threads = WARP;
}

static int32_t grown(int32_t room, int32_t needed, int32_t spare, int multiple) {
    return needed <= room ? room : (int32_t)qn_round_up((int64_t)needed + spare, multiple);
}

static qn_status make_room(md_neighbor *lists) {
    md_tile_list *list = &lists->tiles;
    md_tile_sizes *room = &list->room;
    const md_tile_sizes used = list->used;
    const int64_t tiles = tile_count(list);
    const int64_t stage_limit =
        (qn_scratch_bytes_max(lists->sys->exec) - MD_TILE_STATIC_BYTES) /
        md_place_bytes(lists->request.reads_values, lists->request.reads_types);
    list->in_use = used.staged <= stage_limit &&
                   tiles * used.owned <= WASTE_LIMIT * lists->sys->set.count + (1 << 16);
    room->staged = (int32_t)QN_MIN(grown(room->staged, QN_MAX(used.staged, 1), used.staged / 16, 1),
                                   stage_limit);
    room->owned = grown(room->owned, used.owned, used.owned / 8, WARP);
    room->neighbors =
        grown(room->neighbors, QN_MAX(used.neighbors, 1), used.neighbors / 4, MD_TILE_PACK);

    qn_view_free(lists->sys->exec, &list->staged);
    qn_view_free(lists->sys->exec, &list->owned);
    qn_view_free(lists->sys->exec, &list->neighbors);
    qn_view_free(lists->sys->exec, &list->found);
    qn_view_free(lists->sys->exec, &list->order);
    lists->overlaps =
        list->in_use && lists->sys->app->ranks > 1 &&
        tiles >= TILES_TO_OVERLAP * (int64_t)qn_cuda_multiprocessors(lists->sys->exec);
    if (!list->in_use) return QN_OK;
    if (lists->overlaps)
        QN_TRY(
            qn_view_create(lists->sys->exec, &list->order, "tile order", QN_UNINITIALIZED, tiles));
    QN_TRY(qn_view_create(lists->sys->exec, &list->staged, "staged slots", QN_UNINITIALIZED, tiles,
                          room->staged + 1));
    QN_TRY(qn_view_create(lists->sys->exec, &list->owned, "tiles' atoms", QN_UNINITIALIZED, tiles,
                          room->owned + 1));
    QN_TRY(qn_view_create(lists->sys->exec, &list->neighbors, "neighbours", QN_UNINITIALIZED,
                          tiles * room->owned * room->neighbors));
    return qn_view_create(lists->sys->exec, &list->found, "tiles' sizes", QN_DEVICE, MD_FINDINGS);
}

md_tile_args md_tile_arguments(const md_neighbor *lists) {
    return (md_tile_args){.list = lists->tiles,
                          .grid = lists->ghosts->cells.grid,
                          .request = lists->request,
                          .atoms = lists->sys->atoms,
                          .part = {0, tile_count(&lists->tiles)}};
}

static qn_status try_build(md_neighbor *lists, bool *complete) {
    md_tile_list *list = &lists->tiles;
    const md_tile_args args = md_tile_arguments(lists);
    int64_t found[MD_FINDINGS];
    QN_TRY(qn_zero_bytes(lists->sys->exec, list->found.data, QN_DEVICE, sizeof found));
    QN_TRY(md_launch_tile_build(lists->sys->exec, &args));
    QN_TRY(
        qn_copy_bytes(lists->sys->exec, found, QN_HOST, list->found.data, QN_DEVICE, sizeof found));
    list->used = (md_tile_sizes){(int32_t)QN_MAX(found[MD_MOST_STAGED], 1),
                                 (int32_t)found[MD_MOST_OWNED], (int32_t)found[MD_MOST_NEIGHBORS]};
    list->interior = found[MD_INTERIOR_TILES];
    list->half_pairs = found[MD_ALL_NEIGHBORS];
    list->threads = (int)QN_MIN(qn_round_up(QN_MAX(list->used.owned, 1), WARP), MD_TILE_THREADS);
    *complete = list->used.staged <= list->room.staged && list->used.owned <= list->room.owned &&
                list->used.neighbors <= list->room.neighbors;
    return QN_OK;
}

static qn_status build(md_neighbor *lists) {
    md_tile_list *list = &lists->tiles;
    if (list->in_use && list->room.neighbors == 0) QN_TRY(make_room(lists));
    while (list->in_use) {
        bool complete;
        QN_TRY(try_build(lists, &complete));
        if (complete) return md_launch_tile_spread(lists->sys->exec, list);
        QN_TRY(make_room(lists));
    }
    return md_atom_form.build(lists);
}

static qn_status count_half_pairs(md_neighbor *lists, int64_t *halves) {
    *halves = lists->tiles.half_pairs;
    return lists->tiles.in_use ? QN_OK : md_atom_form.count_half_pairs(lists, halves);
}

const md_list_form md_tile_form = {.name = "full lists in tiles",
                                   .cluster = 1,
                                   .group = WARP,
                                   .bytes_a_neighbor = 5.5,
                                   .plan = plan,
                                   .build = build,
                                   .count_half_pairs = count_half_pairs};
