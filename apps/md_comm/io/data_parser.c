#include "io/data_parser.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The ranks share the rows of the sections up to BONDS, and all read those about types. */
enum {
    ATOMS,
    VELOCITIES,
    BONDS,
    LABELS,
    MASSES,
    PAIR,
    PAIR_IJ,
    BOND_LABELS,
    BOND_COEFFS,
    SECTIONS
};
static const char *const section_names[] = {
    "Atoms",         "Velocities",       "Bonds",      "Atom Type Labels", "Masses", "Pair Coeffs",
    "PairIJ Coeffs", "Bond Type Labels", "Bond Coeffs"};

/* The rest of a row's words, with one blank between them. */
static void read_phrase(qn_args *row, char phrase[QN_NAME_LIMIT]) {
    phrase[0] = '\0';
    while (qn_args_left(row)) {
        const size_t used = strlen(phrase);
        snprintf(phrase + used, QN_NAME_LIMIT - used, "%s%s", used > 0 ? " " : "",
                 qn_arg_word(row, "word"));
    }
}

/* A row that starts with a type label still ends with a number. */
static bool names_section(const qn_args *row) {
    return isalpha((unsigned char)*qn_arg_peek(row, 0)) &&
           isalpha((unsigned char)*qn_arg_peek(row, qn_args_left(row) - 1));
}

/* ---- The header ---- */

static const char other_styles_counts[] =
    "bonds|angles|dihedrals|impropers|bond types|angle types|dihedral types|improper types|"
    "ellipsoids|lines|triangles|bodies";

/* These only reserve room for bonds that a deck might make. */
static const char reserves[] = "extra bond per atom|extra angle per atom|extra dihedral per atom|"
                               "extra improper per atom|extra special per atom";

static qn_status read_header_row(md_data *data, qn_args *row) {
    if (md_take_box_row(&data->box, row)) return qn_args_end(row);

    const int64_t count = qn_arg_int(row, "count in the header", 0, MD_COUNT_LIMIT);
    char phrase[QN_NAME_LIMIT];
    read_phrase(row, phrase);
    QN_TRY(qn_args_status(row));
    if (strcmp(phrase, "atoms") == 0) {
        data->total = count;
    } else if (strcmp(phrase, "atom types") == 0) {
        if (count > MD_TYPE_LIMIT)
            return qn_args_fail(row, "there can be at most %d atom types", MD_TYPE_LIMIT);
        data->types = (int)count;
    } else if (data->atom_style == MD_BONDED && strcmp(phrase, "bonds") == 0) {
        data->total_bonds = count;
    } else if (data->atom_style == MD_BONDED && strcmp(phrase, "bond types") == 0) {
        if (count > MD_TYPE_LIMIT)
            return qn_args_fail(row, "there can be at most %d bond types", MD_TYPE_LIMIT);
        data->bond_types = (int)count;
    } else if (qn_find_choice(phrase, other_styles_counts) >= 0) {
        if (count > 0)
            return qn_args_fail(
                row, "%s are not supported: the atom style is %s%s", phrase,
                md_atom_style_name(data->atom_style),
                strncmp(phrase, "bond", 4) == 0 ? "; put `atom_style bond` before read_data" : "");
    } else if (qn_find_choice(phrase, reserves) < 0) {
        return qn_args_fail(row, "'%s' is not a supported header line", phrase);
    }
    return QN_OK;
}

static qn_status read_header(md_data *data, qn_text *text) {
    const char *title = qn_text_line(text);
    if (title == NULL) return qn_text_fail(text, "the data file is empty");
    const char *units = strstr(title, "units = ");
    if (units == NULL || sscanf(units, "units = %63[a-z]", data->units) != 1) data->units[0] = '\0';
    data->box = md_default_data_box();
    while (qn_text_more(text)) {
        qn_args *row = qn_text_row(text);
        if (names_section(row)) {
            qn_text_unread(text);
            break;
        }
        QN_TRY(read_header_row(data, row));
    }
    if (data->types == 0) return qn_text_fail(text, "the header has no `N atom types` line");
    if (data->total_bonds > 0 && data->bond_types == 0)
        return qn_text_fail(text, "the header has bonds, but no `N bond types` line");
    if (2 * data->total_bonds > MD_BOND_LIMIT * data->total)
        return qn_text_fail(text, "the header has too many bonds; an atom can have at most %d",
                            MD_BOND_LIMIT);
    QN_TRY(md_complete_data_box(&data->box, text));
    return data->admit != NULL ? data->admit(data->sys, (double)data->total) : QN_OK;
}

/* ---- Sections ---- */

static const struct {
    const char *layout;
    int words;
    int64_t bytes;
} atom_rows[] = {[MD_ATOMIC] = {"id type x y z", 5, sizeof(md_atom)},
                 [MD_BONDED] = {"id molecule type x y z", 6, sizeof(md_bonded_atom)},
                 [MD_SPHERES] = {"id type diameter density x y z", 7, sizeof(md_sphere)}};

static void read_size(qn_args *row, md_sphere *sphere) {
    sphere->radius = qn_arg_nonnegative(row, "diameter") / 2;
    sphere->mass = qn_arg_positive(row, "density") * md_sphere_volume(sphere->radius);
    if (!isnormal(sphere->mass))
        qn_args_fail(row, "this diameter and density give a mass of %g", sphere->mass);
}

static qn_status read_atom(md_data *data, qn_args *row) {
    const md_atom_style style = data->atom_style;
    const int words = qn_args_left(row);
    const bool images = words == atom_rows[style].words + 3;
    if (words != atom_rows[style].words && !images)
        return qn_args_fail(row,
                            "in atom style %s an atom's row is `%s`, with or without three image "
                            "flags, but this one has %d words",
                            md_atom_style_name(style), atom_rows[style].layout, words);
    union {
        md_sphere sphere; /* the largest, so all is zero */
        md_bonded_atom bonded;
        md_atom atom;
    } record = {0};
    md_atom *atom = &record.atom;
    atom->id = qn_arg_int(row, "atom ID", 1, MD_COUNT_LIMIT);
    if (style == MD_BONDED)
        record.bonded.molecule = qn_arg_int(row, "molecule ID", 0, MD_COUNT_LIMIT);
    atom->type = md_arg_type(row, &data->labels, data->types);
    if (style == MD_SPHERES) read_size(row, &record.sphere);
    for (int axis = 0; axis < 3; axis++) atom->x[axis] = qn_arg_real(row, "coordinate");
    for (int axis = 0; images && axis < 3; axis++)
        atom->image[axis] = (int32_t)qn_arg_int(row, "image flag", -1000000000, 1000000000);
    QN_TRY(qn_args_end(row));
    return md_push(&data->atoms, &record);
}

static qn_status read_velocity(md_data *data, qn_args *row) {
    md_data_velocity atom = {.id = qn_arg_int(row, "atom ID", 1, MD_COUNT_LIMIT)};
    for (int axis = 0; axis < 3; axis++) atom.v[axis] = qn_arg_real(row, "velocity");
    for (int axis = 0; data->atom_style == MD_SPHERES && axis < 3; axis++)
        atom.omega[axis] = qn_arg_real(row, "angular velocity");
    QN_TRY(qn_args_end(row));
    return md_push(&data->velocities, &atom);
}

static qn_status read_bond(md_data *data, qn_args *row) {
    qn_arg_int(row, "bond ID", INT64_MIN, INT64_MAX); /* nothing refers to it */
    const int type = md_arg_type(row, &data->bond_labels, data->bond_types);
    const int64_t first = qn_arg_int(row, "atom ID", 1, MD_COUNT_LIMIT);
    const int64_t second = qn_arg_int(row, "atom ID", 1, MD_COUNT_LIMIT);
    QN_TRY(qn_args_end(row));
    if (first == second) return qn_args_fail(row, "atom %" PRId64 " is bonded to itself", first);
    return md_push_bond(&data->bonds, first, second, type);
}

static qn_status read_label(qn_args *row, md_labels *labels, int types) {
    md_arg_new_label(row, labels, types);
    return qn_args_end(row);
}

static qn_status read_bond_coeffs(md_data *data, qn_args *row) {
    const int type = md_arg_type(row, &data->bond_labels, data->bond_types);
    data->has_bond_coefficients = true;
    if (data->bond_style == MD_BOND_NONE) return qn_args_status(row);
    data->bond_coeffs[type] = md_arg_bond_coeffs(data->bond_style, row);
    return qn_args_end(row);
}

static qn_status read_mass(md_data *data, qn_args *row) {
    const int type = md_arg_type(row, &data->labels, data->types);
    data->mass[type] = qn_arg_positive(row, "mass");
    return qn_args_end(row);
}

static qn_status read_pair(md_data *data, qn_args *row, bool two_types) {
    const int i = md_arg_type(row, &data->labels, data->types);
    const int j = two_types ? md_arg_type(row, &data->labels, data->types) : i;
    data->has_coefficients = true;
    if (data->style == NULL) return qn_args_status(row);
    md_data_pair pair = {QN_MIN(i, j), QN_MAX(i, j), md_arg_coeffs(data->style, row)};
    QN_TRY(qn_args_end(row));
    return md_push(&data->pairs, &pair);
}

typedef struct {
    md_data *data;
    int section;
    int64_t rows;
} section_reader;

#define ENDS_EARLY                                                                                 \
    "section %s ends after %" PRId64 " of the %" PRId64 " rows that the header promises"

static qn_status read_row(void *context, int64_t number, qn_args *row) {
    const section_reader *r = context;
    if (names_section(row))
        return qn_args_fail(row, ENDS_EARLY, section_names[r->section], number, r->rows);
    md_data *data = r->data;
    switch (r->section) {
    case ATOMS: return read_atom(data, row);
    case VELOCITIES: return read_velocity(data, row);
    case BONDS: return read_bond(data, row);
    case LABELS: return read_label(row, &data->labels, data->types);
    case BOND_LABELS: return read_label(row, &data->bond_labels, data->bond_types);
    case MASSES: return read_mass(data, row);
    case BOND_COEFFS: return read_bond_coeffs(data, row);
    default: return read_pair(data, row, r->section == PAIR_IJ);
    }
}

static int64_t rows_of(const md_data *data, int section) {
    if (section <= BONDS) return section == BONDS ? data->total_bonds : data->total;
    if (section >= BOND_LABELS) return data->bond_types;
    return section == PAIR_IJ ? data->types * (data->types + 1) / 2 : data->types;
}

static qn_status read_rows(md_data *data, qn_text *text, int section) {
    const int64_t rows = rows_of(data, section);
    section_reader reader = {data, section, rows};
    int64_t found = 0;
    if (section <= BONDS)
        QN_TRY(qn_text_share_rows(text, rows, read_row, &reader, &found));
    else
        for (; found < rows && qn_text_more(text); found++)
            QN_TRY(read_row(&reader, found, qn_text_row(text)));
    if (found < rows) return qn_text_fail(text, ENDS_EARLY, section_names[section], found, rows);
    if ((section == LABELS && !md_labels_complete(&data->labels, data->types)) ||
        (section == BOND_LABELS && !md_labels_complete(&data->bond_labels, data->bond_types)))
        return qn_text_fail(text, "section %s has a type twice", section_names[section]);
    return QN_OK;
}

/* The rows of another style may have as many words as ours, and mean something else. */
static qn_status check_atom_hint(const md_data *data, qn_args *row, const char *hint) {
    const char *own = md_atom_style_name(data->atom_style);
    if (strcmp(hint, own) == 0 ||
        (data->atom_style == MD_BONDED && qn_find_choice(hint, "angle|molecular") >= 0))
        return QN_OK;
    if (qn_find_choice(hint, MD_ATOM_STYLE_NAMES) >= 0)
        return qn_args_fail(row,
                            "these atoms are not of style %s; put `atom_style %s` before read_data",
                            own, hint);
    if (qn_find_choice(hint, "angle|molecular") >= 0)
        return qn_args_fail(
            row, "atom style %s is not supported; `atom_style bond` reads the same rows", hint);
    if (qn_find_choice(hint,
                       "body|charge|dipole|ellipsoid|full|hybrid|line|peri|spin|template|tri") >= 0)
        return qn_args_fail(
            row, "atom style %s is not supported; there are atomic, bond and sphere", hint);
    return QN_OK;
}

static qn_status read_section(md_data *data, qn_text *text, bool seen[SECTIONS]) {
    qn_args *row = qn_text_row(text);
    if (!names_section(row))
        return qn_args_fail(row, "a section's name should stand here; the section above has more "
                                 "rows than the header promises");
    char name[QN_NAME_LIMIT], style[QN_NAME_LIMIT];
    read_phrase(row, name);
    int section = 0;
    while (section < SECTIONS && strcmp(name, section_names[section]) != 0) section++;
    if (section == SECTIONS)
        return qn_args_fail(
            row,
            "section '%s' is not supported; there are Atoms, Velocities, Bonds, Masses, "
            "Atom Type Labels, Bond Type Labels, Pair Coeffs, PairIJ Coeffs and Bond Coeffs",
            name);
    if (seen[section]) return qn_args_fail(row, "there is a second %s section", name);
    seen[section] = true;

    /* A comment names the style, perhaps with an accelerator's suffix. */
    if (sscanf(qn_text_comment(text), "%63s", style) != 1) style[0] = '\0';
    if (section == ATOMS) QN_TRY(check_atom_hint(data, row, style));
    if (section == PAIR || section == PAIR_IJ) memcpy(data->pair_hint, style, sizeof style);
    if (section == BOND_COEFFS) memcpy(data->bond_hint, style, sizeof style);
    if (section == MASSES && data->atom_style == MD_SPHERES)
        return qn_args_fail(row, "spheres have their own masses; remove the section Masses");
    if ((section == BONDS || section >= BOND_LABELS) && data->atom_style != MD_BONDED)
        return qn_args_fail(row, "section %s needs `atom_style bond`", name);
    return read_rows(data, text, section);
}

qn_status md_parse_data(void *context, qn_text *text) {
    md_data *data = context;
    bool seen[SECTIONS] = {false};
    data->atoms.item_bytes = atom_rows[data->atom_style].bytes;
    data->velocities.item_bytes = data->atom_style == MD_SPHERES
                                      ? sizeof(md_data_velocity)
                                      : offsetof(md_data_velocity, omega);
    data->bonds.item_bytes = sizeof(md_link);
    data->pairs.item_bytes = sizeof(md_data_pair);
    data->bond_labels.of_bonds = true;
    QN_TRY(read_header(data, text));
    while (qn_text_more(text)) QN_TRY(read_section(data, text, seen));
    if (data->total > 0 && !seen[ATOMS]) return qn_text_fail(text, "the file has no Atoms section");
    if (data->total_bonds > 0 && !seen[BONDS])
        return qn_text_fail(text, "the file has no Bonds section");
    return qn_text_status(text);
}

void md_data_free(md_data *data) {
    free(data->atoms.items);
    free(data->velocities.items);
    free(data->bonds.items);
    free(data->pairs.items);
}
