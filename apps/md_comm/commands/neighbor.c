/* The rules of the lists. */
#include "commands/commands.h"

qn_status md_neighbor_command(void *state, qn_args *args) {
    md_state *md = state;
    md->lists.rules.skin = qn_arg_real_in(args, "skin", 0, 1e30);
    if (qn_arg_choice(args, "list style", "bin|nsq|multi|multi/old") > 0)
        md_say_no_effect(md, MD_IDLE_BINS);
    return qn_args_end(args);
}

/* Zero is the default. */
static void read_bin_size(md_state *md, qn_args *args) {
    if (qn_arg_nonnegative(args, "bin size") > 0) md_say_no_effect(md, MD_IDLE_BINS);
}

qn_status md_neigh_modify_command(void *state, qn_args *args) {
    md_list_rules *rules = &((md_state *)state)->lists.rules;
    do {
        if (qn_arg_is(args, "every"))
            rules->every = qn_arg_int(args, "every", 1, INT32_MAX);
        else if (qn_arg_is(args, "delay"))
            rules->delay = qn_arg_int(args, "delay", 0, INT32_MAX);
        else if (qn_arg_is(args, "check"))
            rules->check = qn_arg_yes_no(args, "check");
        else if (qn_arg_is(args, "once"))
            rules->once = qn_arg_yes_no(args, "once");
        else if (qn_arg_is(args, "cluster")) /* it checks bonds, of which there are none */
            qn_arg_yes_no(args, "cluster");
        else if (qn_arg_is(args, "exclude"))
            qn_arg_choice(args, "exclude style", "none");
        else if (qn_arg_is(args, "one") || qn_arg_is(args, "page"))
            qn_arg_int(args, "buffer size", 1, INT32_MAX);
        else if (qn_arg_is(args, "binsize"))
            read_bin_size(state, args);
        else
            qn_arg_unknown(args, "keyword");
    } while (qn_args_left(args));
    return qn_args_end(args);
}
