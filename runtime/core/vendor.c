#include <quern/vendor.h>

#include <dlfcn.h>
#include <string.h>

#include "environment.h"

static const char *file_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static void *open_library(const char *file) {
    void *library = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
    return library ? library : dlopen(file_name(file), RTLD_LAZY | RTLD_LOCAL);
}

/* ISO C has no cast from dlsym's result to a function pointer. */
static bool find_symbol(void *library, qn_symbol symbol) {
    void *address = dlsym(library, symbol.name);
    memcpy(symbol.slot, (const void *)&address, sizeof address);
    return address != NULL;
}

qn_status qn_load_library(const char *file, const qn_symbol *symbols, int count) {
    void *library = open_library(file);
    if (!library)
        return qn_fail(QN_SYSTEM_FAILED,
                       "cannot load %s; install it, or add its folder to LD_LIBRARY_PATH",
                       dlerror());
    for (int i = 0; i < count; i++)
        if (!find_symbol(library, symbols[i]))
            return qn_fail(QN_SYSTEM_FAILED, "%s has no function %s; install a version that does",
                           file_name(file), symbols[i].name);
    return QN_OK;
}

void qn_load_gpu_kernels_lazily(void) {
    qn_default_variable("CUDA_MODULE_LOADING=LAZY");
}

void qn_blas_set_threads(const char *file, int threads) {
    void (*set_threads)(int) = NULL;
    const qn_symbol symbol = {"openblas_set_num_threads", (void *)&set_threads};
    void *library = open_library(file);
    if (library && find_symbol(library, symbol)) set_threads(threads);
}
