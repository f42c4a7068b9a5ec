#include "options.h"

#include "deck/advice.h"
#include "deck/buffer.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { THREAD_LIMIT = 4096, REPEAT_LIMIT = 1000000 };

/* LAMMPS's and SPARTA's flags for what these programs do not do. */
#define REFUSED_FLAGS                                                                              \
    "-partition|-p|-plog|-pl|-pscreen|-ps|-reorder|-ro|-mpicolor|-m|-mdi|-restart2data|-r2data|"   \
    "-restart2dump|-r2dump|-restart2info|-r2info"

struct qn_flag_reader {
    const qn_program *program;
    qn_options *options;
    int next;             /* in argv */
    char flag[64];        /* as typed */
    const char *attached; /* the value of --flag=value, until it is taken */
};

/* ---- Values ---- */

static bool is_flag(const char *word) {
    return word[0] == '-' && word[1] != '\0' && word[1] != '.' && !isdigit((unsigned char)word[1]);
}

static bool value_follows(const qn_flag_reader *r) {
    return r->next < r->options->argc && !is_flag(r->options->argv[r->next]);
}

static qn_status take_value(qn_flag_reader *r, const char **value) {
    *value = r->attached ? r->attached : value_follows(r) ? r->options->argv[r->next++] : "";
    r->attached = NULL;
    if (**value != '\0') return QN_OK;
    return qn_fail(QN_BAD_INPUT, "%s needs a value; see --help", r->flag);
}

static qn_status take_count(qn_flag_reader *r, int least, int most, int *count) {
    const char *word = NULL;
    int64_t value = 0;
    QN_TRY(take_value(r, &word));
    if (qn_parse_int(word, &value) != QN_OK)
        return qn_fail(QN_BAD_INPUT, "%s: %s", r->flag, qn_error_message());
    if (value < least || value > most)
        return qn_fail(QN_BAD_INPUT, "%s must be from %d to %d, not %s", r->flag, least, most,
                       word);
    *count = (int)value;
    return QN_OK;
}

static qn_status take_choice(qn_flag_reader *r, const char *what, const char *choices, int *index) {
    const char *word = NULL;
    QN_TRY(take_value(r, &word));
    *index = qn_find_choice(word, choices);
    return *index >= 0 ? QN_OK : qn_fail_unknown(what, word, choices);
}

static qn_status turn_on(bool *setting) {
    *setting = true;
    return QN_OK;
}

/* ---- The flags ---- */

static qn_status read_in(qn_flag_reader *r) {
    if (r->options->deck) return qn_fail(QN_BAD_INPUT, "-in is given twice; name one deck");
    return take_value(r, &r->options->deck);
}

static qn_status read_var(qn_flag_reader *r) {
    qn_options *options = r->options;
    qn_setting *setting = &options->settings[options->setting_count++];
    QN_TRY(take_value(r, &setting->name));
    setting->values = (const char *const *)options->argv + r->next;
    /* The first value may be anything but another of our flags. */
    const char *first = r->next < options->argc ? options->argv[r->next] : NULL;
    for (const qn_common_flag *flag = qn_common_flags; first && flag->names; flag++)
        if (qn_find_choice(first, flag->names) >= 0) first = NULL;
    if (!first)
        return qn_fail(QN_BAD_INPUT, "%s %s has no value; write -var NAME VALUE", r->flag,
                       setting->name);
    do {
        r->next++;
        setting->count++;
    } while (value_follows(r));
    return QN_OK;
}

static qn_status read_log(qn_flag_reader *r) {
    return take_value(r, &r->options->log);
}
static qn_status read_screen(qn_flag_reader *r) {
    return take_value(r, &r->options->screen);
}
static qn_status read_output(qn_flag_reader *r) {
    return take_value(r, &r->options->output);
}
static qn_status read_no_fields(qn_flag_reader *r) {
    return turn_on(&r->options->no_fields);
}
static qn_status read_skip_run(qn_flag_reader *r) {
    return turn_on(&r->options->skip_run);
}
static qn_status read_profile(qn_flag_reader *r) {
    return turn_on(&r->options->profile);
}
static qn_status read_gpu_aware(qn_flag_reader *r) {
    return turn_on(&r->options->gpu_aware_mpi);
}
static qn_status read_help(qn_flag_reader *r) {
    return turn_on(&r->options->help);
}
static qn_status read_version(qn_flag_reader *r) {
    return turn_on(&r->options->version);
}

static qn_status read_echo(qn_flag_reader *r) {
    int echo = 0;
    QN_TRY(take_choice(r, "-echo setting", QN_ECHO_CHOICES, &echo));
    r->options->echo = (qn_outlets)echo;
    return QN_OK;
}

#define BACKENDS "auto|serial|openmp|cuda|check"

static qn_status read_backend(qn_flag_reader *r) {
    const char *name = NULL;
    QN_TRY(take_value(r, &name));
    if (qn_backend_from_name(name, &r->options->backend) == QN_OK) return QN_OK;
    return qn_fail_unknown("back end", name, BACKENDS);
}

static qn_status read_transport(qn_flag_reader *r) {
    int transport = 0;
    QN_TRY(take_choice(r, "transport", QN_TRANSPORT_NAMES, &transport));
    r->options->transport = (qn_transport)transport;
    return QN_OK;
}

static qn_status read_variant(qn_flag_reader *r) {
    const char *variants = qn_variants_of(r->program), *name = NULL;
    QN_TRY(take_value(r, &name));
    r->options->variant = qn_find_choice(name, variants);
    if (r->options->variant < 0) return qn_fail_unknown("variant", name, variants);
    snprintf(r->options->variant_name, sizeof r->options->variant_name, "%s", name);
    return QN_OK;
}

static qn_status read_repeat(qn_flag_reader *r) {
    return take_count(r, 1, REPEAT_LIMIT, &r->options->repeat);
}

static qn_status read_threads(qn_flag_reader *r) {
    return take_count(r, 1, THREAD_LIMIT, &r->options->threads);
}

static qn_status read_nothing(QN_UNUSED qn_flag_reader *r) {
    return QN_OK;
}

static qn_status read_ignored(qn_flag_reader *r) {
    const char *value = NULL;
    QN_TRY(take_value(r, &value));
    while (value_follows(r)) r->next++;
    return QN_OK;
}

static qn_status read_suffix(qn_flag_reader *r) {
    QN_TRY(take_value(r, &r->options->suffix));
    while (value_follows(r)) r->next++;
    return QN_OK;
}

static qn_status read_package(qn_flag_reader *r) {
    const char *name = NULL;
    QN_TRY(take_value(r, &name));
    const bool gives_threads = strcmp(name, "omp") == 0;
    if (gives_threads) QN_TRY(take_count(r, 0, THREAD_LIMIT, &r->options->threads));
    const bool is_kokkos = strcmp(name, "kokkos") == 0;
    r->options->idle_package |= !gives_threads && !(is_kokkos && value_follows(r));
    while (value_follows(r)) {
        const char *word = r->options->argv[r->next++];
        const bool known = is_kokkos && strcmp(word, "gpu/aware") == 0;
        int choice = 0;
        r->options->idle_package |= !known;
        if (!known) continue;
        QN_TRY(take_choice(r, "gpu/aware setting", "on|off|yes|no|true|false|1|0", &choice));
        r->options->package_aware = choice % 2 ? QN_AWARE_OFF : QN_AWARE_ON;
    }
    return QN_OK;
}

static qn_status read_kokkos(qn_flag_reader *r) {
    int choice = 0, unused = 0;
    QN_TRY(take_choice(r, "-kokkos setting", "on|off", &choice));
    while (value_follows(r)) {
        QN_TRY(take_choice(r, "-kokkos keyword", "t|threads|g|gpus|d|device|n|numa", &choice));
        int *const counts[] = {&r->options->threads, &r->options->gpus, &unused, &unused};
        QN_TRY(take_count(r, 0, THREAD_LIMIT, counts[choice / 2]));
        /* A second number after g names a GPU to pass over. */
        if (value_follows(r) && isdigit((unsigned char)r->options->argv[r->next][0])) r->next++;
    }
    return QN_OK;
}

const qn_common_flag qn_common_flags[] = {
    {"-in|-i", "DECK", "the deck (default: standard input)", read_in},
    {"-var|-v", "NAME VALUE...", "set one of the deck's index variables", read_var},
    {"-log|-l", "FILE|none", "keep a copy of the output", read_log},
    {"-screen|-sc", "FILE|none", "send the output elsewhere", read_screen},
    {"-echo|-e", QN_ECHO_CHOICES, "where commands are repeated (default: log)", read_echo},
    {"-skiprun|-sr", "", "set the runs up, but take no time steps", read_skip_run},
    {"--backend", BACKENDS, "where kernels run; auto takes a GPU if there is one", read_backend},
    {"--variant", "NAME", "which form of the kernels to use", read_variant},
    {"--threads", "N", "threads a rank (default: its share of the cores)", read_threads},
    {"--repeat", "N", "samples of each repeatable phase", read_repeat},
    {"--output", "FILE.h5", "write the run record and the results", read_output},
    {"--no-fields", "", "write the run record only", read_no_fields},
    {"--profile", "", "print the time of each kernel", read_profile},
    {"--transport", QN_TRANSPORT_NAMES, "how messages travel; auto chooses for each neighbour",
     read_transport},
    {"--gpu-aware-mpi", "", "refuse to stage GPU messages through host memory", read_gpu_aware},
    {"-kokkos|-k", "on [g N] [t N]", "N GPUs a node, N threads a rank", read_kokkos},
    {"-package|-pk", "NAME ...", "omp N sets the threads, and kokkos gpu/aware is obeyed",
     read_package},
    {"-suffix|-sf", "NAME", "accepted, with no effect", read_suffix},
    {"-cite|-c", "", NULL, read_ignored},
    {"-nocite|-nc|-nonbuf|-nb", "", NULL, read_nothing},
    {"--help|-help|-h", "", "print this", read_help},
    {"--version", "", "print the version and the build", read_version},
    {0},
};

/* ---- The whole line ---- */

static qn_status read_own_flag(qn_flag_reader *r, const qn_flag *flag) {
    qn_setting *setting = &r->options->settings[r->options->setting_count++];
    setting->flag = flag;
    r->options->deck_replaced |= flag->replaces_deck;
    return take_value(r, &setting->name);
}

static qn_status fail_unknown_flag(const qn_flag_reader *r, const char *word) {
    if (qn_find_choice(word, REFUSED_FLAGS) >= 0)
        return qn_fail(QN_BAD_INPUT, "the flag %s is not supported; see --help", word);
    if (word[0] != '-' && !qn_odd_character(word))
        return qn_fail(QN_BAD_INPUT, "unexpected word '%.80s'; a deck is given as -in FILE", word);
    qn_nearest nearest = {.word = r->flag};
    for (const qn_common_flag *flag = qn_common_flags; flag->names; flag++)
        qn_nearest_offer(&nearest, flag->names, strcspn(flag->names, "|"));
    for (const qn_flag *flag = r->program->flags; flag && flag->name; flag++)
        qn_nearest_offer(&nearest, flag->name, strlen(flag->name));
    return qn_fail_nearest("flag", &nearest, "see --help");
}

static qn_status read_flag(qn_flag_reader *r) {
    const char *word = r->options->argv[r->next++];
    const size_t length = strncmp(word, "--", 2) == 0 ? strcspn(word, "=") : strlen(word);
    snprintf(r->flag, sizeof r->flag, "%.*s", (int)QN_MIN(length, sizeof r->flag - 1), word);
    r->attached = word[length] ? word + length + 1 : NULL;
    for (const qn_flag *flag = r->program->flags; flag && flag->name; flag++)
        if (strcmp(r->flag, flag->name) == 0) return read_own_flag(r, flag);
    for (const qn_common_flag *flag = qn_common_flags; flag->names; flag++)
        if (qn_find_choice(r->flag, flag->names) >= 0) return flag->read(r);
    return fail_unknown_flag(r, word);
}

qn_status qn_options_parse(const qn_program *program, int argc, char **argv, qn_options *options) {
    *options = (qn_options){.argc = argc,
                            .argv = argv,
                            .echo = QN_TO_LOG,
                            .repeat = QN_MAX(program->default_repeat, 1),
                            .settings = calloc((size_t)argc + 1, sizeof(qn_setting))};
    if (!options->settings) return qn_fail_no_memory();
    const char *variants = qn_variants_of(program);
    snprintf(options->variant_name, sizeof options->variant_name, "%.*s",
             (int)strcspn(variants, "|"), variants);
    qn_flag_reader reader = {.program = program, .options = options, .next = 1};
    while (reader.next < argc && !options->help) {
        QN_TRY(read_flag(&reader));
        if (reader.attached) return qn_fail(QN_BAD_INPUT, "%s takes no value", reader.flag);
    }
    if (options->deck && options->deck_replaced)
        return qn_fail(QN_BAD_INPUT, "-in and another flag both name the input; give one");
    return QN_OK;
}

void qn_options_free(qn_options *options) {
    free(options->settings);
    options->settings = NULL;
}
