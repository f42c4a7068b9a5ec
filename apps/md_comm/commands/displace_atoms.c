/* The displace_atoms command. */
#include "commands/commands.h"

qn_status md_displace_atoms_command(QN_UNUSED void *state, qn_args *args) {
    return qn_args_end(args); /* PLACEHOLDER */
}
