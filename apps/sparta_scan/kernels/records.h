/* Particles on their way to a file. */
#ifndef SPARTA_SCAN_KERNELS_RECORDS_H
#define SPARTA_SCAN_KERNELS_RECORDS_H

#include <quern/items.h>

#include "kernels/particles.h"

typedef struct {
    int64_t id;
    double x[3], v[3], erot, evib;
    int32_t rank;
    uint8_t species;
} particle_record;

QN_DECLARE_VIEWS(particle, record, particle_record);

/* Over the particles from `first`. Those of a species in no group get QN_NO_ITEM. */
typedef struct {
    particle_arrays particles;
    int8_t group_of[SPECIES_LIMIT];
    int64_t first;
    qn_i64_1d ids;
} list_ids_args;
QN_DECLARE_KERNEL(list_ids);

/* Over the listed particles. */
typedef struct {
    particle_arrays particles;
    int32_t rank;
    qn_const_i32_1d listed;
    particle_record_1d records;
} pack_records_args;
QN_DECLARE_KERNEL(pack_records);

#endif
