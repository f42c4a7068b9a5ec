/* How HDF5 reaches a file: from one process, or through MPI from all ranks. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../comm/group.h"
#include "hdf5_file.h"

/* Data of ALIGNED_BYTES or more begins on a stripe. */
enum { STRIPE_BYTES = 1 << 20, ALIGNED_BYTES = 8 * STRIPE_BYTES, MOST_STRIPES = 128 };

bool qn_io_is_collective(const qn_comm *comm) {
    const char *independent = getenv("QUERN_INDEPENDENT_IO");
    return comm->size > 1 && (!independent || strcmp(independent, "1") != 0);
}

/* Many parallel file systems have no locks. */
hid_t qn_hdf5_access_alone(void) {
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
#if H5_VERSION_GE(1, 10, 7) && !(H5_VERS_MINOR == 12 && H5_VERS_RELEASE == 0)
    H5Pset_file_locking(access, false, true);
#endif
    return access;
}

hid_t qn_hdf5_access_to_read(const qn_comm *comm) {
    const hid_t access = qn_hdf5_access_alone();
    H5Pset_fapl_mpio(access, comm->all, MPI_INFO_NULL);
    return access;
}

/* The file's structure on the disk then changes only at a flush, and so is whole in between. */
static void hold_structure_in_memory(hid_t access) {
    H5AC_cache_config_t cache = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    H5Pget_mdc_config(access, &cache);
    cache.evictions_enabled = false;
    cache.incr_mode = H5C_incr__off;
    cache.flash_incr_mode = H5C_flash_incr__off;
    cache.decr_mode = H5C_decr__off;
    H5Pset_mdc_config(access, &cache);
}

static void hint(MPI_Info hints, const char *name, int value) {
    char text[16];
    (void)snprintf(text, sizeof text, "%d", value);
    MPI_Info_set(hints, name, text);
}

hid_t qn_hdf5_access_to_write(const qn_comm *comm) {
    const hid_t access = qn_hdf5_access_alone();
    hold_structure_in_memory(access);
    if (comm->size == 1) return access;

    /* A stripe for each node. One node is as well served by its folder's own layout. */
    MPI_Info hints;
    MPI_Info_create(&hints);
    if (comm->node_count > 1) {
        hint(hints, "striping_factor", QN_MIN(comm->node_count, MOST_STRIPES));
        hint(hints, "striping_unit", STRIPE_BYTES);
    }
    H5Pset_fapl_mpio(access, comm->all, hints);
    MPI_Info_free(&hints);
    H5Pset_alignment(access, ALIGNED_BYTES, STRIPE_BYTES);
    H5Pset_coll_metadata_write(access, qn_io_is_collective(comm));
    return access;
}

/* The chunks of a frame that is cut up have over a quarter of the largest size. */
int64_t qn_file_bytes_for(const qn_file *file, int64_t bytes) {
    if (file->comm->size == 1 || bytes < ALIGNED_BYTES) return bytes;
    return bytes + (1 + bytes / (QN_LARGEST_CHUNK / 4)) * STRIPE_BYTES;
}
