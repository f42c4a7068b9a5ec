/* The part of the record that an upgrade changes: variables, libraries, drivers and the launcher.
 * All of it is rank 0's view. */
#include "harness.h"

#include <quern/file.h>

#include <link.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* People pass records round, so only settings of known libraries are kept. Of those, credentials
 * are left out, and so is what a launcher makes up for each job. The driver has the same lists. */
static const char recorded_variables[] =
    "^((OMPI_MCA|PRTE_MCA|PMIX_MCA|MPICH|MPIR_CVAR|I_MPI|MV2|MVP|PSP|UCX|UCC|FI|PSM2|PSM3|HCOLL|"
    "NCCL|OMP|GOMP|KMP|CUDA|MKL|OPENBLAS|HDF5|MALLOC|QUERN)_|"
    "(LOADEDMODULES|LD_PRELOAD|LD_LIBRARY_PATH|GLIBC_TUNABLES|KOKKOS_TOOLS_LIBS|SLURM_MPI_TYPE)=)";
static const char withheld_variables[] =
    "^([^=]*(KEY|TOKEN|SECRET|PASSW|AUTH|CRED|UUID|HOSTNAME|_URI|BIN_DIR)|"
    "OMPI_MCA_(orte_|ess|pmix=|initial_wdir|num_|cpu_type|shmem_RUNTIME)|PRTE_MCA_prte_)";

static int by_text(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Writes the zero-ended texts in `texts` as a sorted dataset, and frees them. */
static qn_status write_sorted(qn_file *file, const char *path, qn_buffer *texts) {
    qn_buffer starts = {0};
    for (size_t at = 0; at < texts->length; at += strlen(texts->bytes + at) + 1)
        qn_buffer_add(&starts, &(const char *){texts->bytes + at}, sizeof(const char *));
    const size_t count = starts.length / sizeof(const char *);
    if (count > 0) qsort(starts.bytes, count, sizeof(const char *), by_text);
    qn_file_write_texts(file, path, (const char *const *)(void *)starts.bytes, (int64_t)count);
    const bool whole = !texts->failed && !starts.failed;
    qn_buffer_free(&starts);
    qn_buffer_free(texts);
    return whole ? QN_OK : qn_fail_no_memory();
}

static void list_variables(qn_buffer *to) {
    regex_t recorded, withheld;
    to->failed = regcomp(&recorded, recorded_variables, REG_EXTENDED | REG_NOSUB) != 0;
    if (to->failed) return;
    to->failed = regcomp(&withheld, withheld_variables, REG_EXTENDED | REG_NOSUB | REG_ICASE) != 0;
    if (!to->failed) {
        for (char **setting = environ; *setting; setting++)
            if (regexec(&recorded, *setting, 0, NULL, 0) == 0 &&
                regexec(&withheld, *setting, 0, NULL, 0) != 0)
                qn_buffer_add(to, *setting, strlen(*setting) + 1);
        regfree(&withheld);
    }
    regfree(&recorded);
}

/* The linker's hash of the object, which tells a library from one that replaced it in place. */
static void add_build_id(const struct dl_phdr_info *object, qn_buffer *to) {
    for (int n = 0; n < object->dlpi_phnum; n++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[n];
        if (segment->p_type != PT_NOTE) continue;
        const size_t pad = segment->p_align == 8 ? 7 : 3;
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers */
        const unsigned char *notes = (const unsigned char *)(object->dlpi_addr + segment->p_vaddr);
        for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment->p_memsz;) {
            ElfW(Nhdr) note;
            memcpy(&note, notes + at, sizeof note);
            const size_t name = at + sizeof note, hash = (name + note.n_namesz + pad) & ~pad;
            at = (hash + note.n_descsz + pad) & ~pad;
            if (at > segment->p_memsz || note.n_type != NT_GNU_BUILD_ID || note.n_namesz != 4 ||
                memcmp(notes + name, "GNU", 4) != 0)
                continue;
            for (size_t i = 0; i < note.n_descsz; i++) qn_buffer_print(to, "%02x", notes[hash + i]);
            return;
        }
    }
}

typedef struct {
    qn_buffer libraries, program_id, gpu_driver;
    int objects;
} loaded;

static int add_object(struct dl_phdr_info *object, QN_UNUSED size_t bytes, void *found) {
    static const char driver[] = "/libcuda.so.";
    loaded *all = found;
    if (all->objects++ == 0) add_build_id(object, &all->program_id);
    /* A link's target has the full version. The program and the vDSO have no path. */
    char *path = strchr(object->dlpi_name, '/') ? realpath(object->dlpi_name, NULL) : NULL;
    if (!path) return 0;
    qn_buffer_print(&all->libraries, "%s ", path);
    add_build_id(object, &all->libraries);
    qn_buffer_add(&all->libraries, "", 1);
    const char *name = strstr(path, driver);
    if (name) qn_buffer_print(&all->gpu_driver, "%s", name + strlen(driver));
    free(path);
    return 0;
}

static const char *launcher(void) {
    /* MPI's own launchers come first, since they may start their helpers with Slurm's. */
    static const char *const signs[][2] = {{"OMPI_COMM_WORLD_RANK", "Open MPI"},
                                           {"MPI_LOCALRANKID", "Hydra"},
                                           {"PALS_RANKID", "PALS"},
                                           {"FLUX_TASK_RANK", "Flux"},
                                           {"SLURM_STEP_ID", "srun"}};
    for (int n = 0; n < QN_COUNT_OF(signs); n++)
        if (getenv(signs[n][0])) return signs[n][1];
    return "";
}

static const char *job_id(void) {
    static const char *const names[] = {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "FLUX_JOB_ID"};
    const char *id = NULL;
    for (int n = 0; n < QN_COUNT_OF(names) && !id; n++) id = getenv(names[n]);
    return id ? id : "";
}

qn_status qn_record_software(const qn_harness *harness) {
    qn_file *file = harness->output;
    loaded all = {0};
    qn_buffer variables = {0};
    if (harness->app.rank == 0) {
        dl_iterate_phdr(add_object, &all);
        list_variables(&variables);
    }
    qn_file_set_text(file, "/quern/build", "id", qn_buffer_text(&all.program_id));
    qn_file_set_text(file, "/quern/machine", "gpu_driver", qn_buffer_text(&all.gpu_driver));
    qn_file_set_text(file, "/quern/machine", "launcher", launcher());
    qn_file_set_text(file, "/quern/machine", "job_id", job_id());
    qn_buffer_free(&all.program_id);
    qn_buffer_free(&all.gpu_driver);
    const qn_status libraries = write_sorted(file, "/quern/machine/libraries", &all.libraries);
    const qn_status settings = write_sorted(file, "/quern/machine/environment", &variables);
    return qn_comm_agree(harness->app.comm, libraries != QN_OK ? libraries : settings);
}
