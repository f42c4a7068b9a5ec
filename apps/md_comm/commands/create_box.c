/* The atom style, and the box that fixes it. */
#include "commands/commands.h"
#include "io/io.h"

qn_status md_atom_style_command(void *state, qn_args *args) {
    const md_atom_style style = qn_arg_style(args, "atom style", MD_ATOM_STYLE_NAMES);
    QN_TRY(qn_require_no_box(state, args));
    ((md_state *)state)->sys.style = style;
    return QN_OK;
}

static int read_bond_types(const md_system *sys, qn_args *args) {
    int types = 0;
    while (qn_args_left(args)) {
        if (qn_arg_is(args, "bond/types"))
            types = (int)qn_arg_int(args, "number of bond types", 0, MD_TYPE_LIMIT);
        else if (!md_arg_reserve(args))
            qn_arg_unknown(args, "keyword");
    }
    if (types > 0 && sys->style != MD_BONDED)
        qn_args_fail(args, "bond/types needs `atom_style bond`");
    return types;
}

qn_status md_create_box_command(void *state, qn_args *args) {
    md_state *md = state;
    QN_TRY(qn_require_no_box(&md->script, args));
    const int types = (int)qn_arg_int(args, "number of atom types", 1, MD_TYPE_LIMIT);
    const qn_region *region = qn_arg_named(args, "region", md->script.regions);
    const int bond_types = read_bond_types(&md->sys, args);
    QN_TRY(qn_args_end(args));
    if (region->outside)
        return qn_fail(QN_BAD_INPUT, "region %s has `side out`, so it has no bounds",
                       region->id.name);
    md_restart_clock(&md->script.clock);
    QN_TRY(md_fix_atom_style(md));
    md->sys.bonds.types = bond_types;
    return md_set_box(&md->sys, types, region->lo, region->hi);
}
