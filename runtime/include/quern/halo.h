/* Halo plans: which items of a field a rank sends to its neighbours, and where theirs land.
 *
 *     QN_TRY(qn_halo_forward_begin(halo, x));
 *     ... kernels that neither write sent items nor touch received ones ...
 *     QN_TRY(qn_halo_forward_end(halo));
 *
 * A field is a device view of any layout: rank 1, or rank 2 as (item, component). One plan serves
 * any number of fields, one exchange at a time. Exchanges are collective among neighbours: where
 * several plans are in flight, all ranks begin them in the same order. A plan stays linked to the
 * plans that it has exchanged with, so neighbours replace theirs together.
 *
 * An exchange is queued like a kernel, on the selected queue. With the direct transport
 * (transport.h) the host waits for the device only when a message is the longest so far; with
 * others it waits, at the end, for the packing alone. */
#ifndef QUERN_HALO_H
#define QUERN_HALO_H

#include <quern/boxes.h>

QN_BEGIN_C

typedef struct qn_halo qn_halo;

/* Consecutive items that go to, or come from, one rank. A rank may have several blocks, which pair
 * up in order; a block may be empty, and may name this rank. */
typedef struct {
    int rank;
    int64_t count;
} qn_halo_block;

typedef struct {
    const qn_halo_block *send, *receive; /* copied */
    int send_blocks, receive_blocks;

    /* The items to send, block after block; they may repeat, but the plan may not also receive
     * them. The plan borrows this device view, which may be longer than needed. */
    qn_const_i32_1d send_index;

    /* Received items land block after block from `first_received`, or, if `receive_index` (also
     * borrowed) is not empty, at the distinct items that it lists. */
    int64_t first_received;
    qn_const_i32_1d receive_index;
} qn_halo_lists;

/* Local. An empty plan, which the caller owns and destroys before `comm` and `exec`. */
qn_status qn_halo_create(qn_comm *comm, qn_exec *exec, qn_halo **halo) QN_MUST_CHECK;

/* Local. Accepts NULL. */
void qn_halo_destroy(qn_halo *halo);

/* Collective among neighbours. Fills in the count of each receive block, whose rank is set, from
 * the send block that pairs up with it. */
qn_status qn_halo_learn_counts(qn_halo *halo, const qn_halo_block *send, int send_blocks,
                               qn_halo_block *receive, int receive_blocks) QN_MUST_CHECK;

/* Local. Replaces the plan's lists and keeps its buffers, so it is cheap. Call it again whenever
 * the indices change. */
qn_status qn_halo_set(qn_halo *halo, const qn_halo_lists *lists) QN_MUST_CHECK;

/* Local. Sets the lists for a structured field that has width[axis] layers of ghosts on both sides
 * of each rank's box, edges and corners included. All ranks give the same arguments. Along the
 * periodic axes (NULL for none) ghosts beyond the whole are images of its cells; along the others
 * they keep the caller's values. A width may exceed a rank's box, or the whole.
 *
 * A field holds the box *storage, which is empty if the rank's own is. Its cell (i, j, k) is item
 * qn_box_number(*storage, i, j, k). */
qn_status qn_halo_set_partition(qn_halo *halo, const qn_partition *partition, const int width[3],
                                const bool periodic[3], qn_box *storage) QN_MUST_CHECK;

/* A box of cells that goes to, or comes from, one rank, which may be this one. */
typedef struct {
    int rank;
    qn_box cells;
} qn_halo_part;

typedef struct {
    /* The parts that two ranks have for each other pair up in order, and have the same shapes.
     * Consecutive parts of one rank form a block, so both must keep the same ones together. */
    const qn_halo_part *send, *receive;
    int send_count, receive_count;

    qn_box storage; /* what a field holds; it covers the parts */
    bool appended;  /* received parts lie end to end after the storage, in place of within it */
} qn_halo_parts;

/* Local. Sets the lists from the boxes that this rank sends and receives. */
qn_status qn_halo_set_parts(qn_halo *halo, const qn_halo_parts *parts) QN_MUST_CHECK;

/* Local. Sets the lists from the disjoint boxes that the ranks own and the boxes that they use (one
 * of each for every rank). Neighbours are visited from the next rank up, cyclically, and a block is
 * the overlap of two boxes, in its own order. A used cell that no rank owns is an error, since no
 * exchange would fill it: cells beyond the domain belong in `storage` alone, where they keep the
 * caller's values. It looks at every rank's boxes, which the two calls above do not.
 * - With `storage`, a field holds that box, which covers this rank's owned and used boxes.
 * - With NULL, it holds the owned box and then the received blocks. */
qn_status qn_halo_set_boxes(qn_halo *halo, const qn_box *owned, const qn_box *used,
                            const qn_box *storage) QN_MUST_CHECK;

/* Local. The lists in force, which the plan owns until they are next set. */
const qn_halo_lists *qn_halo_lists_of(const qn_halo *halo);

/* Local. Items in all send or receive blocks. */
int64_t qn_halo_sent(const qn_halo *halo);
int64_t qn_halo_received(const qn_halo *halo);

/* Copies owners' items to the ranks that use them. Elements may be of any type. */
#define qn_halo_forward(halo, field) qn_halo_forward_any(halo, QN_VIEW_ANY(field))
#define qn_halo_forward_begin(halo, field) qn_halo_forward_begin_any(halo, QN_VIEW_ANY(field))
qn_status qn_halo_forward_end(qn_halo *halo) QN_MUST_CHECK;

/* The same for several fields at once, each given as QN_VIEW_ANY(field): one kernel packs them, and
 * each neighbour gets one message. */
qn_status qn_halo_forward_fields(qn_halo *halo, const qn_any_view *fields, int count) QN_MUST_CHECK;

/* The same, adding shift(s, c) to component c of the s-th item sent, as periodic images need.
 * `shift` is a device view; components beyond its second extent are sent unchanged. */
qn_status qn_halo_forward_shifted(qn_halo *halo, qn_f64_2d field,
                                  qn_const_f64_2d shift) QN_MUST_CHECK;
qn_status qn_halo_forward_shifted_begin(qn_halo *halo, qn_f64_2d field,
                                        qn_const_f64_2d shift) QN_MUST_CHECK;

/* Both at once: the first of the fields is of f64 and is shifted, and the others go as they are. */
qn_status qn_halo_forward_shifted_fields(qn_halo *halo, const qn_any_view *fields, int count,
                                         qn_const_f64_2d shift) QN_MUST_CHECK;

/* Adds received items of an f64 field back onto the items that they are copies of, in the order of
 * the send list, so the result is repeatable. Between begin and end, kernels may write any item
 * but the received ones. */
#define qn_halo_reverse(halo, field) qn_halo_reverse_any(halo, QN_F64_FIELD(field))
#define qn_halo_reverse_begin(halo, field) qn_halo_reverse_begin_any(halo, QN_F64_FIELD(field))
qn_status qn_halo_reverse_end(qn_halo *halo) QN_MUST_CHECK;

/* ---- Behind the macros ---- */

#define QN_F64_FIELD(field)                                                                        \
    (QN_SAME_ELEMENTS((field).data, (double *)(void *)(field).data), QN_VIEW_ANY(field))
qn_status qn_halo_forward_any(qn_halo *halo, qn_any_view field) QN_MUST_CHECK;
qn_status qn_halo_forward_begin_any(qn_halo *halo, qn_any_view field) QN_MUST_CHECK;
qn_status qn_halo_reverse_any(qn_halo *halo, qn_any_view field) QN_MUST_CHECK;
qn_status qn_halo_reverse_begin_any(qn_halo *halo, qn_any_view field) QN_MUST_CHECK;

QN_END_C

#endif
