/* SPARTA's files of parameters for variable soft spheres (Koura and Matsumoto, 1991). A pair of
 * species without a row of its own gets the mean of the two species' rows. */
#include "gas/gas.h"

static qn_status read_vss_row(qn_args *row, bool variable_relaxation, sp_vss_row *values) {
    values->diameter = qn_arg_real_in(row, "diameter", 1e-30, 1e3);
    values->omega = qn_arg_real_in(row, "omega", 0, 1.5);
    values->tref = qn_arg_real_in(row, "reference temperature", 1e-10, 1e10);
    values->alpha = qn_arg_real_in(row, "alpha", 1e-3, 1e3);
    if (variable_relaxation) {
        values->z_infinity = qn_arg_nonnegative(row, "Zrotinf, which 'relax variable' needs,");
        values->t_star = qn_arg_nonnegative(row, "T*");
        values->c1 = qn_arg_nonnegative(row, "C1");
        values->c2 = qn_arg_nonnegative(row, "C2");
    }
    return qn_args_status(row);
}

/* A second word that is meant as a number, however it is mistyped, starts a species' own row. */
static bool names_a_pair(const sp_gas_description *gas, const char *word) {
    if (sp_gas_find_species(gas, word) >= 0) return true;
    return (word[0] >= 'A' && word[0] <= 'Z') || (word[0] >= 'a' && word[0] <= 'z');
}

qn_status sp_gas_read_vss(const sp_gas_description *gas, qn_text *text, bool variable_relaxation,
                          sp_vss_row *rows) {
    const int count = gas->species_count;
    for (int pair = 0; pair < count * count; pair++) rows[pair] = (sp_vss_row){0};
    while (qn_text_more(text)) {
        qn_args *row = qn_text_row(text);
        const int first = sp_gas_find_species(gas, qn_arg_word(row, "species name"));
        const int second = names_a_pair(gas, qn_arg_peek(row, 0))
                               ? sp_gas_find_species(gas, qn_arg_word(row, "species name"))
                               : first;
        if (first < 0 || second < 0) continue;
        sp_vss_row *values = &rows[first * count + second];
        QN_TRY(read_vss_row(row, variable_relaxation && first == second, values));
        rows[second * count + first] = *values;
    }
    QN_TRY(qn_text_status(text));
    for (int first = 0; first < count; first++) {
        const sp_vss_row *a = &rows[first * count + first];
        if (a->diameter == 0) {
            return qn_fail(QN_BAD_INPUT, "%s has no row for species %s", qn_text_name(text),
                           gas->species_name[first]);
        }
        for (int second = 0; second < first; second++) {
            const sp_vss_row *b = &rows[second * count + second];
            if (rows[first * count + second].diameter > 0) continue;
            rows[first * count + second] = rows[second * count + first] =
                (sp_vss_row){.diameter = (a->diameter + b->diameter) / 2,
                             .omega = (a->omega + b->omega) / 2,
                             .tref = (a->tref + b->tref) / 2,
                             .alpha = (a->alpha + b->alpha) / 2};
        }
    }
    return QN_OK;
}
