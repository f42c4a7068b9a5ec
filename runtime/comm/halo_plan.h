/* The inside of a halo plan. */
#ifndef QUERN_COMM_HALO_PLAN_H
#define QUERN_COMM_HALO_PLAN_H

#include <quern/halo.h>

#include "buffer.h"
#include "messages.h"

/* Consecutive entries of a list whose blocks are all this rank's own, or all other ranks'. */
typedef struct {
    int64_t begin, end;
    bool own;
} qn_halo_run;

/* The items sent, or those received. */
typedef struct {
    qn_halo_block *blocks;
    qn_halo_run *runs;
    int block_count, run_count, capacity;
    int64_t items, own_items;
    qn_message_buffer buffer; /* a row for each item, own ones included */
    qn_i32_1d index;          /* where the plan made the list itself */
} qn_halo_side;

typedef enum { QN_HALO_IDLE, QN_HALO_FORWARD, QN_HALO_REVERSE } qn_halo_state;

struct qn_halo {
    qn_comm *comm;
    qn_exec *exec;
    qn_halo_lists lists;
    qn_halo_side send, receive;
    qn_messages messages;
    int64_t least_items; /* of a field, as far as the host knows the lists */

    qn_halo_state state;
    qn_any_view field; /* of the exchange in flight */

    /* The send list in order of item, made when a reverse exchange first needs it. */
    bool sorted;
    qn_u32_1d sorted_items;
    qn_i32_1d sorted_rows;
};

qn_status qn_halo_require_idle(const qn_halo *halo) QN_MUST_CHECK;

/* The blocks are lost if it grows. */
qn_status qn_halo_reserve_blocks(qn_halo_side *side, int count) QN_MUST_CHECK;

#endif
