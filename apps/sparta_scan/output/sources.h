/* Particles and cells as the items of quern/items.h. All is local. */
#ifndef SPARTA_SCAN_OUTPUT_SOURCES_H
#define SPARTA_SCAN_OUTPUT_SOURCES_H

#include "kernels/records.h"
#include "simulation.h"

typedef struct {
    simulation *sim;
    int8_t group_of[SPECIES_LIMIT];
    const qn_const_f64_1d *columns;
    int column_count;

    /* Pinned. */
    qn_i32_1d listed;
    qn_i64_1d ids;
    qn_f64_1d values;
    particle_record_1d records;
} item_source;

/* A cell's record has its number in the whole grid, its rank, and a value of each column. */
typedef struct {
    int64_t number, rank;
    double values[];
} cell_record;

/* Both items borrow `source`, which the caller frees. Particles are particle_records. A cell's
 * value is unset in a column without data. */
qn_items particle_items(simulation *sim, int mixture_index, item_source *source);
qn_items cell_items(simulation *sim, const qn_const_f64_1d *columns, int count,
                    item_source *source);
void item_source_free(item_source *source);

#endif
