/* Ready-made listeners for the events of profile.h. The executor owns each, and releases it when it
 * is destroyed. Attach them outside any region. */
#ifndef QUERN_PROFILERS_H
#define QUERN_PROFILERS_H

#include <quern/profile.h>

QN_BEGIN_C

/* ---- Time by kernel. It waits for the device around each event, which slows a GPU run. ---- */

typedef struct qn_kernel_timer qn_kernel_timer;

/* The kernels, or the copies, of one label. Work started inside another event counts as that one's,
 * so the rows' times do not overlap. */
typedef struct {
    const char *label;
    qn_event_kind kind;
    int64_t calls, bytes; /* bytes of copies only */
    double seconds;
} qn_kernel_time;

qn_status qn_attach_kernel_timer(qn_exec *exec, qn_kernel_timer **timer) QN_MUST_CHECK;

/* The rows so far, longest first. The timer owns them, until the executor's next event. It fails if
 * an event was lost for want of memory. */
qn_status qn_kernel_times(qn_kernel_timer *timer, const qn_kernel_time **rows,
                          int *count) QN_MUST_CHECK;

/* Forgets all rows. */
void qn_kernel_timer_reset(qn_kernel_timer *timer);

/* "for", "reduce", "scan", "copy", "fence", "alloc", "free" or "region". */
const char *qn_event_kind_name(qn_event_kind kind);

/* ---- Other tools ---- */

/* Sends events to a Kokkos Tools library. `arguments` are its options, between blanks, or NULL.
 * A process has one such library at a time: it starts with the first executor that attaches it and
 * finishes with the last. Some call MPI as they finish, so destroy executors before MPI ends. */
qn_status qn_attach_kokkos_tool(qn_exec *exec, const char *path,
                                const char *arguments) QN_MUST_CHECK;

/* Makes each event an NVTX range, for NVIDIA's profilers. It fails in a build without CUDA. */
qn_status qn_attach_nvtx(qn_exec *exec) QN_MUST_CHECK;

/* qn_exec_create calls this. It attaches the first library in KOKKOS_TOOLS_LIBS, with
 * KOKKOS_TOOLS_ARGS; and NVTX when a profiler has set NVTX_INJECTION64_PATH, as Nsight's do. */
qn_status qn_attach_requested_profilers(qn_exec *exec) QN_MUST_CHECK;

QN_END_C

#endif
