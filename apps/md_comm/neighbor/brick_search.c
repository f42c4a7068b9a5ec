/* Finds the atoms that each brick stages, and its residents' neighbours among them. */
#define QN_LARGEST_TEAM 1024 /* so that two teams share a GPU's multiprocessor */
#include <quern/bits.h>

#include "neighbor/brick_stage.h"
#include "system/vectors.h"

typedef struct {
    md_brick_list list;
    md_list_request request;
    md_grid grid;
    md_atom_arrays atoms;
} search_args, md_list_bricks_args, md_list_mixed_bricks_args;
QN_DECLARE_KERNEL(md_list_bricks);
QN_DECLARE_KERNEL(md_list_mixed_bricks);

/* Between a stage's coordinates. A pack of several must find them side by side. */
enum { STEP = QN_PACK == 1 ? 3 : 1 };

/* Consecutive slots that a brick stages: the owned atoms of its column c in run 2 c, and the ghosts
 * in run 2 c + 1. One more run marks the end. */
typedef struct {
    int32_t slot, place;
    int32_t resident, resident_place; /* of the first that the brick owns */
} slot_run;

typedef struct {
    int first[2], width; /* the staged columns are a square, which the grid may cut off */
    md_heights owned, staged;
    slot_run *runs;
} brick;

QN_INLINE int run_count(const md_grid *grid) {
    return 2 * (MD_BRICK_SIDE + 2 * grid->reach) * (MD_BRICK_SIDE + 2 * grid->reach);
}

/* The cells beyond the subdomain go to the bricks at the ends. */
QN_KERNEL_INLINE int lowest_cell(int cells, int part, int parts) {
    if (part == 0 || part == parts) return part == 0 ? 0 : cells;
    return MD_CELLS_IN_RANGE + (int)((int64_t)(cells - 2 * MD_CELLS_IN_RANGE) * part / parts);
}

QN_KERNEL_INLINE brick brick_of(const search_args *k, qn_team *team) {
    const int *count = k->list.count, cells = k->grid.size[2];
    const int pillar = (int)team->league_rank / count[2], part = (int)team->league_rank % count[2];
    const int below = lowest_cell(cells, part, count[2]);
    const int above = lowest_cell(cells, part + 1, count[2]);
    const brick b = {
        {pillar / count[1] * MD_BRICK_SIDE, pillar % count[1] * MD_BRICK_SIDE},
        MD_BRICK_SIDE + 2 * k->grid.reach,
        {below, above},
        {QN_MAX(below - MD_CELLS_IN_RANGE, 0), QN_MIN(above + MD_CELLS_IN_RANGE, cells)},
        qn_team_scratch(team, slot_run, run_count(&k->grid) + 1)};
    return b;
}

/* The first slot of each cell of a column. */
QN_KERNEL_INLINE const int32_t *cells_of(const md_grid *grid, int cx, int cy, bool ghosts) {
    return (ghosts ? grid->ghosts.data : grid->owned.data) + md_column_cell(grid, cx, cy);
}

/* A run with its counts of places and of residents where its first ones will be. */
QN_KERNEL_INLINE slot_run measure_run(const md_grid *grid, const brick *b, int number) {
    const int dx = number / 2 / b->width, dy = number / 2 % b->width;
    const int cx = b->first[0] + dx, cy = b->first[1] + dy;
    slot_run run = {0, 0, 0, 0};
    if (dx >= b->width || cx >= grid->size[0] || cy >= grid->size[1]) return run;
    const int32_t *start = cells_of(grid, cx, cy, number % 2);
    run.slot = start[b->staged.below];
    run.place = start[b->staged.above] - run.slot;
    if (number % 2 || QN_MIN(dx, dy) < grid->reach || QN_MAX(dx, dy) >= b->width - grid->reach)
        return run;
    run.resident = start[b->owned.above] - start[b->owned.below];
    run.resident_place = start[b->owned.below] - run.slot;
    return run;
}

QN_KERNEL_INLINE md_brick_sizes find_runs(const md_grid *grid, const qn_team *team,
                                          const brick *b) {
    const int last = run_count(grid);
    QN_TEAM_FOR(team, number, 0, last + 1) b->runs[number] = measure_run(grid, b, (int)number);
    qn_team_barrier(team);
    QN_ONCE_PER_TEAM(team) {
        int32_t places = 0, residents = 0;
        for (int number = 0; number <= last; number++) {
            const slot_run own = b->runs[number];
            const slot_run run = {own.slot, places, residents, places + own.resident_place};
            b->runs[number] = run;
            places += own.place;
            residents += own.resident;
        }
    }
    qn_team_barrier(team);
    const slot_run end = b->runs[last];
    const md_brick_sizes sizes = {end.resident > 0 ? end.place : 0, end.resident, 0};
    return sizes;
}

/* A resident that looks for its neighbours. It notes them as words of bits, each with its first
 * place, and turns those into entries later, when the threads of a GPU can do so in step. It holds
 * the latest eight entries, and stores whole octets. */
enum { WORD = 32, NOTES = 12 };

typedef struct {
    double x[3];
    int place, type, count;
    int64_t row;
    md_octet latest;
    uint32_t *words; /* in scratch memory, `apart` from each other */
    uint16_t *firsts;
    int apart, noted;
} searcher;

QN_KERNEL_INLINE void append(const md_brick_list *list, searcher *atom, int place) {
    uint32_t *two = atom->latest.two;
    QN_UNROLL(4)
    for (int n = 0; n < MD_OCTET / 2; n++)
        two[n] = two[n] >> 16 | (n + 1 < MD_OCTET / 2 ? two[n + 1] : (uint32_t)place) << 16;
    if (++atom->count % MD_OCTET == 0 && atom->count <= list->room.neighbors)
        qn_at(list->neighbors, atom->row, (unsigned)atom->count / MD_OCTET - 1) = atom->latest;
}

QN_KERNEL_INLINE void enter_notes(const md_brick_list *list, searcher *atom) {
    uint32_t word = 0;
    int first = 0;
    for (int taken = 0; word != 0 || taken < atom->noted; word &= word - 1) {
        if (word == 0) {
            word = atom->words[taken];
            first = atom->firsts[taken];
            taken += atom->apart;
        }
        append(list, atom, first + qn_lowest_bit(word));
    }
    atom->noted = 0;
}

/* A bit for each of a pack of places that is in range. */
QN_KERNEL_INLINE uint32_t in_range(const search_args *k, bool mixed, const md_stage *stage,
                                   const searcher *atom, int first) {
    const md_vectors d = {atom->x[0] - qn_pack_load(stage->x + (int64_t)STEP * first),
                          atom->x[1] - qn_pack_load(stage->y + (int64_t)STEP * first),
                          atom->x[2] - qn_pack_load(stage->z + (int64_t)STEP * first)};
    qn_pack list2 = qn_pack_of(k->request.list2);
    if (mixed) {
        QN_EACH_LANE(lane)
            qn_pack_lane(list2, lane) =
                qn_fetch(k->request.by_type, atom->type, stage->type[first + lane]);
    }
    return qn_mask_bits(qn_pack_at_most(md_square(d), list2));
}

QN_KERNEL_INLINE void list_places(const search_args *k, bool mixed, const md_stage *stage,
                                  searcher *atom, int begin, int end) {
    enum { AT_ONCE = QN_MAX(QN_PACK, 4) };
    for (int first = begin; first < end; first += WORD) {
        const int count = QN_MIN(end - first, WORD);
        uint32_t near = 0;
        QN_UNROLL(1)
        for (int n = 0; n < count; n += AT_ONCE) {
            uint32_t some = 0;
            QN_UNROLL(4)
            for (int m = 0; m < AT_ONCE; m += QN_PACK)
                some |= in_range(k, mixed, stage, atom, first + n + m) << m;
            near |= some << n;
        }
        near &= UINT32_MAX >> (WORD - count);
        if ((unsigned)(atom->place - first) < WORD) near &= ~(1U << (atom->place - first));
        if (near == 0) continue;
        if (atom->noted == NOTES * atom->apart) enter_notes(&k->list, atom);
        atom->words[atom->noted] = near;
        atom->firsts[atom->noted] = (uint16_t)first;
        atom->noted += atom->apart;
    }
}

QN_KERNEL_INLINE void list_column(const search_args *k, bool mixed, const brick *b,
                                  const md_stage *stage, searcher *atom, int dx, int dy) {
    const int cx = b->first[0] + dx, cy = b->first[1] + dy;
    const md_heights near = md_cells_near(&k->grid, cx, cy, atom->x, atom->x);
    QN_UNROLL(1)
    for (int ghosts = 0; ghosts < 2; ghosts++) {
        const slot_run *run = &b->runs[2 * (dx * b->width + dy) + ghosts];
        if (run[0].place == run[1].place) continue;
        const int32_t *start = cells_of(&k->grid, cx, cy, ghosts);
        const int begin = QN_LOAD_READ_ONLY(start + near.below) - run->slot + run->place;
        const int end = QN_LOAD_READ_ONLY(start + near.above) - run->slot + run->place;
        list_places(k, mixed, stage, atom, QN_MAX(begin, run[0].place), QN_MIN(end, run[1].place));
    }
}

/* The last run that starts at or before a place, or with `residents` a resident. */
QN_KERNEL_INLINE int run_with(const brick *b, bool residents, int n) {
    int run = 0;
    for (int left = 2 * b->width * b->width; left > 1; left -= left / 2) {
        const slot_run *middle = &b->runs[run + left / 2];
        run += (residents ? middle->resident : middle->place) <= n ? left / 2 : 0;
    }
    return run;
}

/* Takes a searcher with its row and its scratch memory, and gives the count of neighbours. */
QN_KERNEL_INLINE int list_resident(const search_args *k, bool mixed, const brick *b,
                                   const md_stage *stage, searcher atom, int n) {
    const int home = run_with(b, true, n), reach = k->grid.reach;
    atom.place = b->runs[home].resident_place + n - b->runs[home].resident;
    atom.x[0] = stage->x[(int64_t)STEP * atom.place];
    atom.x[1] = stage->y[(int64_t)STEP * atom.place];
    atom.x[2] = stage->z[(int64_t)STEP * atom.place];
    atom.type = mixed ? stage->type[atom.place] : 1;
    const int home_x = home / 2 / b->width, home_y = home / 2 % b->width;
    for (int dx = home_x - reach; dx <= home_x + reach; dx++)
        for (int dy = home_y - reach; dy <= home_y + reach; dy++)
            list_column(k, mixed, b, stage, &atom, dx, dy);
    enter_notes(&k->list, &atom);
    const md_resident resident = {b->runs[home].slot + atom.place - b->runs[home].place,
                                  (uint16_t)atom.place, (uint16_t)atom.count};
    qn_at(k->list.residents, atom.row) = resident;
    while (atom.count % MD_OCTET != 0) append(&k->list, &atom, b->runs[run_count(&k->grid)].place);
    return resident.neighbors;
}

QN_KERNEL_INLINE void list_brick(const search_args *k, bool mixed, qn_team *team) {
    const md_brick_list *list = &k->list;
    const brick b = brick_of(k, team);
    const md_brick_sizes sizes = find_runs(&k->grid, team, &b);
    md_brick_sizes *most = &qn_at(list->sizes, team->league_size);
    QN_ONCE_PER_TEAM(team) {
        qn_at(list->sizes, team->league_rank) = sizes;
        qn_atomic_max(&most->places, sizes.places);
        qn_atomic_max(&most->residents, sizes.residents);
    }
    if (sizes.places == 0 || sizes.places > list->room.places ||
        sizes.residents > list->room.residents)
        return;

    int32_t *slots = &qn_at(list->slots, team->league_rank, 0);
    for (int place = team->rank; place < sizes.places; place += team->size) {
        const slot_run *run = &b.runs[run_with(&b, false, place)];
        slots[place] = run->slot + place - run->place;
    }
    qn_team_barrier(team);
    const md_stage stage = md_take_stage(team, list->room.places, STEP, false, mixed);
    md_fill_stage(team, &stage, &k->atoms, slots, sizes.places, NULL, mixed);
    searcher atom = {0};
    atom.words = qn_team_scratch(team, uint32_t, (int64_t)NOTES * team->size) + team->rank;
    atom.firsts = qn_team_scratch(team, uint16_t, (int64_t)NOTES * team->size) + team->rank;
    atom.apart = team->size;
    for (int n = team->rank; n < sizes.residents; n += team->size) {
        atom.row = md_brick_row(list, team->league_rank, n);
        const int count = list_resident(k, mixed, &b, &stage, atom, n);
        if (count > qn_atomic_load(&most->neighbors)) qn_atomic_max(&most->neighbors, count);
    }
}

QN_TEAM_KERNEL(md_list_bricks, k, team) {
    list_brick(k, false, team);
}

QN_TEAM_KERNEL(md_list_mixed_bricks, k, team) {
    list_brick(k, true, team);
}

typedef struct {
    md_brick_list list;
} md_count_brick_entries_args;
QN_DECLARE_REDUCE(md_count_brick_entries, qn_sum_i64);

QN_REDUCE_KERNEL_2D(md_count_brick_entries, k, number, n, sum, qn_sum_i64) {
    if (n < qn_at(k->list.sizes, number).residents)
        *sum += qn_at(k->list.residents, md_brick_row(&k->list, number, (int)n)).neighbors;
}

#if QN_PASS_HOST
#include "system/system.h"

int64_t md_brick_search_bytes(const md_grid *grid) {
    return qn_scratch_bytes(slot_run, run_count(grid) + 1) +
           qn_scratch_bytes(uint32_t, (int64_t)NOTES * MD_BRICK_THREADS) +
           qn_scratch_bytes(uint16_t, (int64_t)NOTES * MD_BRICK_THREADS);
}

qn_status md_search_bricks(const md_neighbor *lists, md_brick_sizes *most) {
    qn_exec *exec = lists->sys->exec;
    const search_args args = {.list = lists->bricks,
                              .request = lists->request,
                              .grid = lists->ghosts->cells.grid,
                              .atoms = lists->sys->atoms};
    const bool mixed = args.request.by_type.data != NULL;
    const qn_shape league = md_brick_league(
        exec, &args.list,
        md_brick_search_bytes(&args.grid) + md_stage_bytes(args.list.room.places, false, mixed));
    md_brick_sizes *found = args.list.sizes.data + md_brick_count(&args.list);
    QN_TRY(qn_zero_bytes(exec, found, QN_DEVICE, sizeof *found));
    QN_TRY(mixed ? qn_launch_with(exec, md_list_mixed_bricks, league, args)
                 : qn_launch_with(exec, md_list_bricks, league, args));
    return qn_copy_bytes(exec, most, QN_HOST, found, QN_DEVICE, sizeof *most);
}

qn_status md_count_brick_pairs(qn_exec *exec, const md_brick_list *list, int64_t *halves) {
    return qn_reduce(exec, md_count_brick_entries,
                     qn_range_2d(md_brick_count(list), list->used.residents), halves,
                     .list = *list);
}
#endif
