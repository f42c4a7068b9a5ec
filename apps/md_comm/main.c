/* md_comm: molecular dynamics from LAMMPS decks. The deck's commands (commands.c) build a system,
 * and `run` (run/run.c) moves it, checks the answer and reports the speed. */
#include "io/minimd.h"
#include "md.h"

int main(int argc, char **argv) {
    const qn_flag flags[] = {
        {"--minimd", "FILE", "run a miniMD input file in place of a deck", md_run_minimd, true},
        {0}};
    const qn_program program = {.name = "md_comm",
                                .summary =
                                    "Lennard-Jones and EAM molecular dynamics from LAMMPS decks",
                                .variants = "tuned|portable",
                                .language = {.dialect = QN_DIALECT_LAMMPS,
                                             .commands = md_commands,
                                             .refused = md_refused_commands,
                                             .keyword = md_thermo_keyword,
                                             .files = md_file_words,
                                             .styles = md_style_words},
                                .flags = flags,
                                .default_log = "log.lammps",
                                .first_line = "LAMMPS (22 Jul 2025) decks, run by Quern's md_comm",
                                .stops_on_signal = true,
                                .prints_wall_time = true,
                                .state_bytes = sizeof(md_state),
                                .start = md_start,
                                .destroy = md_destroy};
    return qn_app_main(&program, argc, argv);
}
