/* The balance command. */
#include "commands/commands.h"

qn_status md_balance_command(QN_UNUSED void *state, qn_args *args) {
    return qn_args_end(args); /* PLACEHOLDER */
}
