/* Rank 0's value as every rank must know it, since all of them take part in changing a file. */
#ifndef QUERN_IO_ROOT_VALUE_H
#define QUERN_IO_ROOT_VALUE_H

#include "hdf5_file.h"

/* Collective. Rank 0's extents; the failure for impossible ones sticks to the file. */
qn_status qn_root_dims(qn_file *file, const char *path, qn_dims *dims) QN_MUST_CHECK;

/* Collective. Rank 0's strings, padded with zeros to the `width` of the longest, which every rank
 * learns with their `count`. The caller frees *table, which is NULL on the other ranks. */
qn_status qn_root_strings(qn_file *file, const char *const *texts, int64_t *count, int64_t *width,
                          char **table) QN_MUST_CHECK;

#endif
