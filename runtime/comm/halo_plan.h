/* The inside of a halo plan. */
#ifndef QUERN_COMM_HALO_PLAN_H
#define QUERN_COMM_HALO_PLAN_H

#include <quern/halo.h>

#include "exchange.h"
#include "pack_kernels.h"

/* The items sent, or those received. */
typedef struct {
    qn_halo_block *blocks;
    int64_t *offsets; /* of each block in its message of the exchange in flight, or -1 */
    int block_count, capacity;
    int64_t items, own_items;
    qn_i32_1d index; /* where the plan made the list itself */
} qn_halo_side;

typedef enum { QN_HALO_IDLE, QN_HALO_FORWARD, QN_HALO_REVERSE } qn_halo_state;

struct qn_halo {
    qn_comm *comm;
    qn_exec *exec;
    qn_halo_lists lists;
    qn_halo_side send, receive;
    qn_messages counts;
    qn_exchange exchange;
    int64_t least_items; /* of a field, as far as the host knows the lists */

    qn_halo_state state;
    qn_packed_field *fields; /* of the exchange in flight */
    int field_count, field_room;
    int64_t field_items;

    /* For reverse exchanges that add side by side: what each entry of the send list brings back,
     * and that list in order of item. */
    qn_f64_1d contributions;
    bool sorted;
    qn_u32_1d sorted_items;
    qn_i32_1d sorted_rows;
};

qn_status qn_halo_require_idle(const qn_halo *halo) QN_MUST_CHECK;

#endif
