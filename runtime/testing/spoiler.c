/* Spoils one kernel of a test program, or its halos. The linker's --wrap sends calls here.
 *
 *     QUERN_SPOIL="idle NAME"    the kernel does nothing
 *     QUERN_SPOIL="short NAME"   it leaves out the second half of its range
 *     QUERN_SPOIL="halo"         forward exchanges are dropped */
#include <stdlib.h>
#include <string.h>

#include <quern/halo.h>
#include <quern/kernel.h>
#include <quern/native.h>

#define WRAPPED(name) __typeof__(name) __real_##name, __wrap_##name
WRAPPED(posix_memalign);
WRAPPED(qn_dispatch);
WRAPPED(qn_host_threads);
WRAPPED(qn_halo_forward_any);
WRAPPED(qn_halo_forward_begin_any);
WRAPPED(qn_halo_forward_end);

static bool is_asked(const char *how, const char *name) {
    const char *asked = getenv("QUERN_SPOIL");
    return asked && strncmp(asked, how, strlen(how)) == 0 && strcmp(asked + strlen(how), name) == 0;
}

/* What a spoiled kernel leaves unwritten is then the same in every run. */
int __wrap_posix_memalign(void **block, size_t alignment, size_t bytes) {
    const int error = __real_posix_memalign(block, alignment, bytes);
    if (!error) memset(*block, 0, bytes);
    return error;
}

qn_status __wrap_qn_dispatch(qn_exec *exec, const qn_kernel_forms *forms, const qn_shape *shape,
                             const void *args, void *result, qn_space result_space) {
    qn_shape spoiled = *shape;
    if (is_asked("idle ", forms->host->label)) spoiled.end[0] = spoiled.begin[0];
    if (is_asked("short ", forms->host->label))
        spoiled.end[0] = (spoiled.begin[0] + spoiled.end[0]) / 2;
    return __real_qn_dispatch(exec, forms, &spoiled, args, result, result_space);
}

qn_status __wrap_qn_host_threads(qn_exec *exec, const char *label,
                                 void (*work)(void *context, qn_team *team), void *context) {
    return is_asked("idle ", label) ? QN_OK : __real_qn_host_threads(exec, label, work, context);
}

qn_status __wrap_qn_halo_forward_any(qn_halo *halo, qn_any_view field) {
    return is_asked("halo", "") ? QN_OK : __real_qn_halo_forward_any(halo, field);
}

qn_status __wrap_qn_halo_forward_begin_any(qn_halo *halo, qn_any_view field) {
    return is_asked("halo", "") ? QN_OK : __real_qn_halo_forward_begin_any(halo, field);
}

qn_status __wrap_qn_halo_forward_end(qn_halo *halo) {
    return is_asked("halo", "") ? QN_OK : __real_qn_halo_forward_end(halo);
}
