/* Shared host memory: a file without a name, so that no crash can leave one behind. */
#include "core/shared.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    int process, descriptor;
    dev_t device; /* these two tell the file from what the numbers mean in another container */
    ino_t inode;
} file_name;

static file_name name_of(const qn_shared *memory) {
    file_name name;
    memcpy(&name, memory->name.bytes, sizeof name);
    return name;
}

static bool map(int descriptor, qn_shared *memory) {
    void *data =
        mmap(NULL, (size_t)memory->bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    memory->data = data == MAP_FAILED ? NULL : data;
    return memory->data != NULL;
}

static bool create(QN_UNUSED int device, qn_shared *memory) {
    /* Passing the limit on a file's size would end the process. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < (rlim_t)memory->bytes)
        return false;
    const int descriptor = memfd_create("quern", MFD_CLOEXEC);
    struct stat file;
    if (descriptor < 0) return false;
    if (ftruncate(descriptor, memory->bytes) != 0 || fstat(descriptor, &file) != 0 ||
        !map(descriptor, memory)) {
        close(descriptor);
        return false;
    }
    const file_name name = {getpid(), descriptor, file.st_dev, file.st_ino};
    memcpy(memory->name.bytes, &name, sizeof name);
    return true;
}

static bool open_shared(QN_UNUSED int device, qn_shared *memory) {
    const file_name name = name_of(memory);
    char path[64];
    struct stat file;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", name.process, name.descriptor);
    if (stat(path, &file) != 0 || file.st_dev != name.device || file.st_ino != name.inode)
        return false;
    const int descriptor = open(path, O_RDWR | O_CLOEXEC);
    if (descriptor < 0) return false;
    const bool mapped = map(descriptor, memory);
    close(descriptor);
    return mapped;
}

static void close_shared(QN_UNUSED int device, const qn_shared *memory) {
    munmap(memory->data, (size_t)memory->bytes);
}

static void destroy(int device, const qn_shared *memory) {
    close_shared(device, memory);
    close(name_of(memory).descriptor);
}

/* Whole pages also go back to the system. */
static bool zero(QN_UNUSED int device, char *first, int64_t bytes) {
    const bool whole = ((uintptr_t)first | (uintptr_t)bytes) % (uintptr_t)getpagesize() == 0;
    if (!whole || madvise(first, (size_t)bytes, MADV_REMOVE) != 0) memset(first, 0, (size_t)bytes);
    return true;
}

static bool read_shared(QN_UNUSED int device, void *to, const void *from, int64_t bytes) {
    memcpy(to, from, (size_t)bytes);
    return true;
}

static void settle(QN_UNUSED int device) {}

static void *attach(QN_UNUSED int device, void *host, QN_UNUSED int64_t bytes) {
    return host;
}

static void detach(QN_UNUSED int device, QN_UNUSED void *host) {}

const qn_shared_ops qn_host_shared_ops = {create,      open_shared, close_shared, destroy, zero,
                                          read_shared, settle,      attach,       detach};
