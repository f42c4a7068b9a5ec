/* The delete_atoms command. */
#include "commands/commands.h"

qn_status md_delete_atoms_command(QN_UNUSED void *state, qn_args *args) {
    return qn_args_end(args); /* PLACEHOLDER */
}
