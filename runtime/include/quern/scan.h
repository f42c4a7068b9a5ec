/* Offset scans: n counts give n + 1 offsets, where offsets[i] is the sum of the counts before i.
 *
 * n is the extent of `counts` (pass qn_view_range(counts, 0, n).ro for part of a buffer), and
 * `offsets` has at least n + 1 elements. They may start at the same address if their types match.
 * Views are in device or pinned memory. The scans use the executor's workspace.
 *
 * A negative count, or a total too large for the offsets' type, is a fault: offsets[n] becomes -1
 * and the other offsets are meaningless.
 *
 * With `total`, the call waits, stores offsets[n] there, and gives QN_BAD_INPUT for a fault.
 * With NULL it is queued like a kernel, and later kernels find the total in offsets[n]. */
#ifndef QUERN_SCAN_H
#define QUERN_SCAN_H

#include <quern/view.h>

QN_BEGIN_C

qn_status qn_offset_scan_i32(qn_exec *exec, qn_const_i32_1d counts, qn_i32_1d offsets,
                             int64_t *total) QN_MUST_CHECK;

qn_status qn_offset_scan_i32_i64(qn_exec *exec, qn_const_i32_1d counts, qn_i64_1d offsets,
                                 int64_t *total) QN_MUST_CHECK;

qn_status qn_offset_scan_i64(qn_exec *exec, qn_const_i64_1d counts, qn_i64_1d offsets,
                             int64_t *total) QN_MUST_CHECK;

QN_END_C

#endif
