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

static void read_exclusion(md_state *md, qn_args *args) {
    enum { NONE, TYPE, GROUP };
    md_exclusion_rules *rules = &md->lists.rules.exclude;
    const int style = qn_arg_choice(args, "exclude style", "none|type|group");
    md->sys.forces_current = false;
    if (style == NONE) {
        *rules = (md_exclusion_rules){0};
    } else if (!md->script.box.exists) {
        qn_args_fail(args, "an exclusion needs a box; put create_box or read_data first");
    } else if (rules->count == MD_EXCLUSION_LIMIT) {
        qn_args_fail(args, "there can be at most %d exclusions; one of groups may serve for many",
                     MD_EXCLUSION_LIMIT);
    } else {
        for (int half = 0; half < 2; half++)
            rules->side[rules->count][half] =
                (int16_t)(style == GROUP ? qn_arg_group(&md->script, args)
                                         : md_arg_type(args, &md->sys.labels, md->sys.types));
        rules->of_groups |= (uint32_t)(style == GROUP) << rules->count++;
    }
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
        else if (qn_arg_is(args, "cluster")) /* bonds always take the nearest image */
            qn_arg_yes_no(args, "cluster");
        else if (qn_arg_is(args, "exclude"))
            read_exclusion(state, args);
        else if (qn_arg_is(args, "one") || qn_arg_is(args, "page"))
            qn_arg_int(args, "buffer size", 1, INT32_MAX);
        else if (qn_arg_is(args, "binsize"))
            read_bin_size(state, args);
        else
            qn_arg_unknown(args, "keyword");
    } while (qn_args_left(args));
    return qn_args_end(args);
}
