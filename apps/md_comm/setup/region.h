/* Named blocks of space. All local. */
#ifndef MD_REGION_H
#define MD_REGION_H

#include "common.h"

enum { MD_REGION_LIMIT = 1000 };

typedef struct {
    char name[MD_NAME_LIMIT];
    double lo[3], hi[3];
    bool outside;
} md_region;

typedef struct {
    int count;
    md_region region[MD_REGION_LIMIT];
} md_regions;

/* The block includes its faces. */
bool md_region_contains(const md_region *region, const double x[3]);

/* Takes a region's name, in the manner of args.h. */
const md_region *md_arg_region(const md_state *md, qn_args *args);

qn_status md_region_command(void *state, qn_args *args);

#endif
