/* The atom style, and the box that fixes it. */
#include "commands/commands.h"
#include "io/io.h"

qn_status md_atom_style_command(void *state, qn_args *args) {
    const md_atom_style style = qn_arg_style(args, "atom style", MD_ATOM_STYLE_NAMES);
    QN_TRY(qn_require_no_box(state, args));
    ((md_state *)state)->sys.style = style;
    return QN_OK;
}

qn_status md_create_box_command(void *state, qn_args *args) {
    md_state *md = state;
    QN_TRY(qn_require_no_box(&md->script, args));
    const int types = (int)qn_arg_int(args, "number of atom types", 1, MD_TYPE_LIMIT);
    const qn_region *region = qn_arg_named(args, "region", md->script.regions);
    QN_TRY(qn_args_end(args));
    if (region->outside)
        return qn_fail(QN_BAD_INPUT, "region %s has `side out`, so it has no bounds",
                       region->id.name);
    md_restart_clock(&md->script.clock);
    return md_set_box(&md->sys, types, region->lo, region->hi);
}
