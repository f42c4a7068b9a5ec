/* The words of pair_style and pair_coeff, for a whole potential or for a part of a hybrid one. */
#include "pair/pair.h"

md_pair_style md_arg_pair_style(qn_args *args) {
    return MD_STYLE_NONE + 1 + qn_arg_style(args, "pair style", MD_PAIR_STYLE_NAMES);
}

const md_model *md_model_of(md_pair_style style) {
    static const md_model *const models[] = {MD_MODELS(QN_STYLE_ADDRESS)};
    return style >= MD_STYLE_MODEL ? models[style - MD_STYLE_MODEL] : NULL;
}

static qn_status take_cutoffs(md_pair *pair, const md_pairwise_style *style, qn_args *args) {
    md_potential *potential = &pair->potential;
    const double inner = style->of_nuclei ? qn_arg_real_in(args, "inner cutoff", 1e-30, 1e30) : 0;
    const double cutoff = md_arg_cutoff(args);
    if (inner > cutoff) qn_args_fail(args, "the inner cutoff cannot exceed the outer one");
    QN_TRY(qn_args_status(args));

    /* Naming the same style again keeps its coefficients, but resets their cutoffs. */
    potential->inner = inner;
    potential->cutoff = cutoff;
    for (int n = 0; potential->coeffs != NULL && n < pair->sys->types * pair->sys->types; n++)
        if (potential->coeffs[n].cutoff != 0) potential->coeffs[n].cutoff = md_given_cutoff(cutoff);
    return QN_OK;
}

qn_status md_take_settings(md_pair *pair, md_pair_style style, qn_args *args) {
    md_potential *potential = &pair->potential;
    potential->model = md_model_of(style);
    potential->style = QN_MIN(style, MD_STYLE_MODEL);
    if (potential->model) return potential->model->settings(pair, args);
    return style < MD_STYLE_EAM ? take_cutoffs(pair, md_pairwise_style_of(style), args) : QN_OK;
}

static qn_status set_pairwise(md_pair *pair, qn_span first, qn_span second, qn_args *args) {
    const md_coeffs coeffs = md_arg_coeffs(md_pairwise_style_of(pair->potential.style), args);
    QN_TRY(qn_args_end(args));
    for (int64_t i = first.begin; i < first.end; i++)
        for (int64_t j = QN_MAX(second.begin, i); j < second.end; j++)
            QN_TRY(md_set_coeffs(pair, (int)i, (int)j, coeffs));
    return QN_OK;
}

static qn_status set_funcfl(md_pair *pair, qn_span first, qn_span second, qn_args *args) {
    const char *name = qn_arg_word(args, "potential file");
    QN_TRY(qn_args_end(args));
    const qn_span both = {QN_MAX(first.begin, second.begin), QN_MIN(first.end, second.end)};
    if (both.begin >= both.end)
        return qn_fail(QN_BAD_INPUT,
                       "pair_style eam takes a file for each type: pair_coeff I I FILE");
    QN_TRY(md_load_eam_file(pair, name));
    for (int64_t type = both.begin; type < both.end; type++) md_set_element(pair, (int)type, 0);
    return QN_OK;
}

qn_status md_require_elements(const md_pair *pair, qn_span first, qn_span second,
                              const qn_args *args, const char *files) {
    const int types = pair->sys->types;
    QN_TRY(qn_args_status(args));
    if (first.end - first.begin == types && second.end - second.begin == types &&
        qn_args_left(args) == types)
        return QN_OK;
    return qn_fail(QN_BAD_INPUT, "pair_style %s takes `* * %s` and %d element name%s",
                   pair->potential.spelling, files, types,
                   types == 1 ? "" : "s, one for each atom type");
}

int md_arg_element(const md_pair *pair, qn_args *args, const char *const *names, int count) {
    if (pair->is_part && qn_arg_is(args, "NULL")) return -1;
    return qn_arg_choice_of(args, "element", names, count);
}

static qn_status set_setfl(md_pair *pair, qn_span first, qn_span second, qn_args *args) {
    const char *name = qn_arg_word(args, "potential file");
    QN_TRY(md_require_elements(pair, first, second, args, "FILE"));
    QN_TRY(md_load_eam_file(pair, name));

    const md_eam_file *file = &pair->potential.files[pair->potential.file_count - 1];
    const char *names[MD_ELEMENT_LIMIT];
    for (int n = 0; n < file->elements; n++) names[n] = file->element[n].name;
    for (int type = 1; type <= pair->sys->types; type++)
        md_set_element(pair, type, md_arg_element(pair, args, names, file->elements));
    return QN_OK;
}

qn_status md_take_coeffs(md_pair *pair, qn_span first, qn_span second, qn_args *args) {
    const md_potential *potential = &pair->potential;
    QN_TRY((potential->model                   ? potential->model->coeff
            : potential->style < MD_STYLE_EAM  ? set_pairwise
            : potential->style == MD_STYLE_EAM ? set_funcfl
                                               : set_setfl)(pair, first, second, args));
    return qn_args_end(args);
}
