/* A Kokkos Tools library that prints what it is told, written to Kokkos's C interface alone. */
#include <inttypes.h>
#include <stdio.h>

typedef struct {
    char name[64];
} space;

static uint64_t last_id;

void kokkosp_init_library(int order, uint64_t version, uint32_t devices, void *device_info) {
    (void)order, (void)devices, (void)device_info;
    printf("TOOL init %" PRIu64 "\n", version);
}

void kokkosp_parse_args(int count, char **arguments) {
    for (int i = 1; i < count; i++) printf("TOOL argument %s\n", arguments[i]);
}

void kokkosp_finalize_library(void) {
    puts("TOOL finalize");
}

#define KERNEL_HOOKS(kind)                                                                         \
    void kokkosp_begin_parallel_##kind(const char *label, uint32_t device, uint64_t *id) {         \
        (void)device;                                                                              \
        printf("TOOL begin " #kind " %" PRIu64 " %s\n", *id = ++last_id, label);                   \
    }                                                                                              \
    void kokkosp_end_parallel_##kind(uint64_t id) {                                                \
        printf("TOOL end " #kind " %" PRIu64 "\n", id);                                            \
    }
KERNEL_HOOKS(for)
KERNEL_HOOKS(reduce)
KERNEL_HOOKS(scan)

void kokkosp_allocate_data(space in, const char *label, const void *address, uint64_t bytes) {
    printf("TOOL allocate %s %p %" PRIu64 " %s\n", in.name, address, bytes, label);
}

void kokkosp_deallocate_data(space in, const char *label, const void *address, uint64_t bytes) {
    printf("TOOL deallocate %s %p %" PRIu64 " %s\n", in.name, address, bytes, label);
}
