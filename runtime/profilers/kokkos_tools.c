/* Sends events to a Kokkos Tools library, through Kokkos's C interface of version 20240906. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include <quern/profilers.h>

enum { INTERFACE_VERSION = 20240906, MOST_ARGUMENTS = 64 };

typedef struct {
    char name[64];
} tool_space;

typedef struct {
    bool needs_fences, reserved[255];
} tool_settings;

typedef struct {
    void (*fence)(uint32_t device);
    void (*reserved[31])(void);
} tool_actions;

typedef struct {
    void (*begin)(const char *label, uint32_t device, uint64_t *id);
    void (*end)(uint64_t id);
} span_hooks;

typedef void data_hook(tool_space space, const char *label, const void *address, uint64_t bytes);

typedef struct attachment {
    qn_exec *exec;
    uint32_t device;
    bool fencing; /* at the tool's request, which is not reported back to it */
    struct attachment *next;
} attachment;

/* Tools keep their state in globals, so a process starts one once, for all its executors. */
static struct {
    void *library;
    attachment *attachments;
    tool_settings settings;
    span_hooks spans[QN_EVENT_FENCE + 1];
    data_hook *allocate, *deallocate;
    void (*begin_copy)(tool_space to_space, const char *to_label, const void *to,
                       tool_space from_space, const char *from_label, const void *from,
                       uint64_t bytes);
    void (*end_copy)(void), (*push_region)(const char *label), (*pop_region)(void);
    void (*finalize)(void);
    char *argument_text, *arguments[MOST_ARGUMENTS + 2];
} tool;

static pthread_mutex_t tool_lock = PTHREAD_MUTEX_INITIALIZER;

/* The executor that is telling the tool of an event on this thread. */
static _Thread_local attachment *reporting;

/* ---- Events ---- */

/* Some tools give up on an empty label, or on a space other than these two. */
static const char *label_or_default(const char *label) {
    return label && *label ? label : "unlabelled";
}

static tool_space space_of(const attachment *from, qn_space space) {
    const bool on_gpu = space == QN_DEVICE && qn_exec_backend(from->exec) == QN_BACKEND_CUDA;
    return on_gpu ? (tool_space){"Cuda"} : (tool_space){"Host"};
}

static void report_data(const attachment *from, data_hook *hook, const qn_event *event) {
    if (!hook) return;
    hook(space_of(from, event->to.space), label_or_default(event->to.label), event->to.address,
         (uint64_t)event->bytes);
}

static void report_copy(const attachment *from, const qn_event *event) {
    if (!tool.begin_copy) return;
    tool.begin_copy(space_of(from, event->to.space), label_or_default(event->to.label),
                    event->to.address, space_of(from, event->from.space),
                    label_or_default(event->from.label), event->from.address,
                    (uint64_t)event->bytes);
}

static uint64_t begin(void *context, const qn_event *event) {
    attachment *from = context;
    const char *label = label_or_default(event->label);
    uint64_t id = 0;
    if (from->fencing) return id;
    reporting = from;
    switch (event->kind) {
    case QN_EVENT_ALLOC: report_data(from, tool.allocate, event); break;
    case QN_EVENT_FREE: report_data(from, tool.deallocate, event); break;
    case QN_EVENT_COPY: report_copy(from, event); break;
    case QN_EVENT_REGION:
        if (tool.push_region) tool.push_region(label);
        break;
    default:
        if (tool.spans[event->kind].begin) tool.spans[event->kind].begin(label, from->device, &id);
    }
    reporting = NULL;
    return id;
}

static void end(void *context, const qn_event *event, uint64_t id) {
    attachment *from = context;
    if (from->fencing) return;
    reporting = from;
    switch (event->kind) {
    case QN_EVENT_ALLOC:
    case QN_EVENT_FREE: break;
    case QN_EVENT_COPY:
        if (tool.end_copy) tool.end_copy();
        break;
    case QN_EVENT_REGION:
        if (tool.pop_region) tool.pop_region();
        break;
    default:
        if (tool.spans[event->kind].end) tool.spans[event->kind].end(id);
    }
    reporting = NULL;
}

/* A tool cannot be told of a failure, and the program's own next fence finds it again. */
static void fence_for_tool(QN_UNUSED uint32_t device) {
    attachment *from = reporting;
    if (!from) return;
    from->fencing = true;
    QN_UNUSED const qn_status status = qn_fence(from->exec);
    from->fencing = false;
}

/* ---- Starting and finishing ---- */

/* Every function of a tool is optional. */
#define FIND(pointer, name) (*(void **)&(pointer) = dlsym(tool.library, "kokkosp_" name))

static void find_hooks(void) {
    FIND(tool.spans[QN_EVENT_FOR].begin, "begin_parallel_for");
    FIND(tool.spans[QN_EVENT_FOR].end, "end_parallel_for");
    FIND(tool.spans[QN_EVENT_REDUCE].begin, "begin_parallel_reduce");
    FIND(tool.spans[QN_EVENT_REDUCE].end, "end_parallel_reduce");
    FIND(tool.spans[QN_EVENT_SCAN].begin, "begin_parallel_scan");
    FIND(tool.spans[QN_EVENT_SCAN].end, "end_parallel_scan");
    FIND(tool.spans[QN_EVENT_FENCE].begin, "begin_fence");
    FIND(tool.spans[QN_EVENT_FENCE].end, "end_fence");
    FIND(tool.allocate, "allocate_data");
    FIND(tool.deallocate, "deallocate_data");
    FIND(tool.begin_copy, "begin_deep_copy");
    FIND(tool.end_copy, "end_deep_copy");
    FIND(tool.push_region, "push_profile_region");
    FIND(tool.pop_region, "pop_profile_region");
    FIND(tool.finalize, "finalize_library");
}

/* Gives their number, with the program's name, or -1 if there are too many. */
static int split_arguments(void) {
    static char program[] = "quern";
    int count = 0;
    tool.arguments[count++] = program;
    char *rest = NULL;
    for (char *word = strtok_r(tool.argument_text, " \t", &rest); word;
         word = strtok_r(NULL, " \t", &rest)) {
        if (count > MOST_ARGUMENTS) return -1;
        tool.arguments[count++] = word;
    }
    return count;
}

static void forget_tool(void) {
    free(tool.argument_text);
    memset(&tool, 0, sizeof tool);
}

static qn_status start_tool(void *library, const char *arguments) {
    tool.argument_text = strdup(arguments ? arguments : "");
    if (!tool.argument_text) return qn_fail(QN_SYSTEM_FAILED, "out of memory for a Kokkos tool");
    const int count = split_arguments();
    if (count < 0) {
        forget_tool();
        return qn_fail(QN_BAD_INPUT, "a Kokkos tool can have at most %d arguments", MOST_ARGUMENTS);
    }
    tool.library = library;
    tool.settings.needs_fences = true;
    find_hooks();
    void (*init)(int order, uint64_t version, uint32_t devices, void *device_info);
    void (*request_settings)(uint32_t count, tool_settings * settings);
    void (*provide_actions)(uint32_t count, tool_actions actions);
    void (*parse_arguments)(int count, char **arguments);
    void (*declare)(const char *key, const char *value);
    if (FIND(init, "init_library")) init(0, INTERFACE_VERSION, 0, NULL);
    if (FIND(request_settings, "request_tool_settings")) request_settings(1, &tool.settings);
    if (FIND(provide_actions, "provide_tool_programming_interface"))
        provide_actions(1, (tool_actions){.fence = fence_for_tool});
    if (FIND(parse_arguments, "parse_args") && count > 1) parse_arguments(count, tool.arguments);
    if (FIND(declare, "declare_metadata")) declare("Quern version", QN_VERSION);
    return QN_OK;
}

static void release(void *context) {
    pthread_mutex_lock(&tool_lock);
    attachment **link = &tool.attachments;
    while (*link != context) link = &(*link)->next;
    *link = (*link)->next;
    free(context);
    if (!tool.attachments) {
        if (tool.finalize) tool.finalize();
        forget_tool(); /* but leave it loaded, as its threads and exit handlers may still run */
    }
    pthread_mutex_unlock(&tool_lock);
}

static qn_status join_tool(attachment *joining, const char *path, const char *arguments) {
    void *library = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    if (!library) return qn_fail(QN_BAD_INPUT, "cannot load the Kokkos tool: %s", dlerror());
    if (!tool.library) QN_TRY(start_tool(library, arguments));
    if (library != tool.library)
        return qn_fail(QN_BAD_INPUT, "cannot load %s: another Kokkos tool is running", path);
    joining->next = tool.attachments;
    tool.attachments = joining;
    return QN_OK;
}

/* Kokkos numbers Serial 0, OpenMP 1 and Cuda 2, in the top byte. */
static uint32_t device_of(const qn_exec *exec) {
    const qn_backend backend = qn_exec_backend(exec);
    return (backend == QN_BACKEND_CUDA ? 2U : backend == QN_BACKEND_SERIAL ? 0U : 1U) << 24;
}

qn_status qn_attach_kokkos_tool(qn_exec *exec, const char *path, const char *arguments) {
    attachment *joining = calloc(1, sizeof *joining);
    if (!joining) return qn_fail(QN_SYSTEM_FAILED, "out of memory for a Kokkos tool");
    joining->exec = exec;
    joining->device = device_of(exec);
    pthread_mutex_lock(&tool_lock);
    qn_status status = join_tool(joining, path, arguments);
    pthread_mutex_unlock(&tool_lock);
    if (status != QN_OK) {
        free(joining);
        return status;
    }
    const qn_listener listener = {begin, end, release, joining, tool.settings.needs_fences};
    status = qn_listen(exec, &listener);
    if (status != QN_OK) release(joining);
    return status;
}
