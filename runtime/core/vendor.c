#include <quern/vendor.h>

#include <dlfcn.h>
#include <stdlib.h>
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

/* MKL_THREADING_GNU of mkl_service.h. MKL's default would start a second OpenMP runtime, whose
 * threads fight ours for the cores. */
enum { MKL_ON_GOMP = 3 };

void qn_blas_set_threads(const char *file, int threads) {
    void *library = open_library(file);
    if (!library) return;

    int (*set_layer)(int);
    if (!getenv("MKL_THREADING_LAYER") &&
        find_symbol(library, (qn_symbol){"MKL_Set_Threading_Layer", (void *)&set_layer}))
        set_layer(MKL_ON_GOMP);

    static const char *const setters[] = {"openblas_set_num_threads", "MKL_Set_Num_Threads",
                                          "flexiblas_set_num_threads"};
    void (*set)(int);
    for (int i = 0; i < (int)QN_COUNT_OF(setters); i++)
        if (find_symbol(library, (qn_symbol){setters[i], (void *)&set})) set(threads);

    void (*set_blis)(int64_t);
    if (find_symbol(library, (qn_symbol){"bli_thread_set_num_threads", (void *)&set_blis}))
        set_blis(threads);
}
