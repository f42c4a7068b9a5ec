#include "io/data_box.h"

#include <string.h>

#include "system/matrix.h"
#include <quern/script.h>

md_data_box md_default_data_box(void) {
    return (md_data_box){
        .lo = {-0.5, -0.5, -0.5}, .hi = {0.5, 0.5, 0.5}, .edges = {1, 0, 0, 0, 1, 0, 0, 0, 1}};
}

static void read_vector(qn_args *row, const char *what, double vector[3]) {
    for (int axis = 0; axis < 3; axis++) vector[axis] = qn_arg_real(row, what);
    qn_args_skip(row, 1);
}

bool md_take_box_row(md_data_box *box, qn_args *row) {
    static const char *const upper[] = {"xhi", "yhi", "zhi"};
    const int axis = qn_find_choice(qn_arg_peek(row, 2), "xlo|ylo|zlo");
    const int edge = qn_find_choice(qn_arg_peek(row, 3), "avec|bvec|cvec");
    if (axis >= 0) {
        box->lo[axis] = qn_arg_real(row, "lower bound");
        box->hi[axis] = qn_arg_real(row, "upper bound");
        qn_args_skip(row, 1);
        qn_arg_choice(row, "header word", upper[axis]);
        box->by_bounds = true;
    } else if (strcmp(qn_arg_peek(row, 3), "xy") == 0) {
        read_vector(row, "tilt", box->tilt);
        qn_arg_choice(row, "header word", "xz");
        qn_arg_choice(row, "header word", "yz");
        box->by_bounds = true;
    } else if (edge >= 0) {
        read_vector(row, "edge vector", &box->edges[3 * edge]);
        box->by_vectors = true;
    } else if (strcmp(qn_arg_peek(row, 3), "abc") == 0) {
        read_vector(row, "origin", box->lo);
        qn_arg_choice(row, "header word", "origin");
        box->by_vectors = true;
    } else {
        return false;
    }
    return true;
}

/* The tilts are those of the box once its first edge lies along x, and its second in the xy plane.
 */
static bool resolve_vectors(md_data_box *box) {
    double *edge[3] = {box->edges, box->edges + 3, box->edges + 6}, length[3];
    for (int n = 0; n < 3; n++) {
        length[n] = sqrt(md_dot(edge[n], edge[n]));
        if (!isnormal(length[n])) return false;
        box->hi[n] = box->lo[n] + length[n];
        for (int axis = 0; axis < 3; axis++) edge[n][axis] /= length[n];
    }
    box->tilt[0] = length[1] * md_dot(edge[0], edge[1]);
    box->tilt[1] = length[2] * md_dot(edge[0], edge[2]);
    box->tilt[2] = length[2] * md_dot(edge[1], edge[2]);
    return md_determinant(box->edges) > 0;
}

qn_status md_complete_data_box(md_data_box *box, qn_text *text) {
    if (box->by_bounds && box->by_vectors)
        return qn_text_fail(text, "the header gives the box by bounds and by edge vectors; keep "
                                  "one of the two");
    if (box->by_vectors && !resolve_vectors(box))
        return qn_text_fail(text, "avec, bvec and cvec must enclose a volume, and be right-handed");
    double length[3];
    for (int axis = 0; axis < 3; axis++) length[axis] = box->hi[axis] - box->lo[axis];
    if (qn_require_right_angles(length, box->tilt) == QN_OK) return QN_OK;
    return qn_text_fail(text, "%s", qn_error_message());
}

void md_turn_with_box(const md_data_box *box, md_atom *atom, md_atom_style style) {
    if (!box->by_vectors) return;
    double r[3], v[3];
    for (int axis = 0; axis < 3; axis++) {
        r[axis] = atom->x[axis] - box->lo[axis];
        v[axis] = atom->v[axis];
    }
    md_multiply(box->edges, r, atom->x);
    md_multiply(box->edges, v, atom->v);
    for (int axis = 0; axis < 3; axis++) atom->x[axis] += box->lo[axis];
    if (style != MD_SPHERES) return;
    md_sphere *sphere = (md_sphere *)atom;
    memcpy(v, sphere->omega, sizeof v);
    md_multiply(box->edges, v, sphere->omega);
}
