/* Verlet lists (Verlet, 1967), built from cells, in three forms that suit different hardware.
 *
 * Every form lists exactly the pairs within their cutoff plus the skin at the time of the build,
 * so a deck whose lists go stale misses the same pairs as in LAMMPS. */
#ifndef MD_NEIGHBOR_NEIGHBOR_H
#define MD_NEIGHBOR_NEIGHBOR_H

#include <quern/queue.h>

#include "ghosts/ghosts.h"
#include "neighbor/brick_list.h"
#include "neighbor/exclusions.h"
#include "neighbor/partners.h"
#include "system/watch.h"

typedef struct {
    double skin;
    int64_t every, delay;
    bool check, once;
    md_exclusion_rules exclude;
} md_list_rules;

/* What the potential asks of the lists. */
typedef struct {
    double cutoff;           /* the largest */
    double list2;            /* the square of the cutoff plus the skin */
    qn_const_f64_2d by_type; /* the same for each pair of types; without data if all are alike */
    bool reads_types;        /* the force kernels read their neighbours' types */
    bool reads_values;       /* and one more number of each */
    bool skips_far;          /* they skip a pair that is beyond the cutoff in every lane */
    bool sends_itself;       /* the engine brings the ghosts up to date between builds */

    /* Set by the lists themselves. */
    md_exclusions exclusions;
} md_list_request;

typedef struct md_neighbor md_neighbor;

/* Its functions are local. */
typedef struct {
    const char *name;
    bool half;   /* each pair is listed once, and forces on ghosts go back to their owners */
    int cluster; /* columns of atoms start at multiples of this many slots */
    int group;   /* consecutive atoms that are worked on together */
    double bytes_a_neighbor;

    void (*plan)(md_neighbor *lists); /* optional: before a run, once the cells are laid out */
    qn_status (*build)(md_neighbor *lists);
    qn_status (*count_half_pairs)(md_neighbor *lists, int64_t *halves); /* two if listed once */
} md_list_form;

/* atom_list.c: one source for every back end. All neighbours of each atom. */
typedef struct {
    qn_i32_1d count;
    qn_i32_2d neighbor;
    int32_t *longest; /* of the lists that have not fitted */
    bool *overflowed; /* pinned: in the latest build */
} md_atom_list;
qn_status md_atom_list_create(qn_exec *exec, md_atom_list *list); /* local */
extern const md_list_form md_atom_form;

/* brick_list.h: the same, as places in a team's scratch memory. */
extern const md_list_form md_brick_form;

/* A column's longest run of clusters that list no ghost: its slots, and their entries. */
typedef struct {
    int32_t begin, end;
    int64_t entry, end_entry;
} md_interior;

QN_DECLARE_VIEWS(md, interior, md_interior);

/* cluster.h: CPU vector code. Half of each atom's neighbours, as clusters with a mask. */
typedef struct {
    int64_t room;            /* entries that a column has for each of its slots */
    int64_t most_entries;    /* of one cluster's atoms */
    qn_i32_1d count;         /* entries of each atom */
    qn_i32_1d cluster;       /* an entry's first slot */
    qn_u8_1d mask;           /* and which of its atoms are neighbours */
    qn_f64_2d scratch;       /* a row for each thread */
    md_interior_2d interior; /* (cx, cy), where halos overlap */
} md_cluster_list;
extern const md_list_form md_cluster_form;

/* tiles.h: CUDA. All neighbours of each atom, as places in a block's shared memory. */
typedef struct {
    int32_t parts, staged, owned, neighbors; /* the most of any bundle, tile, or atom */
} md_tile_sizes;

typedef struct {
    bool in_use;        /* else the list of atoms stands in */
    int bundles[2];     /* along x and y */
    int atoms, tallest; /* a tile ends at so many atoms, or cells along z */
    md_tile_sizes room, used;
    int threads;
    int64_t half_pairs;
    qn_i32_3d cuts;      /* (bundle, part, begin or end) */
    qn_i32_2d staged;    /* (tile, place): a slot; place 0 has the number of places */
    qn_u16_1d neighbors; /* places, by eights */
    qn_i64_1d found;     /* what a build reports */

    /* (tile, n): an atom's place and its list's length. After `room.owned` of those come their
     * number, and for each warp the mask that EAM's first pass leaves for its second. */
    qn_u32_2d owned;

    /* Tiles are stored in any order, and `order` has the number of each among the cuts. Where halos
     * overlap, the `border` tiles, which stage ghosts, are kept `apart`. */
    qn_i32_1d order;
    bool apart;
    qn_span interior, border;
} md_tile_list;
extern const md_list_form md_tile_form;

struct md_neighbor {
    md_system *sys;
    md_ghosts *ghosts;
    md_list_rules rules;
    const md_list_form *form;
    md_list_request request;

    /* Optional, for a model that keeps something for each listed pair. Every rebuilding calls the
     * first while the atoms still have their slots, and the second once they have their ranks. */
    qn_status (*before_exchange)(void *listener), (*before_sort)(void *listener);
    void *listener;

    md_partner_slots partners;
    md_atom_list atoms;
    md_brick_list bricks;
    md_cluster_list clusters;
    md_tile_list tiles;
    bool overlaps;       /* the engine works on the interior while ghosts travel, and awaits them */
    qn_f64_2d built_x;   /* positions at the last build, if the rules check them */
    md_watch watch;      /* the latest that md_watch_next_step has given */
    int64_t watched_age; /* at which its finding is due; 0 for none */
    qn_queue_event *moved; /* follows the watching kernel, if `ahead` */
    bool ahead;
    double admitted_bytes;            /* the most that a run has been found room for */
    int64_t age;                      /* steps since the last build */
    int64_t builds, dangerous_builds; /* in this run, after its first step */
};

/* Local. The lists borrow the ghosts, and must stay where they are. */
qn_status md_neighbor_create(md_ghosts *ghosts, md_neighbor *lists);

/* Lays out the ghosts, the cells and the lists of a run. */
qn_status md_neighbor_plan(md_neighbor *lists, const md_list_form *form, md_list_request request);

/* Exchanges and sorts the atoms, and makes new ghosts and lists. */
qn_status md_reneighbor(md_neighbor *lists);

/* After the atoms have moved: new lists if the rules say so, and else new ghost positions,
 * which are still travelling if the lists say `overlaps`. */
qn_status md_neighbor_update(md_neighbor *lists);

/* Local. For a kernel that is about to give all atoms their positions of the next step. */
md_watch md_watch_next_step(md_neighbor *lists);

/* Local. After that kernel, for an engine that goes on to update the ghosts at once. The host then
 * hears of moves while the device is busy with those. */
qn_status md_mark_moves(md_neighbor *lists);

/* Local. Whether some pairs that are in range must be left out. */
static inline bool md_lists_skip_pairs(const md_neighbor *lists) {
    return lists->rules.exclude.count > 0 || lists->partners.unlisted != 0;
}

/* Local. Whether the rules promise that the lists now lack no pair. */
bool md_lists_are_current(const md_neighbor *lists);

/* Local. Copies the owned atoms' positions to `built_x`. */
qn_status md_remember_positions(md_neighbor *lists);

#endif
