/* md_comm: molecular dynamics from LAMMPS decks. The deck's commands (commands/) build a system
 * (system/), and `run` (run/run.c) moves it, checks the answer and reports the speed. */
#include "commands/commands.h"

int main(int argc, char **argv) {
    const qn_program program = md_program();
    return qn_app_main(&program, argc, argv);
}
