/* Kernels that list the cells of boxes for halo plans. */
#ifndef QUERN_COMM_BOX_KERNELS_H
#define QUERN_COMM_BOX_KERNELS_H

#include <quern/boxes.h>
#include <quern/kernel.h>

/* The numbers, within `storage`, of the cells of `part`. */
typedef struct {
    qn_i32_1d list;
    qn_box part, storage;
} qn_list_box_args;
QN_DECLARE_KERNEL(qn_list_box);

#endif
