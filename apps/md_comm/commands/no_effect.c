/* Commands that hold only settings with no effect here. */
#include <stdio.h>
#include <string.h>

#include "commands/commands.h"

void md_say_no_effect(md_state *md, md_idle_setting setting) {
    static const char *const notes[][2] = {
        [MD_IDLE_NEWTON] = {"newton", "--backend and --variant choose half or full lists"},
        [MD_IDLE_PLACEMENT] = {"processors grid or map", "ranks take the subdomains in order"},
        [MD_IDLE_PACKAGE] = {"package", "--backend and --threads choose the hardware"},
        [MD_IDLE_SUFFIX] = {"a suffix", "--backend chooses the hardware"},
        [MD_IDLE_SORT] = {"atom_modify sort", "atoms are sorted at every list build"},
        [MD_IDLE_BINS] = {"the neighbor style or binsize", "lists come from bins of one size"}};
    qn_mention_no_effect(md->sys.app, notes[setting][0], notes[setting][1]);
}

void md_set_suffix(md_state *md, const char *name) {
    md->suffix.on = true;
    snprintf(md->suffix.name, sizeof md->suffix.name, "%s", name);
}

qn_status md_atom_modify_command(void *state, qn_args *args) {
    do {
        if (qn_arg_is(args, "id")) {
            qn_arg_only(args, "id", true);
        } else if (qn_arg_is(args, "map")) {
            qn_arg_choice(args, "map style", "yes|array|hash");
        } else if (qn_arg_is(args, "first")) {
            qn_arg_group(state, args);
        } else if (qn_arg_is(args, "sort")) {
            qn_arg_int(args, "sort interval", 0, INT32_MAX);
            qn_arg_nonnegative(args, "bin size");
            md_say_no_effect(state, MD_IDLE_SORT);
        } else {
            qn_arg_unknown(args, "keyword");
        }
    } while (qn_args_left(args));
    return qn_args_end(args);
}

qn_status md_newton_command(void *state, qn_args *args) {
    qn_arg_yes_no(args, "setting for pairs");
    if (qn_args_left(args)) qn_arg_yes_no(args, "setting for bonds");
    QN_TRY(qn_args_end(args));
    md_say_no_effect(state, MD_IDLE_NEWTON);
    return QN_OK;
}

qn_status md_package_command(void *state, qn_args *args) {
    qn_arg_choice(args, "package", "gpu|intel|kokkos|omp");
    qn_args_skip(args, qn_args_left(args));
    QN_TRY(qn_args_end(args));
    md_say_no_effect(state, MD_IDLE_PACKAGE);
    return QN_OK;
}

qn_status md_suffix_command(void *state, qn_args *args) {
    md_state *md = state;
    if (qn_find_choice(qn_arg_peek(args, 0), "on|yes|true|off|no|false") >= 0) {
        md->suffix.on = qn_arg_yes_no(args, "setting") && md->suffix.name[0] != '\0';
        return qn_args_end(args);
    }
    const char *suffixes = "gpu|intel|kk|omp|opt";
    const bool hybrid = qn_arg_is(args, "hybrid");
    md_set_suffix(md, qn_arg_peek(args, 0));
    for (int n = 0; n < 1 + hybrid; n++) qn_arg_choice(args, "suffix", suffixes);
    QN_TRY(qn_args_end(args));
    md_say_no_effect(md, MD_IDLE_SUFFIX);
    return QN_OK;
}
