/* Each sheet gives the volume in front of it by a sum over its fragments, so no loops are traced
 * and no leaf depends on its neighbours. Sheets bound the same piece if no other sheet comes
 * between them. A leaf's faces count as outside it, which leaves no position of an element
 * degenerate. */
#include "grid/pieces.h"

#include <stdlib.h>

#include "geometry/disjoint_sets.h"
#include "geometry/polygon.h"

enum { NONE = -1, TRIES = 16 };

qn_status sp_cutter_create(const sp_surface *surface, sp_leaf_cutter *c) {
    qn_exec *exec = surface->app->exec;
    *c = (sp_leaf_cutter){.surface = surface};
    QN_TRY(qn_view_create(exec, &c->fragments, "fragments", QN_HOST, 0));
    QN_TRY(qn_view_create(exec, &c->sheets, "sheets", QN_HOST, 0));
    QN_TRY(qn_view_create(exec, &c->pieces, "pieces", QN_HOST, 1));
    return qn_view_create(exec, &c->leaders, "sheets", QN_HOST, 0);
}

void sp_cutter_destroy(sp_leaf_cutter *c) {
    qn_exec *exec = c->surface->app->exec;
    qn_view_free(exec, &c->fragments);
    qn_view_free(exec, &c->sheets);
    qn_view_free(exec, &c->pieces);
    qn_view_free(exec, &c->leaders);
}

static const sp_element *element_of(const sp_leaf_cutter *c, int32_t fragment) {
    return &qn_at(c->surface->host.elements, qn_at(c->fragments, fragment).element);
}

static int dimension_of(const sp_leaf_cutter *c) {
    return c->surface->host.dimension;
}

/* What is thinner than this is rounding error. */
static double thinnest(const sp_leaf_cutter *c) {
    return c->surface->host.skin / 16;
}

static double longest_edge(const sp_leaf_cutter *c) {
    double longest = 0;
    for (int axis = 0; axis < dimension_of(c); axis++)
        longest = fmax(longest, c->box.hi[axis] - c->box.lo[axis]);
    return longest;
}

/* ---- Sheets ---- */

static int compare_numbers(const void *a, const void *b) {
    return *(const int32_t *)a - *(const int32_t *)b;
}

/* The place among the leaf's elements of the one across an edge of its n-th, or NONE. */
static int32_t neighbour_of(const sp_leaf_cutter *c, int32_t n, int edge) {
    const int32_t wanted = qn_at(c->surface->neighbours, c->elements[n], edge);
    const int32_t *found =
        bsearch(&wanted, c->elements, (size_t)c->fragment_count, sizeof wanted, compare_numbers);
    return found ? (int32_t)(found - c->elements) : NONE;
}

/* Until the sheets are numbered, each element has a fragment and a sheet of its own. */
static void clip_elements(sp_leaf_cutter *c) {
    const int32_t *elements = c->elements, count = c->fragment_count;
    for (int32_t n = 0; n < count; n++) qn_at(c->leaders, n) = n;
    for (int32_t n = 0; n < count; n++) {
        sp_polygon part;
        sp_clip_element(&qn_at(c->surface->host.elements, elements[n]), dimension_of(c), &c->box,
                        NULL, &part);
        qn_at(c->fragments, n) = (sp_leaf_fragment){
            .element = elements[n], .next = NONE, .area = sp_polygon_area(&part)};
        sp_leaf_sheet *own = &qn_at(c->sheets, n);
        *own =
            (sp_leaf_sheet){.is_closed = true,
                            .volume_term = sp_polygon_volume_term(&part, dimension_of(c), &c->box)};
        for (int corner = 0; corner < part.corners; corner++) {
            const int edge = part.edge[corner];
            if (edge >= SP_EDGE_ON_FACE) {
                own->is_closed &= (edge - SP_EDGE_ON_FACE) / 2 >= dimension_of(c);
                continue;
            }
            const int32_t neighbour = neighbour_of(c, n, edge);
            if (neighbour != NONE) sp_join_sets(c->leaders.data, n, neighbour);
        }
    }
}

/* A sheet's number is at most that of its first fragment, so they can be gathered in place. */
static void gather_sheets(sp_leaf_cutter *c) {
    sp_leaf_fragment *fragments = c->fragments.data;
    int32_t count = 0;
    for (int32_t n = 0; n < c->fragment_count; n++) {
        const int32_t leader = sp_set_of(c->leaders.data, n);
        const sp_leaf_sheet own = qn_at(c->sheets, n);
        fragments[n].sheet = leader == n ? count++ : fragments[leader].sheet;
        sp_leaf_sheet *sheet = &qn_at(c->sheets, fragments[n].sheet);
        if (leader == n) *sheet = (sp_leaf_sheet){.first = NONE, .largest = n, .is_closed = true};
        fragments[n].next = sheet->first;
        sheet->first = n;
        sheet->is_closed &= own.is_closed;
        sheet->area += fragments[n].area;
        sheet->volume_term += own.volume_term;
        if (fragments[n].area > fragments[sheet->largest].area) sheet->largest = n;
    }
    c->sheet_count = count;
}

/* A point inside a sheet's largest fragment, which is another for each `variation`. */
static void find_landmark(const sp_leaf_cutter *c, const sp_leaf_sheet *sheet, int variation,
                          double x[3]) {
    sp_polygon part;
    sp_clip_element(element_of(c, sheet->largest), dimension_of(c), &c->box, NULL, &part);
    double offset[3] = {0, 0, 0}, weights = 0;
    for (int n = 0; n < part.corners; n++) {
        const double weight = 1 + fmod(0.6180339887 * (n + 1) * (n + 2 + variation), 1);
        for (int axis = 0; axis < 3; axis++)
            offset[axis] += weight * (part.corner[n][axis] - part.corner[0][axis]);
        weights += weight;
    }
    for (int axis = 0; axis < 3; axis++)
        x[axis] = axis < dimension_of(c) ? part.corner[0][axis] + offset[axis] / weights : 0;
}

/* Whether a point of the leaf is in front of a sheet, by the crossings on the way to that. Gives
 * false if that is unsure. */
static bool find_side(const sp_leaf_cutter *c, const sp_leaf_sheet *sheet, const double x[3],
                      int variation, bool *in_front) {
    int32_t goal = sheet->largest;
    double to[3];
    sp_copy(sheet->landmark, to);
    if (variation) {
        /* The point may lie in the plane of the largest fragment, so the others get turns. */
        sp_leaf_sheet other = {.largest = sheet->first};
        for (int n = 1; n < variation / 2 && qn_at(c->fragments, other.largest).next != NONE; n++)
            other.largest = qn_at(c->fragments, other.largest).next;
        if (variation % 2 || qn_at(c->fragments, other.largest).area < 1e-6 * sheet->area)
            other.largest = sheet->largest;
        find_landmark(c, &other, variation, to);
        goal = other.largest;
    }
    const int side = sp_sure_sign(sp_height_above(element_of(c, goal), dimension_of(c), x));
    int depth = side < 0;
    bool sure = side != 0 && sp_line_pierces(element_of(c, goal), dimension_of(c), x, to);
    for (int32_t n = sheet->first; n != NONE && sure; n = qn_at(c->fragments, n).next)
        sure = n == goal || sp_count_crossing(element_of(c, n), dimension_of(c), x, to, &depth);
    *in_front = depth <= 0;
    return sure;
}

/* Points of no special position, which are other ones for each `n`. */
static void some_point(const sp_leaf_cutter *c, int n, double x[3]) {
    const double fraction[3] = {0.1 + 0.8 * fmod(0.8191725134 * (n + 1), 1),
                                0.1 + 0.8 * fmod(0.6710436067 * (n + 1), 1),
                                0.1 + 0.8 * fmod(0.5497004779 * (n + 1), 1)};
    sp_bounds_point(&c->box, fraction, dimension_of(c), x);
}

/* The sign of the sum tells which side it is the volume of. Where it is next to nothing, almost any
 * point is on the other side. Gives whether that side is known. */
static bool measure_sheet(const sp_leaf_cutter *c, sp_leaf_sheet *sheet) {
    const double whole = sp_bounds_volume(&c->box, dimension_of(c));
    const double part = fmin(fabs(sheet->volume_term), whole);
    bool part_is_back = sheet->volume_term < 0, known = part >= 1e-6 * whole;
    find_landmark(c, sheet, 0, sheet->landmark);
    for (int tries = 0; !known && tries < TRIES; tries++) {
        double x[3];
        some_point(c, tries, x);
        bool in_front;
        known =
            find_side(c, sheet, x, tries, &in_front) && (in_front == part_is_back || tries >= 2);
        if (known) part_is_back = in_front;
    }
    sheet->front = part_is_back ? whole - part : part;
    sheet->back = part_is_back ? part : whole - part;
    return known;
}

/* Whether the middle of a sheet's largest fragment, once rounded, is still off the leaf's faces. */
static bool is_inside(const sp_leaf_cutter *c, const sp_leaf_sheet *sheet) {
    sp_polygon part;
    sp_clip_element(element_of(c, sheet->largest), dimension_of(c), &c->box, NULL, &part);
    bool inside = true;
    for (int axis = 0; axis < dimension_of(c); axis++) {
        double lo = INFINITY, hi = -INFINITY;
        for (int n = 0; n < part.corners; n++) {
            lo = fmin(lo, part.corner[n][axis]);
            hi = fmax(hi, part.corner[n][axis]);
        }
        inside &= 0.5 * (lo + hi) > c->box.lo[axis] && 0.5 * (lo + hi) < c->box.hi[axis];
    }
    return inside;
}

/* Drops the sheets that are no larger than rounding error, since their sides cannot be relied on.
 * Gives how many of them cut off a speck of gas. */
static int32_t measure_sheets(sp_leaf_cutter *c) {
    const double least_area = thinnest(c) * (dimension_of(c) == 3 ? longest_edge(c) : 1);
    int32_t kept = 0, specks = 0;
    for (int32_t n = 0; n < c->sheet_count; n++) {
        sp_leaf_sheet sheet = qn_at(c->sheets, n);
        const bool known = sheet.area > 0 && measure_sheet(c, &sheet);
        if (sheet.area > least_area)
            qn_at(c->sheets, kept++) = sheet;
        else
            specks += known && sheet.front < sheet.back && is_inside(c, &sheet);
    }
    c->sheet_count = kept;
    return specks;
}

/* ---- Pieces ---- */

/* A whole body cannot come between two pieces unless a sheet within it does too. */
static bool is_island(const sp_leaf_sheet *sheet) {
    return sheet->is_closed && sheet->volume_term < 0;
}

static bool is_in_front(const sp_leaf_cutter *c, const sp_leaf_sheet *sheet,
                        const sp_leaf_sheet *other) {
    bool in_front = true;
    double x[3];
    sp_copy(sheet->landmark, x);
    for (int tries = 0; sheet != other && tries < TRIES; tries++) {
        if (tries) find_landmark(c, sheet, tries, x);
        if (find_side(c, other, x, tries, &in_front)) return in_front;

        /* The two may be flat and in one plane, so the next point is just off the first. */
        const double *normal = element_of(c, sheet->largest)->normal;
        for (int axis = 0; axis < 3; axis++) x[axis] += c->surface->host.skin * normal[axis];
        if (find_side(c, other, x, tries, &in_front)) return in_front;
    }
    return in_front;
}

static void find_sides(sp_leaf_cutter *c) {
    sp_leaf_sheet *const sheets = c->sheets.data, *const end = sheets + c->sheet_count;
    uint64_t mark = 0;
    for (const sp_leaf_sheet *other = sheets; other < end; other++) {
        if (is_island(other)) continue;
        mark = (mark ^ mark >> 29) * UINT64_C(0xBF58476D1CE4E5B9) + UINT64_C(0x9E3779B97F4A7C15);
        for (sp_leaf_sheet *sheet = sheets; sheet < end; sheet++)
            if (is_in_front(c, sheet, other)) sheet->sides += mark;
    }
}

static void begin_piece(sp_leaf_cutter *c, int32_t number) {
    const sp_leaf_sheet *sheet = &qn_at(c->sheets, number);
    sp_leaf_piece *piece = &qn_at(c->pieces, c->piece_count++);
    const double *normal = element_of(c, sheet->largest)->normal;
    *piece = (sp_leaf_piece){.volume = sheet->front, .sheet = number};
    sp_copy(sheet->landmark, piece->landmark);
    for (int axis = 0; axis < 3; axis++)
        piece->anchor[axis] = sp_clamp(sheet->landmark[axis] + c->surface->host.skin * normal[axis],
                                       c->box.lo[axis], c->box.hi[axis]);
}

static void gather_pieces(sp_leaf_cutter *c) {
    for (int32_t n = 0; n < c->sheet_count; n++) {
        sp_leaf_sheet *sheet = &qn_at(c->sheets, n);
        for (sheet->piece = 0; sheet->piece < c->piece_count; sheet->piece++)
            if (qn_at(c->sheets, qn_at(c->pieces, sheet->piece).sheet).sides == sheet->sides) break;
        if (sheet->piece == c->piece_count)
            begin_piece(c, n);
        else
            qn_at(c->pieces, sheet->piece).volume -= sheet->back;
    }
    for (int32_t n = 0; n < c->fragment_count; n++) qn_at(c->fragments, n).piece = NONE;
    for (const sp_leaf_sheet *s = c->sheets.data; s < c->sheets.data + c->sheet_count; s++)
        for (int32_t n = s->first; n != NONE; n = qn_at(c->fragments, n).next)
            qn_at(c->fragments, n).piece = s->piece;
}

static bool edge_lies_in_face(const sp_leaf_cutter *c, const sp_element *element, int edge) {
    const bool is_line = dimension_of(c) == 2;
    sp_element own;
    sp_copy(element->vertex[edge], own.vertex[0]);
    for (int n = 1; n < 3; n++)
        sp_copy(element->vertex[is_line ? edge : (edge + 1) % 3], own.vertex[n]);
    bool in_plane = false;
    for (int axis = 0; axis < dimension_of(c); axis++) {
        const double x = own.vertex[0][axis];
        in_plane |= x == own.vertex[1][axis] && (x == c->box.lo[axis] || x == c->box.hi[axis]);
    }
    return in_plane && sp_element_touches(&own, dimension_of(c), &c->box);
}

/* As in SPARTA, a body whose edge only just reaches a face does not part the gas beside it. */
static void join_touching_pieces(sp_leaf_cutter *c) {
    for (int32_t n = 0; n < c->piece_count; n++) qn_at(c->leaders, n) = n;
    for (int32_t n = 0; n < c->fragment_count && c->piece_count > 1; n++) {
        const int32_t own = qn_at(c->fragments, n).piece;
        for (int edge = 0; edge < 3 && own != NONE; edge++) {
            if (!edge_lies_in_face(c, element_of(c, n), edge)) continue;
            const int32_t neighbour = neighbour_of(c, n, edge);
            if (neighbour != NONE && qn_at(c->fragments, neighbour).piece != NONE)
                sp_join_sets(c->leaders.data, own, qn_at(c->fragments, neighbour).piece);
        }
    }
}

/* Numbers the pieces that lead their sets. One that is thinner than rounding error becomes a speck.
 */
static void keep_pieces(sp_leaf_cutter *c, int32_t *specks) {
    const double least = thinnest(c) * pow(longest_edge(c), dimension_of(c) - 1);
    sp_leaf_piece *pieces = c->pieces.data;
    int32_t kept = 0, *numbers = c->leaders.data;
    for (int32_t n = 0; n < c->piece_count; n++) {
        const int32_t leader = sp_set_of(numbers, n);
        if (leader != n) pieces[leader].volume += pieces[n].volume;
        numbers[n] = leader;
    }
    for (int32_t n = 0; n < c->piece_count; n++) {
        const bool leads = numbers[n] == n, keeps = leads && pieces[n].volume > least;
        *specks += leads && !keeps && is_inside(c, &qn_at(c->sheets, pieces[n].sheet));
        numbers[n] = keeps ? kept : leads ? NONE : numbers[numbers[n]];
        if (keeps) pieces[kept++] = pieces[n];
    }
    c->piece_count = kept;
    for (sp_leaf_fragment *f = c->fragments.data; f < c->fragments.data + c->fragment_count; f++)
        if (f->piece != NONE) f->piece = numbers[f->piece];
}

/* Elements that only touch the leaf leave it all gas, or all solid. */
static void take_whole_leaf(sp_leaf_cutter *c) {
    sp_leaf_piece *piece = &qn_at(c->pieces, 0);
    some_point(c, 0, piece->anchor);
    piece->volume = sp_bounds_volume(&c->box, dimension_of(c));
    c->piece_count = sp_whereabouts_of(&c->surface->host, piece->anchor) != SP_IN_BODY;
}

qn_status sp_cut_leaf(sp_leaf_cutter *c, const sp_bounds *box, const int32_t *elements,
                      int32_t count) {
    qn_exec *exec = c->surface->app->exec;
    QN_TRY(qn_view_reserve(exec, &c->fragments, count));
    QN_TRY(qn_view_reserve(exec, &c->sheets, count));
    QN_TRY(qn_view_reserve(exec, &c->leaders, count));
    c->box = *box;
    c->elements = elements;
    c->fragment_count = count;
    c->piece_count = 0;
    clip_elements(c);
    gather_sheets(c);
    QN_TRY(qn_view_reserve(exec, &c->pieces, c->sheet_count));
    int32_t specks = measure_sheets(c);
    if (c->sheet_count == 0) {
        take_whole_leaf(c);
        return QN_OK;
    }
    find_sides(c);
    gather_pieces(c);
    join_touching_pieces(c);
    keep_pieces(c, &specks);
    for (; specks > 0 && c->piece_count > 0; specks--)
        qn_at(c->pieces, c->piece_count++) = (sp_leaf_piece){0};
    return QN_OK;
}
