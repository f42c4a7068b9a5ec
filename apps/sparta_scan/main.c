/* sparta_scan: a rarefied gas by direct simulation Monte Carlo.
 *
 * The harness reads a deck and calls the commands of program.c. They describe a gas (gas/), and put
 * a grid and particles in a box (step/). `run` (run.c) then takes steps: particles come in, fly,
 * change ranks, are sorted by cell and collide, all in kernels (kernels/). After each step come the
 * fixes (fixes/), and what has been measured (measure/) is printed or saved (output/). A run ends
 * by checking what it had to conserve. */
#include "program.h"

int main(int argc, char **argv) {
    const qn_program program = sparta_scan_program();
    return qn_app_main(&program, argc, argv);
}
