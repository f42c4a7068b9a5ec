/* pair_style hybrid/overlay: a sum of potentials, each for the pairs of types that the deck gave
 * it. pair_style hybrid is the same with one for each pair. All the parts read the same lists. */
#include "pair/force_field.h"

typedef struct {
    qn_f64_2d to;
    qn_const_f64_2d from;
    bool adds;
} md_add_part_args;
QN_DECLARE_KERNEL(md_add_part);

QN_KERNEL(md_add_part, k, i) {
    for (int axis = 0; axis < 3; axis++)
        qn_at(k->to, i, axis) = qn_at(k->from, i, axis) + (k->adds ? qn_at(k->to, i, axis) : 0);
}

#if QN_PASS_HOST
#include <stdio.h>
#include <stdlib.h>

#include "pair/forces.h"

enum { PART_LIMIT = 15, GIVEN = 1 << PART_LIMIT };

typedef struct {
    int count;
    md_pair *part[PART_LIMIT];
    md_pair_style style[PART_LIMIT];

    /* For types i <= j: a bit for each of their parts, and GIVEN once the deck has named them. */
    uint16_t *parts_of;
    qn_f64_2d sum; /* of the forces of all parts but the last */
} hybrid;

static qn_status add_part(md_pair *pair, hybrid *h, qn_args *args) {
    const char *word = qn_arg_peek(args, 0);
    qn_notice_suffix(pair->sys->app, word);
    const md_pair_style style = md_arg_pair_style(args);
    const md_model *model = md_model_of(style);
    QN_TRY(qn_args_status(args));
    if (model && model != &md_snap_model && model != &md_zero_model)
        return qn_fail(QN_BAD_INPUT, "%s cannot be a part of a hybrid pair style", word);
    if (h->count == PART_LIMIT)
        return qn_fail(QN_BAD_INPUT, "a hybrid pair style has at most %d parts", PART_LIMIT);
    QN_TRY(qn_calloc("pair_style", 1, sizeof(md_pair), &h->part[h->count]));
    md_pair *part = h->part[h->count];
    h->style[h->count++] = style;
    part->sys = pair->sys;
    part->lists = pair->lists;
    part->is_part = true;
    snprintf(part->potential.spelling, sizeof part->potential.spelling, "%s", word);
    return md_take_settings(part, style, args);
}

static qn_status settings(md_pair *pair, qn_args *args) {
    hybrid *h;
    QN_TRY(qn_calloc("pair_style", 1, sizeof *h, &h));
    pair->potential.state = h;
    QN_TRY(qn_view_create(pair->sys->exec, &h->sum, "parts' forces", QN_UNINITIALIZED, 0, 3));
    do QN_TRY(add_part(pair, h, args));
    while (qn_args_left(args));
    return QN_OK;
}

static void destroy(md_pair *pair) {
    hybrid *h = pair->potential.state;
    if (h == NULL) return;
    for (int n = 0; n < h->count; n++) {
        md_free_field(h->part[n]);
        md_potential_free(h->part[n]);
        free(h->part[n]);
    }
    qn_view_free(pair->sys->exec, &h->sum);
    free(h->parts_of);
    free(h);
}

/* ---- Which pairs of types a part has ---- */

static uint16_t *given_parts(const md_pair *pair, int64_t i, int64_t j) {
    const hybrid *h = pair->potential.state;
    return &h->parts_of[(i - 1) * pair->sys->types + j - 1];
}

/* A pair that the deck has not named is mixed only if both its types have the same one part. */
static unsigned parts_in_force(const md_pair *pair, int i, int j) {
    const hybrid *h = pair->potential.state;
    if (h->parts_of == NULL) return 0;
    const unsigned own = *given_parts(pair, i, i), given = *given_parts(pair, i, j);
    const bool mixes = own == *given_parts(pair, j, j) && __builtin_popcount(own & ~GIVEN) == 1;
    return given == 0 && mixes ? own : given;
}

static bool is_many_body(const md_pair *part) {
    return part->potential.style >= MD_STYLE_EAM && part->potential.model != &md_zero_model;
}

static bool has_element(const md_pair *part, int64_t type) {
    return !is_many_body(part) || part->potential.source[type].file != 0;
}

/* A style that is there several times is followed by its number among those. */
static qn_status choose_part(const hybrid *h, qn_args *args, int *chosen) {
    const char *word = qn_arg_peek(args, 0);
    const md_pair_style style = md_arg_pair_style(args);
    int alike[PART_LIMIT], count = 0;
    QN_TRY(qn_args_status(args));
    for (int n = 0; n < h->count; n++)
        if (h->style[n] == style) alike[count++] = n;
    if (count == 0) return qn_fail(QN_BAD_INPUT, "%s is not a part of the pair style", word);
    *chosen = alike[count > 1 ? qn_arg_int(args, "number of the part", 1, count) - 1 : 0];
    return qn_args_status(args);
}

static qn_status coeff(md_pair *pair, qn_span first, qn_span second, qn_args *args) {
    hybrid *h = pair->potential.state;
    const int64_t types = pair->sys->types;
    const bool none = qn_arg_is(args, "none"), adds = pair->potential.model == &md_overlay_model;
    int n = 0;
    if (h->parts_of == NULL)
        QN_TRY(qn_calloc("pair_coeff", types * types, sizeof *h->parts_of, &h->parts_of));
    if (!none) QN_TRY(choose_part(h, args, &n));
    if (!none) QN_TRY(md_take_coeffs(h->part[n], first, second, args));
    for (int64_t i = first.begin; i < first.end; i++) {
        for (int64_t j = QN_MAX(second.begin, i); j < second.end; j++) {
            uint16_t *parts = given_parts(pair, i, j);
            if (none)
                *parts = GIVEN;
            else if (!has_element(h->part[n], i) || !has_element(h->part[n], j))
                *parts = *parts == (GIVEN | 1 << n) ? 0 : *parts & ~(1 << n);
            else if (h->style[n] != MD_STYLE_EAM || i == j) /* a funcfl file is for one type */
                *parts = (adds ? *parts : 0) | GIVEN | 1 << n;
        }
    }
    return QN_OK;
}

/* A pairwise part is switched off for the pairs that it does not have, and mixes those that the
 * deck has not named. */
static qn_status confine_part(const md_pair *pair, md_pair *part, int n) {
    const char *name = part->potential.spelling;
    bool used = false;
    for (int i = 1; i <= pair->sys->types; i++) {
        for (int j = i; j <= pair->sys->types; j++) {
            const bool has = parts_in_force(pair, i, j) >> n & 1;
            used |= has;
            if (is_many_body(part) && has != (has_element(part, i) && has_element(part, j)))
                return qn_fail(QN_BAD_INPUT,
                               "%s needs all the pairs among its types, and lacks %d %d", name, i,
                               j);
            if (part->potential.style >= MD_STYLE_EAM || (has && *given_parts(pair, i, j)))
                continue;
            QN_TRY(md_set_coeffs(part, i, j, (md_coeffs){.cutoff = MD_SWITCHED_OFF}));
            if (has) part->potential.coeffs[(i - 1) * pair->sys->types + j - 1].cutoff = 0;
        }
    }
    return used ? QN_OK : qn_fail(QN_BAD_INPUT, "no pair_coeff uses the part %s", name);
}

/* ---- A run ---- */

static qn_status forces(md_pair *pair, md_tally *tally) {
    hybrid *h = pair->potential.state;
    const md_system *sys = pair->sys;
    QN_TRY(qn_view_reserve(sys->exec, &h->sum, sys->set.count));
    if (tally) md_tally_init(tally);
    for (int n = 0; n < h->count; n++) {
        md_tally own;
        QN_TRY(h->part[n]->engine->forces(h->part[n], tally ? &own : NULL));
        if (tally) md_tally_join(tally, &own);
        if (n + 1 < h->count)
            QN_TRY(qn_launch(sys->exec, md_add_part, sys->set.count, .to = h->sum,
                             .from = sys->atoms.f.ro, .adds = n > 0));
    }
    if (h->count > 1)
        QN_TRY(qn_launch(sys->exec, md_add_part, sys->set.count, .to = sys->atoms.f,
                         .from = h->sum.ro, .adds = true));
    md_lap(sys, MD_PAIR);
    return QN_OK;
}

static qn_status prepare_part(md_pair *pair, md_pair *part, md_list_request *request) {
    md_potential *whole = &pair->potential;
    md_list_request own;
    part->potential.mixing = whole->mixing;
    part->potential.shift = whole->shift;
    part->potential.tail = whole->tail;
    part->tallies = pair->tallies;
    part->engine = &md_atom_engine;
    QN_TRY(md_pair_prepare(part, &own));
    whole->tail_energy += part->potential.tail_energy;
    whole->tail_virial += part->potential.tail_virial;
    pair->flops_a_pair += part->flops_a_pair;
    pair->special |= part->special;
    pair->field.cutoff = fmax(pair->field.cutoff, part->field.cutoff);
    pair->field.well_depth += part->field.well_depth;
    pair->field.eam.density_limit =
        fmax(pair->field.eam.density_limit, part->field.eam.density_limit);
    request->reads_types |= own.reads_types;
    request->reads_values |= own.reads_values;
    return QN_OK;
}

static qn_status prepare(md_pair *pair, md_list_request *request) {
    static const md_engine engine = {.form = &md_atom_form, .forces = forces};
    const hybrid *h = pair->potential.state;
    for (int i = 1; i <= pair->sys->types; i++)
        for (int j = i; j <= pair->sys->types; j++)
            if (parts_in_force(pair, i, j) == 0) return md_fail_unset(i, j);
    pair->engine = &engine;
    pair->flops_a_pair = pair->potential.tail_energy = pair->potential.tail_virial = 0;
    pair->potential.warned_beyond_table = false;
    for (int n = 0; n < h->count; n++) {
        QN_TRY(confine_part(pair, h->part[n], n));
        QN_TRY(prepare_part(pair, h->part[n], request));
    }
    md_request_cutoff(pair, request);
    return QN_OK;
}

static qn_status direct_force(md_pair *pair, const md_atom *sample, md_direct *force) {
    const hybrid *h = pair->potential.state;
    md_direct_init(force);
    for (int n = 0; n < h->count; n++) {
        const md_model *model = h->part[n]->potential.model;
        md_direct own;
        QN_TRY((model ? model->direct_force : md_sum_force_directly)(h->part[n], sample, &own));
        md_direct_join(force, &own);
    }
    return QN_OK;
}

static qn_status tally_each_atom(md_pair *pair, qn_f64_2d values) {
    const hybrid *h = pair->potential.state;
    for (int n = 0; n < h->count; n++) {
        const md_model *model = h->part[n]->potential.model;
        QN_TRY((model ? model->tally_each_atom : md_tally_each_atoms_pairs)(h->part[n], values));
    }
    return QN_OK;
}

qn_status md_remove_jumps(md_pair *pair, bool remove) {
    const md_potential *potential = &pair->potential;
    const hybrid *h =
        potential->model && potential->model->coeff == coeff ? potential->state : NULL;
    for (int n = 0; n < (h ? h->count : 1); n++) {
        md_pair *part = h ? h->part[n] : pair;
        if (part->potential.style < MD_STYLE_EAM && !potential->shift)
            QN_TRY(md_load_constants(part, remove));
    }
    return QN_OK;
}

#define HOOKS                                                                                      \
    .settings = settings, .coeff = coeff, .destroy = destroy, .prepare = prepare,                  \
    .direct_force = direct_force, .tally_each_atom = tally_each_atom

const md_model md_overlay_model = {.short_name = "overlay", HOOKS};
const md_model md_hybrid_model = {.short_name = "hybrid", HOOKS};
#endif
