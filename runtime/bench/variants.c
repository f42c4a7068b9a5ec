#include "variants.h"

#include <string.h>

const char *variant_name(variant which) {
    static const char *const names[VARIANTS] = {"tuned", "portable", "native", "cub"};
    return names[which];
}

static const form *hand_written_forms(const qn_exec *exec, variant which) {
#if QN_HAVE_CUDA
    if (qn_exec_backend(exec) == QN_BACKEND_CUDA) return which == CUB ? cub_forms : cuda_forms;
#endif
    return which == NATIVE && qn_exec_is_host(exec) ? openmp_forms : NULL;
}

qn_status variant_require(const qn_exec *exec, variant which) {
    if (which == TUNED || which == PORTABLE || hand_written_forms(exec, which)) return QN_OK;
    return qn_fail(QN_BAD_INPUT, "variant %s is not available on the %s back end; use %s",
                   variant_name(which), qn_backend_name(qn_exec_backend(exec)),
                   which == CUB ? "cuda" : "serial, openmp or cuda");
}

trial_step *variant_form(const qn_exec *exec, variant which, const measurement *what) {
    if (which == PORTABLE && what->portable) return what->portable;
    if (which == TUNED || which == PORTABLE || what->any_variant) return what->run;
    for (const form *each = hand_written_forms(exec, which); each && each->run; each++)
        if (strcmp(each->measurement, what->name) == 0) return each->run;
    return NULL;
}
