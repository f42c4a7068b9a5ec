/* Sizes the bricks and their lists. The list of atoms stands in where a brick's surroundings would
 * not fit in scratch memory, or where most bricks would be nearly empty. */
#include "neighbor/brick_stage.h"
#include "system/system.h"

enum {
    RESIDENTS = 480,   /* that a brick should have, which leaves a margin below a team's threads */
    FEW_BRICKS = 128,  /* a small system is cut finer, so that it still fills a GPU */
    THREAD_GROUP = 32, /* teams and rows come in multiples of this */
    WASTE_LIMIT = 4,   /* rows for each atom */
    SPARE_ROWS = 4096  /* beyond those, which any system may have */
};

qn_shape md_brick_league(const qn_exec *exec, const md_brick_list *list, int64_t scratch_bytes) {
    const int64_t wanted = qn_round_up(QN_MAX(list->used.residents, 1), THREAD_GROUP);
    const int usual = qn_team_size(exec, 1);
    const int threads = usual < THREAD_GROUP ? usual : (int)QN_MIN(wanted, MD_BRICK_THREADS);
    return qn_uneven(qn_league(md_brick_count(list), threads, 1, scratch_bytes));
}

static void plan(md_neighbor *lists) {
    const md_cells *cells = &lists->ghosts->cells;
    const md_grid *grid = &cells->grid;
    md_brick_list *list = &lists->bricks;
    for (int axis = 0; axis < 2; axis++)
        list->count[axis] = (int)qn_ceil_div(grid->size[axis] - 2 * grid->reach, MD_BRICK_SIDE);
    const double atoms = md_atoms_in_columns(cells, MD_BRICK_SIDE);
    const double to_fill = FEW_BRICKS / ((double)list->count[0] * list->count[1]);
    const double parts = fmax(ceil(atoms / RESIDENTS), fmin(to_fill, atoms / (2 * THREAD_GROUP)));
    list->count[2] = (int)fmax(fmin(parts, grid->size[2] - 2 * MD_CELLS_IN_RANGE), 1);
    list->room = list->used = (md_brick_sizes){0};
    list->in_use = true;
}

static int32_t with_room(int32_t room, int32_t needed, int spare_share, int multiple) {
    if (needed <= room && room > 0) return room;
    return (int32_t)qn_round_up((int64_t)needed + needed / spare_share + 1, multiple);
}

static bool can_stage(const md_neighbor *lists, int32_t places) {
    const md_list_request *request = &lists->request;
    const int64_t search_bytes = md_stage_bytes(places, false, request->reads_types) +
                                 md_brick_search_bytes(&lists->ghosts->cells.grid);
    const int64_t force_bytes = md_stage_bytes(places, request->reads_values, request->reads_types);
    return places < UINT16_MAX - MD_BANKS &&
           QN_MAX(search_bytes, force_bytes) <= qn_scratch_bytes_max(lists->sys->exec);
}

static qn_status make_room(md_neighbor *lists) {
    qn_exec *exec = lists->sys->exec;
    md_brick_list *list = &lists->bricks;
    md_brick_sizes *room = &list->room;
    const int64_t bricks = md_brick_count(list);
    room->places = with_room(room->places, list->used.places, 16, 1);
    room->residents = with_room(room->residents, list->used.residents, 8, THREAD_GROUP);
    room->neighbors = with_room(room->neighbors, list->used.neighbors, 4, MD_OCTET);
    const int64_t rows = bricks * room->residents;
    list->in_use =
        can_stage(lists, room->places) && rows <= WASTE_LIMIT * lists->sys->set.count + SPARE_ROWS;

    qn_view_free(exec, &list->sizes);
    qn_view_free(exec, &list->slots);
    qn_view_free(exec, &list->residents);
    qn_view_free(exec, &list->neighbors);
    if (!list->in_use) return QN_OK;
    QN_TRY(qn_view_create(exec, &list->sizes, "bricks' sizes", QN_UNINITIALIZED, bricks + 1));
    QN_TRY(
        qn_view_create(exec, &list->slots, "staged slots", QN_UNINITIALIZED, bricks, room->places));
    QN_TRY(qn_view_create(exec, &list->residents, "bricks' atoms", QN_UNINITIALIZED, rows));
    return qn_view_create(exec, &list->neighbors, "neighbours", QN_LAYOUT_NATIVE | QN_UNINITIALIZED,
                          rows, room->neighbors / MD_OCTET);
}

static qn_status build(md_neighbor *lists) {
    md_brick_list *list = &lists->bricks;
    if (list->room.places == 0) QN_TRY(make_room(lists));
    while (list->in_use) {
        QN_TRY(md_search_bricks(lists, &list->used));
        if (list->used.places <= list->room.places &&
            list->used.residents <= list->room.residents &&
            list->used.neighbors <= list->room.neighbors)
            return md_order_brick_lists(lists->sys->exec, list);
        QN_TRY(make_room(lists));
    }
    return md_atom_form.build(lists);
}

static qn_status count_half_pairs(md_neighbor *lists, int64_t *halves) {
    return lists->bricks.in_use ? md_count_brick_pairs(lists->sys->exec, &lists->bricks, halves)
                                : md_atom_form.count_half_pairs(lists, halves);
}

const md_list_form md_brick_form = {.name = "full lists in bricks",
                                    .cluster = 1,
                                    .group = THREAD_GROUP,
                                    .bytes_a_neighbor = 5.5,
                                    .plan = plan,
                                    .build = build,
                                    .count_half_pairs = count_half_pairs};
