/* Collects the pieces of an open exchange, and launches the kernels of pack_kernels.h on them:
 * once, unless there are more pieces or fields than a launch can hold. */
#ifndef QUERN_COMM_PACK_LAUNCH_H
#define QUERN_COMM_PACK_LAUNCH_H

#include "exchange.h"
#include "pack_kernels.h"

typedef enum { QN_PACKING, QN_UNPACKING, QN_ADDING_IN_TURN } qn_pack_task;

typedef struct {
    qn_exchange *exchange;
    qn_pack_task task;
    const qn_packed_field *fields; /* borrowed */
    int field_count, team_size;
    qn_packing args;
} qn_pack_launch;

/* Of a piece with so many items. */
int64_t qn_piece_bytes(const qn_packed_field *fields, int field_count, int64_t items);

/* `items` is about how many the pieces will have. */
void qn_pack_launch_start(qn_pack_launch *launch, qn_exchange *exchange, qn_pack_task task,
                          const qn_packed_field *fields, int field_count, qn_item_list list,
                          int64_t items);

qn_status qn_pack_launch_add(qn_pack_launch *launch, qn_piece_of_list piece) QN_MUST_CHECK;

/* These entries of the list are the part of a rank's message that qn_exchange_add put at `offset`.
 */
qn_status qn_pack_launch_add_part(qn_pack_launch *launch, int rank, int64_t offset,
                                  qn_span entries) QN_MUST_CHECK;

/* Also sends, or waits for, the empty messages of links. */
qn_status qn_pack_launch_finish(qn_pack_launch *launch) QN_MUST_CHECK;

#endif
