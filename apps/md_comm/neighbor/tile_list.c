/* Sizes the tiles and their lists. Where tiles do not suit, the list of atoms stands in: for very
 * long cutoffs, and for very uneven densities. */
#include <quern/native.h>

#include "neighbor/tiles.h"
#include "system/system.h"

enum { WARP = 32, WASTE_LIMIT = 4 };

/* With fewer tiles for each multiprocessor, a second launch costs more than overlapping gains. */
enum { TILES_TO_OVERLAP = 4 };

/* A tile may be this much taller than one of the usual density, and stage that much more. */
#define TALLEST 1.25

/* The share of the skin that a pair seldom crosses before the fastest atom has crossed half. */
#define SELDOM_CROSSED 0.35

static int64_t bundle_count(const md_tile_list *list) {
    return (int64_t)list->bundles[0] * list->bundles[1];
}

static void plan(md_neighbor *lists) {
    const md_cells *cells = &lists->ghosts->cells;
    const md_grid *grid = &cells->grid;
    md_tile_list *list = &lists->tiles;
    const int width = MD_TILE_SIDE + 2 * grid->reach;
    list->in_use = 2 * width * width <= MD_TILE_RUNS;
    for (int axis = 0; axis < 2; axis++)
        list->bundles[axis] = (int)qn_ceil_div(grid->size[axis] - 2 * grid->reach, MD_TILE_SIDE);

    /* A small system is cut finer, so that each multiprocessor has as many tiles. Each bundle ends
     * with one that is not full. */
    const int64_t atoms = QN_MAX(cells->atoms, 1),
                  processors = qn_cuda_multiprocessors(lists->sys->exec);
    const int64_t full =
        qn_round_up(qn_ceil_div(atoms, MD_TILE_THREADS), processors) - bundle_count(list);
    list->atoms =
        (int)QN_MIN(qn_round_up(qn_ceil_div(atoms, QN_MAX(full, 1)), WARP), MD_TILE_THREADS);
    const double parts = md_atoms_in_columns(cells, MD_TILE_SIDE) / list->atoms;
    const int layers = QN_MAX(grid->size[2] - 2 * MD_CELLS_IN_RANGE, 1);
    list->tallest = (int)fmin(ceil(TALLEST * layers / parts), grid->size[2]);
    list->room = (md_tile_sizes){.owned = list->atoms};
    list->used = (md_tile_sizes){.parts = 1};
    list->threads = list->atoms;
}

static int32_t grown(int32_t room, int32_t needed, int32_t spare, int multiple) {
    return needed <= room ? room : (int32_t)qn_round_up((int64_t)needed + spare, multiple);
}

static qn_status make_room(md_neighbor *lists) {
    md_tile_list *list = &lists->tiles;
    md_tile_sizes *room = &list->room;
    const md_tile_sizes used = list->used;
    room->parts = grown(room->parts, used.parts, used.parts > 1 ? 1 + used.parts / 16 : 0, 1);
    const int64_t tiles = bundle_count(list) * room->parts;
    const int64_t stage_limit =
        (qn_scratch_bytes_max(lists->sys->exec) - MD_TILE_STATIC_BYTES) /
        md_place_bytes(lists->request.reads_values, lists->request.reads_types) / MD_TILE_PACK *
        MD_TILE_PACK;
    list->in_use =
        used.staged <= stage_limit && bundle_count(list) * used.parts * used.owned <=
                                          WASTE_LIMIT * lists->sys->set.count + (1 << 16);
    room->staged = (int32_t)QN_MIN(grown(room->staged, QN_MAX(used.staged, 1), used.staged / 16, 1),
                                   stage_limit);
    room->owned = grown(room->owned, used.owned, used.owned / 8, WARP);
    room->neighbors =
        grown(room->neighbors, QN_MAX(used.neighbors, 1), used.neighbors / 4, MD_TILE_PACK);
    list->in_use &= md_tile_build_warps(lists->sys->exec, room, 1) > 0;

    qn_view_free(lists->sys->exec, &list->staged);
    qn_view_free(lists->sys->exec, &list->owned);
    qn_view_free(lists->sys->exec, &list->neighbors);
    qn_view_free(lists->sys->exec, &list->found);
    qn_view_free(lists->sys->exec, &list->order);
    qn_view_free(lists->sys->exec, &list->cuts);
    lists->overlaps = list->apart =
        list->in_use && lists->sys->app->ranks > 1 &&
        tiles >= TILES_TO_OVERLAP * (int64_t)qn_cuda_multiprocessors(lists->sys->exec);
    if (!list->in_use) return QN_OK;
    QN_TRY(qn_view_create(lists->sys->exec, &list->cuts, "tiles' cuts", QN_DEVICE,
                          bundle_count(list), room->parts, 2));
    QN_TRY(qn_view_create(lists->sys->exec, &list->order, "tile order", QN_UNINITIALIZED, tiles));
    QN_TRY(qn_view_create(lists->sys->exec, &list->staged, "staged slots", QN_UNINITIALIZED, tiles,
                          room->staged + 1));
    QN_TRY(qn_view_create(lists->sys->exec, &list->owned, "tiles' atoms", QN_UNINITIALIZED, tiles,
                          room->owned + 1 + room->owned / WARP));
    QN_TRY(qn_view_create(lists->sys->exec, &list->neighbors, "neighbours", QN_UNINITIALIZED,
                          tiles * room->owned * room->neighbors));
    return qn_view_create(lists->sys->exec, &list->found, "tiles' sizes", QN_DEVICE, MD_FINDINGS);
}

md_tile_args md_tile_arguments(const md_neighbor *lists) {
    return (md_tile_args){.list = lists->tiles,
                          .grid = lists->ghosts->cells.grid,
                          .request = lists->request,
                          .atoms = lists->sys->atoms,
                          .x = {lists->sys->atoms.x.data,
                                lists->sys->atoms.x.data + lists->sys->atoms.x.stride[1],
                                lists->sys->atoms.x.data + 2 * lists->sys->atoms.x.stride[1]}};
}

static qn_status try_build(md_neighbor *lists, bool *complete) {
    md_tile_list *list = &lists->tiles;
    const md_tile_args args = md_tile_arguments(lists);
    int64_t found[MD_FINDINGS];
    QN_TRY(qn_zero_bytes(lists->sys->exec, list->found.data, QN_DEVICE, sizeof found));
    QN_TRY(md_launch_tile_cuts(lists->sys->exec, &args));
    QN_TRY(md_launch_tile_build(lists->sys->exec, &args,
                                lists->request.cutoff + SELDOM_CROSSED * lists->rules.skin));
    QN_TRY(
        qn_copy_bytes(lists->sys->exec, found, QN_HOST, list->found.data, QN_DEVICE, sizeof found));
    list->used =
        (md_tile_sizes){(int32_t)found[MD_MOST_PARTS], (int32_t)QN_MAX(found[MD_MOST_STAGED], 1),
                        (int32_t)found[MD_MOST_OWNED], (int32_t)found[MD_MOST_NEIGHBORS]};
    list->interior = (qn_span){0, found[MD_INTERIOR_TILES]};
    list->border = (qn_span){list->order.extent[0] - found[MD_BORDER_TILES], list->order.extent[0]};
    list->half_pairs = found[MD_ALL_NEIGHBORS];
    list->threads = (int)QN_MIN(qn_round_up(QN_MAX(list->used.owned, 1), WARP), MD_TILE_THREADS);
    *complete = list->used.parts <= list->room.parts && list->used.staged <= list->room.staged &&
                list->used.owned <= list->room.owned &&
                list->used.neighbors <= list->room.neighbors;
    return QN_OK;
}

static qn_status build(md_neighbor *lists) {
    md_tile_list *list = &lists->tiles;
    if (list->in_use && list->room.neighbors == 0) QN_TRY(make_room(lists));
    while (list->in_use) {
        bool complete;
        QN_TRY(try_build(lists, &complete));
        if (complete) return QN_OK;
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
