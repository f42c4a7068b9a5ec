/* The portable engine's lists. A brick is a block of cells with a few hundred atoms. A team copies
 * the positions in and around it to its scratch memory, where scattered reads are cheap, and a
 * neighbour is known by its place there. */
#ifndef MD_NEIGHBOR_BRICK_LIST_H
#define MD_NEIGHBOR_BRICK_LIST_H

#include <quern/view.h>

enum {
    MD_BRICK_SIDE = 3,      /* columns that a brick owns along x and along y */
    MD_BRICK_THREADS = 512, /* at most */
    MD_OCTET = 8,
    MD_BANKS = 16 /* threads that read scratch memory at once if their places differ modulo this */
};

/* The entries of a list that one load brings. */
typedef struct __attribute__((aligned(16))) {
    uint32_t two[MD_OCTET / 2];
} md_octet;

QN_INLINE unsigned md_place_of(const md_octet *octet, int entry) {
    return entry % 2 ? octet->two[entry / 2] >> 16 : octet->two[entry / 2] & UINT16_MAX;
}

typedef struct __attribute__((aligned(8))) {
    int32_t slot;
    uint16_t place, neighbors;
} md_resident;

typedef struct {
    int32_t places, residents;
    int32_t neighbors; /* the most of any atom, where these are the most of any brick */
} md_brick_sizes;

QN_DECLARE_VIEWS(md, octet, md_octet);
QN_DECLARE_VIEWS(md, resident, md_resident);
QN_DECLARE_VIEWS(md, brick_sizes, md_brick_sizes);

/* A brick's residents are the atoms that it owns. Resident n has the row brick * room.residents +
 * n. After a brick's places come MD_BANKS far points, with which the lists fill their octets. */
typedef struct {
    bool in_use; /* else the list of atoms stands in */
    int count[3];
    md_brick_sizes room, used;
    md_brick_sizes_1d sizes; /* of each brick, and then the most of any */
    qn_i32_2d slots;         /* (brick, place) */
    md_resident_1d residents;
    md_octet_2d neighbors; /* (row, octet) */
} md_brick_list;

#endif
