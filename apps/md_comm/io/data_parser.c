#include "io/data_parser.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ATOMS, VELOCITIES, LABELS, MASSES, PAIR, PAIR_IJ, SECTIONS };
static const char *const section_names[] = {"Atoms",  "Velocities",  "Atom Type Labels",
                                            "Masses", "Pair Coeffs", "PairIJ Coeffs"};

/* Makes room for one more item. Arrays double whenever their count is a power of two. */
static qn_status grow(void *array, int64_t count, size_t item_bytes) {
    if ((count & (count - 1)) != 0) return QN_OK;
    void *items;
    memcpy(&items, array, sizeof items);
    items = realloc(items, (size_t)QN_MAX(2 * count, 1) * item_bytes);
    if (items == NULL) return qn_fail(QN_SYSTEM_FAILED, "out of memory for the data file");
    memcpy(array, &items, sizeof items);
    return QN_OK;
}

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
    } else if (qn_find_choice(phrase, other_styles_counts) >= 0) {
        if (count > 0)
            return qn_args_fail(row, "%s are not supported: the atom style is atomic", phrase);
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
    QN_TRY(md_complete_data_box(&data->box, text));
    return data->admit != NULL ? data->admit(data->sys, (double)data->total) : QN_OK;
}

/* ---- Sections ---- */

static qn_status keep(qn_parcels *kept, const void *item) {
    QN_TRY(grow(&kept->items, kept->count, (size_t)kept->item_bytes));
    memcpy((char *)kept->items + kept->count++ * kept->item_bytes, item, (size_t)kept->item_bytes);
    return QN_OK;
}

static qn_status read_atom(md_data *data, qn_args *row) {
    const int words = qn_args_left(row);
    if (words != 5 && words != 8)
        return qn_args_fail(row,
                            "an atom's row is `id type x y z`, with or without three image "
                            "flags, but this one has %d words",
                            words);
    md_atom atom = {.id = qn_arg_int(row, "atom ID", 1, MD_COUNT_LIMIT)};
    atom.type = md_arg_type(row, &data->labels, data->types);
    for (int axis = 0; axis < 3; axis++) atom.x[axis] = qn_arg_real(row, "coordinate");
    for (int axis = 0; words == 8 && axis < 3; axis++)
        atom.image[axis] = (int32_t)qn_arg_int(row, "image flag", -1000000000, 1000000000);
    QN_TRY(qn_args_end(row));
    return keep(&data->atoms, &atom);
}

static qn_status read_velocity(md_data *data, qn_args *row) {
    md_data_velocity atom = {.id = qn_arg_int(row, "atom ID", 1, MD_COUNT_LIMIT)};
    for (int axis = 0; axis < 3; axis++) atom.v[axis] = qn_arg_real(row, "velocity");
    QN_TRY(qn_args_end(row));
    return keep(&data->velocities, &atom);
}

static qn_status read_label(md_data *data, qn_args *row) {
    md_arg_new_label(row, &data->labels, data->types);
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
    QN_TRY(grow(&data->pairs, data->pair_count, sizeof pair));
    data->pairs[data->pair_count++] = pair;
    return QN_OK;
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
    return r->section == ATOMS        ? read_atom(r->data, row)
           : r->section == VELOCITIES ? read_velocity(r->data, row)
           : r->section == LABELS     ? read_label(r->data, row)
           : r->section == MASSES     ? read_mass(r->data, row)
                                      : read_pair(r->data, row, r->section == PAIR_IJ);
}

/* The ranks share the rows that are about atoms, and all read those about types. */
static qn_status read_rows(md_data *data, qn_text *text, int section) {
    const int64_t types = data->types;
    const int64_t rows = section <= VELOCITIES ? data->total
                         : section == PAIR_IJ  ? types * (types + 1) / 2
                                               : types;
    section_reader reader = {data, section, rows};
    int64_t found = 0;
    if (section <= VELOCITIES)
        QN_TRY(qn_text_share_rows(text, rows, read_row, &reader, &found));
    else
        for (; found < rows && qn_text_more(text); found++)
            QN_TRY(read_row(&reader, found, qn_text_row(text)));
    if (found < rows) return qn_text_fail(text, ENDS_EARLY, section_names[section], found, rows);
    if (section == LABELS && !md_labels_complete(&data->labels, data->types))
        return qn_text_fail(text, "section Atom Type Labels has a type twice");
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
        return qn_args_fail(row,
                            "section '%s' is not supported; there are Atoms, Velocities, Masses, "
                            "Atom Type Labels, Pair Coeffs and PairIJ Coeffs",
                            name);
    if (seen[section]) return qn_args_fail(row, "there is a second %s section", name);
    seen[section] = true;

    /* A comment names the style, perhaps with an accelerator's suffix. */
    if (sscanf(qn_text_comment(text), "%63s", style) != 1) style[0] = '\0';
    if (section == ATOMS &&
        qn_find_choice(style, "angle|body|bond|charge|dipole|ellipsoid|full|molecular|sphere") >= 0)
        return qn_args_fail(row, "atom style %s is not supported, only atomic", style);
    if (section >= PAIR) memcpy(data->pair_style, style, sizeof style);
    return read_rows(data, text, section);
}

qn_status md_parse_data(void *context, qn_text *text) {
    md_data *data = context;
    bool seen[SECTIONS] = {false};
    data->atoms.item_bytes = sizeof(md_atom);
    data->velocities.item_bytes = sizeof(md_data_velocity);
    QN_TRY(read_header(data, text));
    while (qn_text_more(text)) QN_TRY(read_section(data, text, seen));
    if (data->total > 0 && !seen[ATOMS]) return qn_text_fail(text, "the file has no Atoms section");
    return qn_text_status(text);
}

/* Both kinds of row start with the ID. */
static int64_t id_at(const qn_parcels *rows, int64_t n) {
    return *(const int64_t *)((const char *)rows->items + n * rows->item_bytes);
}

static int compare_ids(const void *a, const void *b) {
    const int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;
    return (first > second) - (first < second);
}

static qn_status sort_distinct(qn_parcels *rows, const char *name, int section, int64_t *order) {
    if (rows->count > 0)
        qsort(rows->items, (size_t)rows->count, (size_t)rows->item_bytes, compare_ids);
    for (int64_t n = 1; n < rows->count; n++) {
        if (id_at(rows, n) != id_at(rows, n - 1)) continue;
        *order = md_fault_order(section, id_at(rows, n));
        return qn_fail(QN_BAD_INPUT, "section %s of %s has atom %" PRId64 " twice",
                       section_names[section], name, id_at(rows, n));
    }
    return QN_OK;
}

qn_status md_join_velocities(md_data *data, const char *name, int64_t *order) {
    QN_TRY(sort_distinct(&data->atoms, name, ATOMS, order));
    QN_TRY(sort_distinct(&data->velocities, name, VELOCITIES, order));
    md_atom *atoms = data->atoms.items;
    int64_t at = 0;
    for (int64_t n = 0; n < data->velocities.count; n++) {
        const md_data_velocity *moving = (const md_data_velocity *)data->velocities.items + n;
        while (at < data->atoms.count && atoms[at].id < moving->id) at++;
        if (at == data->atoms.count || atoms[at].id != moving->id) {
            *order = md_fault_order(2, moving->id);
            return qn_fail(QN_BAD_INPUT, "%s has a velocity for atom %" PRId64 ", but no such atom",
                           name, moving->id);
        }
        memcpy(atoms[at].v, moving->v, sizeof moving->v);
    }
    return QN_OK;
}

void md_data_free(md_data *data) {
    free(data->atoms.items);
    free(data->velocities.items);
    free(data->pairs);
}
