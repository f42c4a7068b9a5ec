/* The lattice command. */
#include <string.h>

#include "commands/commands.h"
#include "system/matrix.h"

typedef enum { NONE, SC, BCC, FCC, HCP, DIAMOND, SQ, SQ2, HEX, CUSTOM } lattice_style;

static const struct {
    int sites;
    double basis[8][3];
} standard[CUSTOM + 1] = {
    [SC] = {1, {{0, 0, 0}}},
    [BCC] = {2, {{0, 0, 0}, {0.5, 0.5, 0.5}}},
    [FCC] = {4, {{0, 0, 0}, {0.5, 0.5, 0}, {0.5, 0, 0.5}, {0, 0.5, 0.5}}},
    [HCP] = {4, {{0, 0, 0}, {0.5, 0.5, 0}, {0.5, 5.0 / 6, 0.5}, {0, 1.0 / 3, 0.5}}},
    [DIAMOND] = {8,
                 {{0, 0, 0},
                  {0, 0.5, 0.5},
                  {0.5, 0, 0.5},
                  {0.5, 0.5, 0},
                  {0.25, 0.25, 0.25},
                  {0.25, 0.75, 0.75},
                  {0.75, 0.25, 0.75},
                  {0.75, 0.75, 0.25}}},
    [SQ] = {1, {{0, 0, 0}}},
    [SQ2] = {2, {{0, 0, 0}, {0.5, 0.5, 0}}},
    [HEX] = {2, {{0, 0, 0}, {0.5, 0.5, 0}}}};

static void read_fractions(qn_args *args, const char *what, double fraction[3]) {
    for (int axis = 0; axis < 3; axis++) {
        fraction[axis] = qn_arg_nonnegative(args, what);
        if (fraction[axis] >= 1) qn_args_fail(args, "each %s must be less than 1", what);
    }
}

static void read_edge(qn_args *args, md_lattice *lattice, int edge) {
    for (int axis = 0; axis < 3; axis++)
        lattice->cell[3 * axis + edge] = qn_arg_real(args, "cell edge");
}

static void read_basis(qn_args *args, md_lattice *lattice) {
    if (lattice->sites == MD_BASIS_LIMIT)
        qn_args_fail(args, "a cell can have at most %d basis atoms", MD_BASIS_LIMIT);
    else
        read_fractions(args, "basis coordinate", lattice->basis[lattice->sites++]);
}

static void read_keyword(qn_args *args, bool custom, md_lattice *lattice, double spacing[3]) {
    if (qn_arg_is(args, "origin")) {
        read_fractions(args, "origin coordinate", lattice->origin);
    } else if (qn_arg_is(args, "orient")) {
        const int row = qn_arg_choice(args, "axis", "x|y|z");
        for (int n = 0; n < 3; n++)
            lattice->rotation[3 * row + n] = (double)qn_arg_int(args, "direction", -10000, 10000);
    } else if (qn_arg_is(args, "spacing")) {
        for (int axis = 0; axis < 3; axis++) spacing[axis] = qn_arg_positive(args, "spacing");
    } else if (custom && qn_arg_is(args, "a1")) {
        read_edge(args, lattice, 0);
    } else if (custom && qn_arg_is(args, "a2")) {
        read_edge(args, lattice, 1);
    } else if (custom && qn_arg_is(args, "a3")) {
        read_edge(args, lattice, 2);
    } else if (custom && qn_arg_is(args, "basis")) {
        read_basis(args, lattice);
    } else {
        qn_arg_unknown(args, "keyword");
    }
}

/* Whether the sites of the cells at z = 0 lie in that plane, and no others do. */
static bool is_flat(const md_lattice *lattice) {
    bool flat = lattice->origin[2] == 0;
    for (int n = 0; n < 2; n++)
        flat &= lattice->cell[6 + n] == 0 && lattice->cell[3 * n + 2] == 0 &&
                lattice->rotation[6 + n] == 0;
    for (int site = 0; site < lattice->sites; site++) flat &= lattice->basis[site][2] == 0;
    return flat;
}

static qn_status complete(const md_system *sys, md_lattice *lattice, const double spacing[3]) {
    double *x = lattice->rotation, *y = x + 3, *z = x + 6;
    const double volume = fabs(md_determinant(lattice->cell));
    if (lattice->sites == 0) return qn_fail(QN_BAD_INPUT, "a custom lattice needs a basis");
    if (!isnormal(volume)) return qn_fail(QN_BAD_INPUT, "the cell's edges enclose no volume");
    if (md_dot(x, y) != 0 || md_dot(y, z) != 0 || md_dot(x, z) != 0 || md_determinant(x) <= 0)
        return qn_fail(QN_BAD_INPUT, "the orient directions must be orthogonal and right-handed");
    for (double *row = x; row <= z; row += 3) {
        const double length = sqrt(md_dot(row, row));
        for (int n = 0; n < 3; n++) row[n] /= length;
    }
    if (sys->box.dimension == 2 && !is_flat(lattice))
        return qn_fail(QN_BAD_INPUT, "in two dimensions a lattice must lie in the plane z = 0");
    if (sys->units.style == MD_UNITS_LJ)
        lattice->scale = pow(lattice->sites / volume / lattice->scale, 1.0 / sys->box.dimension);

    double lo[3] = {0, 0, 0}, hi[3] = {1, 1, 1};
    md_map_block(lattice, md_lattice_to_box, lo, hi);
    for (int axis = 0; axis < 3; axis++) {
        lattice->spacing[axis] =
            spacing[axis] > 0 ? spacing[axis] * lattice->scale : hi[axis] - lo[axis];
        if (!isnormal(lattice->spacing[axis]))
            return qn_fail(QN_BAD_INPUT, "the lattice spacing is out of range");
    }
    return QN_OK;
}

qn_status md_lattice_command(void *state, qn_args *args) {
    md_state *md = state;
    const lattice_style style = qn_arg_choice(args, "lattice style", MD_LATTICE_NAMES);
    const int dimension = style >= SQ ? 2 : 3;
    if (style != NONE && style != CUSTOM && dimension != md->sys.box.dimension)
        qn_args_fail(args, "this lattice style needs `dimension %d`", dimension);
    md_lattice lattice = {.sites = standard[style].sites,
                          .cell = {1, 0, 0, 0, 1, 0, 0, 0, 1},
                          .rotation = {1, 0, 0, 0, 1, 0, 0, 0, 1},
                          .scale = qn_arg_positive(args, "lattice scale")};
    memcpy(lattice.basis, standard[style].basis, sizeof standard[style].basis);
    if (style == HCP || style == HEX) lattice.cell[4] = sqrt(3.0);
    if (style == HCP) lattice.cell[8] = sqrt(8.0 / 3);
    double spacing[3] = {0, 0, 0};
    while (style != NONE && qn_args_left(args))
        read_keyword(args, style == CUSTOM, &lattice, spacing);
    QN_TRY(qn_args_end(args));

    if (style == NONE)
        lattice.spacing[0] = lattice.spacing[1] = lattice.spacing[2] = lattice.scale;
    else
        QN_TRY(complete(&md->sys, &lattice, spacing));
    md->lattice = lattice;
    memcpy(md->script.lattice_spacing, lattice.spacing, sizeof lattice.spacing);
    qn_print(md->sys.app, "Lattice spacing in x,y,z = %.8g %.8g %.8g\n", lattice.spacing[0],
             lattice.spacing[1], lattice.spacing[2]);
    return QN_OK;
}
