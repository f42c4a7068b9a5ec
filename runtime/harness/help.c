/* --help and --version, from the tables that the parsers use. */
#include "deck/interpreter.h"
#include "options.h"

#include <quern/comm.h>

#include <string.h>

enum { HELP_COLUMN = 38 };

/* Finishes a line of which `used` characters have been printed. */
static void print_explanation(FILE *to, int used, const char *help) {
    if (used >= HELP_COLUMN - 1) {
        fputc('\n', to);
        used = 0;
    }
    fprintf(to, "%*s%s\n", HELP_COLUMN - used, "", help ? help : "");
}

static int print_list(FILE *to, const char *choices) {
    int used = 0;
    for (const char *c = choices; *c; c++)
        used += *c == '|' ? fprintf(to, ", ") : fprintf(to, "%c", *c);
    return used;
}

static void print_commands(FILE *to, const char *title, const qn_command *commands) {
    fprintf(to, "\n%s:\n", title);
    for (; commands && commands->name; commands++) {
        const int used =
            fprintf(to, "  %s %s", commands->name, commands->usage ? commands->usage : "");
        print_explanation(to, used, commands->help);
    }
}

void qn_print_usage(const qn_program *program, FILE *to) {
    fprintf(to, "%s: %s\n\nUsage: [mpirun -n RANKS] %s -in DECK [-var NAME VALUE]... [FLAG]...\n",
            program->name, program->summary, program->name);
}

void qn_print_help(const qn_program *program, FILE *to) {
    qn_print_usage(program, to);
    fprintf(to, "\nFlags:\n");
    for (const qn_flag *flag = program->flags; flag && flag->name; flag++)
        print_explanation(to, fprintf(to, "  %s %s", flag->name, flag->value), flag->help);
    for (const qn_common_flag *flag = qn_common_flags; flag->names; flag++) {
        if (!flag->help) continue;
        int used = fprintf(to, "  ");
        used += print_list(to, flag->names);
        used += fprintf(to, " %s", flag->value);
        print_explanation(to, used, flag->help);
    }
    fprintf(to, "\nVariants (the first is the default): ");
    print_list(to, qn_variants_of(program));
    fputc('\n', to);
    print_commands(to, "Deck commands", program->language.commands);
    print_commands(to, "Deck commands of every program", qn_builtin_commands);
    fprintf(to, "\nExit status: 0 verified, 1 bad input, 2 a check failed, 3 the system failed,\n"
                "4 stopped by a signal.\n");
}

void qn_print_version(const qn_program *program, FILE *to) {
    if (program->version)
        fprintf(to, "%s %s, on Quern " QN_VERSION "\n", program->name, program->version);
    else
        fprintf(to, "%s (Quern) " QN_VERSION "\n", program->name);
    fprintf(to, "Build: " QN_BUILD_TYPE ", " QN_BUILD_COMPILER ", for " QN_BUILD_ARCH "\n");
    fprintf(to, "CUDA: %s\n",
            QN_HAVE_CUDA ? QN_BUILD_CUDA_COMPILER ", for " QN_BUILD_CUDA_ARCH : "none");
    fprintf(to, "MPI: %s\n", qn_comm_library());
}
