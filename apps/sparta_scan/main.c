/* sparta_scan: a rarefied gas by direct simulation Monte Carlo, from SPARTA's decks.
 *
 * The deck's commands (commands/) describe a gas, a box with walls, a grid and particles. `run`
 * (run/run.c) then takes steps: particles come in, move, and collide. After each step come the
 * fixes, and what the computes have measured is printed or saved (output/). A run ends by checking
 * what it had to conserve. */
#include "commands/commands.h"

int main(int argc, char **argv) {
    const qn_program program = sp_program();
    return qn_app_main(&program, argc, argv);
}
