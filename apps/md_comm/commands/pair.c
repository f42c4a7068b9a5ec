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
    const md_pair_style style =
        MD_STYLE_NONE + 1 + qn_arg_style(args, "pair style", MD_PAIR_STYLE_NAMES);
    if (style >= MD_STYLE_MODEL) {
        static const md_model *const models[] = {MD_MODELS(QN_STYLE_ADDRESS)};
        md_potential_free(&md->pair);
        potential->style = MD_STYLE_MODEL;
        potential->model = models[style - MD_STYLE_MODEL];
        md->sys.forces_current = false;
        QN_TRY(potential->model->settings(&md->pair, args));
        return qn_args_end(args);
    }
    const double cutoff = style < MD_STYLE_EAM ? md_arg_cutoff(args) : 0;
    QN_TRY(qn_args_end(args));

    char spelling[QN_NAME_LIMIT];
    const bool suffixed = md->suffix.on && qn_find_choice(word, MD_PAIR_STYLE_NAMES) >= 0;
    snprintf(spelling, sizeof spelling, "%s%s%s", word, suffixed ? "/" : "",
             suffixed ? md->suffix.name : "");
    if (!is_in_force(potential, style, word, spelling)) md_potential_free(&md->pair);
    if (potential->spelling[0] == '\0') memcpy(potential->spelling, spelling, sizeof spelling);

    /* Naming the same style again keeps its coefficients, but resets their cutoffs. */
    potential->style = style;
    potential->cutoff = cutoff;
    for (int n = 0; potential->coeffs != NULL && n < md->sys.types * md->sys.types; n++)
        if (potential->coeffs[n].cutoff != 0) potential->coeffs[n].cutoff = md_given_cutoff(cutoff);
    md->sys.forces_current = false;
    return QN_OK;
}

static qn_status set_pairwise(md_state *md, qn_args *args, qn_span first, qn_span second) {
    const md_coeffs coeffs = md_arg_coeffs(md_pairwise_style_of(md->pair.potential.style), args);
    QN_TRY(qn_args_end(args));
    for (int64_t i = first.begin; i < first.end; i++)
        for (int64_t j = QN_MAX(second.begin, i); j < second.end; j++)
            QN_TRY(md_set_coeffs(&md->pair, (int)i, (int)j, coeffs));
    return QN_OK;
}

static qn_status set_funcfl(md_state *md, qn_args *args, qn_span first, qn_span second) {
    const char *name = qn_arg_word(args, "potential file");
    QN_TRY(qn_args_end(args));
    const qn_span both = {QN_MAX(first.begin, second.begin), QN_MIN(first.end, second.end)};
    if (both.begin >= both.end)
        return qn_fail(QN_BAD_INPUT,
                       "pair_style eam takes a file for each type: pair_coeff I I FILE");
    QN_TRY(md_load_eam_file(&md->pair, name));
    for (int64_t type = both.begin; type < both.end; type++)
        md_set_element(&md->pair, (int)type, 0);
    return QN_OK;
}

static qn_status set_setfl(md_state *md, qn_args *args, qn_span first, qn_span second) {
    const char *name = qn_arg_word(args, "potential file");
    QN_TRY(qn_args_status(args));
    if (first.end - first.begin < md->sys.types || second.end - second.begin < md->sys.types ||
        qn_args_left(args) != md->sys.types)
        return qn_fail(QN_BAD_INPUT, "pair_style %s takes `* * FILE` and %d element name%s",
                       md->pair.potential.spelling, md->sys.types,
                       md->sys.types == 1 ? "" : "s, one for each atom type");
    QN_TRY(md_load_eam_file(&md->pair, name));

    const md_eam_file *file = &md->pair.potential.files[md->pair.potential.file_count - 1];
    const char *names[MD_ELEMENT_LIMIT];
    for (int n = 0; n < file->elements; n++) names[n] = file->element[n].name;
    for (int type = 1; type <= md->sys.types; type++)
        md_set_element(&md->pair, type, qn_arg_choice_of(args, "element", names, file->elements));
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
    if (md->pair.potential.model) {
        QN_TRY(md->pair.potential.model->coeff(&md->pair, first, second, args));
        return qn_args_end(args);
    }
    if (md->pair.potential.style < MD_STYLE_EAM) return set_pairwise(md, args, first, second);
    return (md->pair.potential.style == MD_STYLE_EAM ? set_funcfl : set_setfl)(md, args, first,
                                                                               second);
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
            md_arg_only_yes(args, "compute");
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
