/* The commands that describe bonds. */
#include "commands/commands.h"

qn_status md_bond_style_command(QN_UNUSED void *state, qn_args *args) {
    return qn_args_end(args); /* PLACEHOLDER */
}

qn_status md_bond_coeff_command(QN_UNUSED void *state, qn_args *args) {
    return qn_args_end(args); /* PLACEHOLDER */
}

qn_status md_special_bonds_command(QN_UNUSED void *state, qn_args *args) {
    return qn_args_end(args); /* PLACEHOLDER */
}
