/* Attaches the profilers that the environment asks for. */
#include <stdlib.h>
#include <string.h>

#include <quern/profilers.h>

static qn_status attach_first_of(qn_exec *exec, const char *libraries) {
    char *path = strndup(libraries, strcspn(libraries, ";"));
    if (!path) return qn_fail(QN_SYSTEM_FAILED, "out of memory for a Kokkos tool");
    const qn_status status = qn_attach_kokkos_tool(exec, path, getenv("KOKKOS_TOOLS_ARGS"));
    free(path);
    return status == QN_OK ? status : qn_fail(status, "KOKKOS_TOOLS_LIBS: %s", qn_error_message());
}

qn_status qn_attach_requested_profilers(qn_exec *exec) {
    const char *libraries = getenv("KOKKOS_TOOLS_LIBS");
    if (libraries) libraries += strspn(libraries, ";");
    if (libraries && *libraries) QN_TRY(attach_first_of(exec, libraries));
    if (QN_HAVE_CUDA && getenv("NVTX_INJECTION64_PATH")) QN_TRY(qn_attach_nvtx(exec));
    return QN_OK;
}
