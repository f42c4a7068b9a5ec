/* Shows events as NVTX ranges. */
#include <quern/profilers.h>

#if QN_HAVE_CUDA
#include <nvtx3/nvToolsExt.h>

static uint64_t begin(QN_UNUSED void *context, const qn_event *event) {
    nvtxRangePushA(event->label);
    return 0;
}

static void end(QN_UNUSED void *context, QN_UNUSED const qn_event *event,
                QN_UNUSED uint64_t token) {
    nvtxRangePop();
}

qn_status qn_attach_nvtx(qn_exec *exec) {
    const qn_listener listener = {.begin = begin, .end = end};
    return qn_listen(exec, &listener);
}
#else
qn_status qn_attach_nvtx(QN_UNUSED qn_exec *exec) {
    return qn_fail(QN_BAD_INPUT, "NVTX ranges need a build with the CUDA Toolkit");
}
#endif
