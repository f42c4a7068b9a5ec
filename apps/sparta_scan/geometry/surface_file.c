/* SPARTA's surface files: a title, a header of counts, and sections of rows. Memory grows with the
 * rows that are there, whatever the header promises. */
#include "geometry/surface_file.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    qn_text *text;
    sp_surface_draft *draft;
    bool has_types;
    int64_t point_count, element_count;
    qn_f64_2d points;
    qn_i32_1d ids;
} reader;

static const char *element_noun(const reader *r) {
    return r->draft->dimension == 2 ? "lines" : "triangles";
}

static bool is_section(const char *word) {
    return qn_find_choice(word, "Points|Lines|Triangles") >= 0;
}

static qn_status read_header(reader *r) {
    enum { POINTS, LINES, TRIANGLES };
    (void)qn_text_line(r->text);
    while (qn_text_more(r->text)) {
        qn_args *row = qn_text_row(r->text);
        if (is_section(qn_arg_peek(row, 0))) {
            qn_text_unread(r->text);
            break;
        }
        const int64_t count = qn_arg_int(row, "count", 0, 3 * (int64_t)SP_ELEMENT_LIMIT);
        const int what = qn_arg_choice(row, "header keyword", "points|lines|triangles");
        QN_TRY(qn_args_end(row));
        if (what != POINTS && what + 1 != r->draft->dimension)
            return qn_text_fail(r->text, "a surface in %d dimensions is made of %s",
                                r->draft->dimension, element_noun(r));
        if (what != POINTS && count > SP_ELEMENT_LIMIT)
            return qn_text_fail(r->text, "there can be at most %d elements", SP_ELEMENT_LIMIT);
        *(what == POINTS ? &r->point_count : &r->element_count) = count;
    }
    QN_TRY(qn_text_status(r->text));
    if (r->element_count > 0) return QN_OK;
    return qn_text_fail(r->text, "the header gives no number of %s; the first line is a title",
                        element_noun(r));
}

static qn_status begin_section(reader *r, const char *keyword) {
    if (!qn_text_more(r->text)) return qn_text_fail(r->text, "the section %s is missing", keyword);
    qn_args *row = qn_text_row(r->text);
    const char *found = qn_arg_word(row, "section");
    if (strcmp(found, keyword) == 0) return qn_args_end(row);
    return qn_text_fail(r->text,
                        "the section %s should begin here, not '%s'; check the header's counts",
                        keyword, found);
}

/* NULL, after a fault, if the section ends too soon. */
static qn_args *next_row(reader *r, const char *noun, int64_t found, int64_t count) {
    qn_args *row = qn_text_more(r->text) ? qn_text_row(r->text) : NULL;
    if (row && !is_section(qn_arg_peek(row, 0))) return row;
    qn_text_fail(r->text, "the header promises %" PRId64 " %s, and there are %" PRId64, count, noun,
                 found);
    return NULL;
}

static void read_point(const reader *r, qn_args *row, double x[3]) {
    for (int axis = 0; axis < 3; axis++)
        x[axis] = axis < r->draft->dimension ? qn_arg_real_in(row, "coordinate", -1e30, 1e30) : 0;
}

static qn_status read_points(reader *r) {
    QN_TRY(begin_section(r, "Points"));
    for (int64_t n = 0; n < r->point_count; n++) {
        qn_args *row = next_row(r, "points", n, r->point_count);
        if (!row) return qn_text_status(r->text);
        QN_TRY(qn_view_reserve(r->draft->exec, &r->points, n + 1));
        (void)qn_arg_int(row, "point's id", 0, INT64_MAX);
        read_point(r, row, &qn_at(r->points, n, 0));
        QN_TRY(qn_args_end(row));
    }
    return QN_OK;
}

static qn_status read_element(const reader *r, qn_args *row, int32_t *id, sp_element *element) {
    const int vertices = r->draft->dimension;
    const int plain_words = 1 + vertices * (r->point_count ? 1 : vertices);
    if (qn_args_left(row) == plain_words + !r->has_types)
        return qn_args_fail(row, r->has_types ? "this row has no type; leave out read_surf's 'type'"
                                              : "this row has a type; put 'type' after the file's "
                                                "name in read_surf");
    *id = (int32_t)qn_arg_int(row, "element's id", 1, r->element_count);
    *element =
        (sp_element){.type = r->has_types ? (int32_t)qn_arg_int(row, "type", 1, INT32_MAX) : 1};
    for (int n = 0; n < vertices; n++) {
        if (r->point_count)
            sp_copy(&qn_at(r->points, qn_arg_int(row, "point", 1, r->point_count) - 1, 0),
                    element->vertex[n]);
        else
            read_point(r, row, element->vertex[n]);
    }
    if (vertices == 2) sp_copy(element->vertex[1], element->vertex[2]);
    return qn_args_end(row);
}

static qn_status read_elements(reader *r) {
    sp_surface_draft *draft = r->draft;
    QN_TRY(begin_section(r, draft->dimension == 2 ? "Lines" : "Triangles"));
    for (int64_t n = 0; n < r->element_count; n++) {
        qn_args *row = next_row(r, element_noun(r), n, r->element_count);
        if (!row) return qn_text_status(r->text);
        QN_TRY(qn_view_reserve(draft->exec, &draft->elements, n + 1));
        QN_TRY(qn_view_reserve(draft->exec, &r->ids, n + 1));
        QN_TRY(read_element(r, row, &qn_at(r->ids, n), &qn_at(draft->elements, n)));
    }
    if (!qn_text_more(r->text)) return qn_text_status(r->text);
    (void)qn_text_row(r->text);
    return qn_text_fail(r->text, "the file goes on after the %" PRId64 " %s of its header",
                        r->element_count, element_noun(r));
}

/* Each exchange puts one element in its place. */
static qn_status order_by_id(reader *r) {
    int32_t *ids = r->ids.data;
    sp_element *elements = r->draft->elements.data;
    for (int32_t n = 0; n < r->element_count; n++) {
        for (int32_t place; (place = ids[n] - 1) != n;) {
            if (ids[place] == ids[n])
                return qn_fail(QN_BAD_INPUT, "%s has two elements with the id %d",
                               qn_text_name(r->text), ids[n]);
            const sp_element displaced = elements[place];
            elements[place] = elements[n];
            elements[n] = displaced;
            ids[n] = ids[place];
            ids[place] = place + 1;
        }
    }
    r->draft->count = r->element_count;
    return QN_OK;
}

static qn_status read_sections(reader *r) {
    qn_exec *exec = r->draft->exec;
    QN_TRY(qn_view_create(exec, &r->draft->elements, "elements", QN_HOST | QN_UNINITIALIZED, 0));
    QN_TRY(qn_view_create(exec, &r->points, "points", QN_HOST | QN_UNINITIALIZED, 0, 3));
    QN_TRY(qn_view_create(exec, &r->ids, "element ids", QN_HOST | QN_UNINITIALIZED, 0));
    QN_TRY(read_header(r));
    if (r->point_count) QN_TRY(read_points(r));
    QN_TRY(read_elements(r));
    return order_by_id(r);
}

qn_status sp_read_surface_file(qn_text *text, bool has_types, sp_surface_draft *draft) {
    reader r = {.text = text, .draft = draft, .has_types = has_types};
    const qn_status status = read_sections(&r);
    qn_view_free(draft->exec, &r.points);
    qn_view_free(draft->exec, &r.ids);
    return status;
}
