/* The pair_ commands. */
#include <stdio.h>
#include <string.h>

#include "commands/commands.h"

static qn_status require_style(const md_state *md, const char *command) {
    if (md->pair.potential.style != MD_STYLE_NONE) return QN_OK;
    return qn_fail(QN_BAD_INPUT, "%s needs a potential; put pair_style first", command);
}

/* Whether the deck names the style in force again. As in LAMMPS, another accelerator suffix makes
 * another style, and the one that `suffix` or -sf chose is understood. */
static bool is_in_force(const md_potential *potential, md_pair_style style, const char *word,
                        const char *spelling) {
    return style == potential->style &&
           (potential->spelling[0] == '\0' || strcmp(potential->spelling, word) == 0 ||
            strcmp(potential->spelling, spelling) == 0);
}

qn_status md_pair_style_command(void *state, qn_args *args) {
    md_state *md = state;
    md_potential *potential = &md->pair.potential;
    const char *word = qn_arg_peek(args, 0);
    qn_notice_suffix(md->sys.app, word);
    const md_pair_style style = md_arg_pair_style(args);
    QN_TRY(qn_args_status(args));

    char spelling[QN_NAME_LIMIT];
    const bool suffixed = md->suffix.on && qn_find_choice(word, MD_PAIR_STYLE_NAMES) >= 0;
    snprintf(spelling, sizeof spelling, "%s%s%s", word, suffixed ? "/" : "",
             suffixed ? md->suffix.name : "");
    if (potential->model || !is_in_force(potential, style, word, spelling))
        md_potential_free(&md->pair);
    if (potential->spelling[0] == '\0') memcpy(potential->spelling, spelling, sizeof spelling);
    md->sys.forces_current = false;
    QN_TRY(md_take_settings(&md->pair, style, args));
    return qn_args_end(args);
}

qn_status md_pair_coeff_command(void *state, qn_args *args) {
    md_state *md = state;
    QN_TRY(qn_require_box(&md->script, args));
    QN_TRY(require_style(md, "pair_coeff"));
    qn_span first = md_arg_types(&md->sys.labels, md->sys.types, args),
            second = md_arg_types(&md->sys.labels, md->sys.types, args);
    QN_TRY(qn_args_status(args));
    if (first.begin >= second.end) {
        const qn_span larger = first;
        first = second;
        second = larger;
    }
    md->sys.forces_current = false;
    return md_take_coeffs(&md->pair, first, second, args);
}

qn_status md_pair_modify_command(void *state, qn_args *args) {
    md_state *md = state;
    md_potential *potential = &md->pair.potential;
    QN_TRY(require_style(md, "pair_modify"));
    do {
        if (qn_arg_is(args, "mix"))
            potential->mixing =
                qn_arg_choice(args, "mixing rule", "geometric|arithmetic|sixthpower");
        else if (qn_arg_is(args, "shift"))
            potential->shift = qn_arg_yes_no(args, "shift");
        else if (qn_arg_is(args, "tail"))
            potential->tail = qn_arg_yes_no(args, "tail");
        else if (qn_arg_is(args, "compute"))
            qn_arg_only(args, "compute", true);
        else if (qn_arg_is(args, "table") || qn_arg_is(args, "table/disp")) /* for other styles */
            qn_arg_int(args, "table bits", 0, 32);
        else if (qn_arg_is(args, "tabinner") || qn_arg_is(args, "tabinner/disp"))
            qn_arg_real(args, "inner cutoff");
        else if (qn_arg_is(args, "neigh/trim"))
            qn_arg_yes_no(args, "neigh/trim");
        else if (!qn_arg_is(args, "nofdotr"))
            qn_arg_unknown(args, "keyword");
    } while (qn_args_left(args));
    md->sys.forces_current = false;
    return qn_args_end(args);
}
