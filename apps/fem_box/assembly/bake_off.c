/* A team takes a pack of elements, and keeps their values at the points in cubes of scratch. */
#include "assembly/bake_off.h"

#include <quern/kernel.h>

#include "assembly/errors.h"
#include "basis/tensor_basis.h"
#include "mesh/points.h"

#define EACH_AXIS(d) QN_UNROLL(3) for (int d = 0; (d) < 3; (d)++)

enum { RESIDUAL_CUBES = 3, ERROR_CUBES = 2, COLOURS = 8 };

typedef struct {
    fem_mesh_spec spec;
    fem_node_lattice lattice;
    const fem_tensor_basis *basis;
    qn_box cells; /* the element of cell c is step c + shift */
    int64_t step, shift[3];
    bool gradients; /* are integrated, and not values */
    double source;  /* times the exact solution */
    qn_const_f64_1d u;
    qn_f64_1d sum;
} bake_off_residual_args, bake_off_error_args, integral_args;
QN_DECLARE_KERNEL(bake_off_residual);
QN_DECLARE_REDUCE(bake_off_error, qn_sum_f64);

typedef struct {
    int live;                  /* lanes; the others repeat the last of them */
    int64_t first[QN_PACK][3]; /* node */
    /* The fem_node_plane of the low side on each axis, and its change to the high side. */
    qn_pack at[3], towards[3], at_rise[3], towards_rise[3];
} element_pack;

QN_KERNEL_INLINE void find_elements(const integral_args *k, int64_t pack, element_pack *elements) {
    elements->live = (int)QN_MIN(qn_box_volume(k->cells) - pack * QN_PACK, QN_PACK);
    for (int lane = 0; lane < QN_PACK; lane++) {
        int64_t cell[3];
        qn_box_cell(k->cells, pack * QN_PACK + QN_MIN(lane, elements->live - 1), cell);
        EACH_AXIS(d) {
            const int64_t vertex = k->step * cell[d] + k->shift[d];
            const fem_node_plane low = fem_vertex_plane(&k->spec, d, vertex),
                                 high = fem_vertex_plane(&k->spec, d, vertex + 1);
            elements->first[lane][d] = k->spec.order * vertex;
            qn_pack_lane(elements->at[d], lane) = low.at;
            qn_pack_lane(elements->towards[d], lane) = low.towards;
            qn_pack_lane(elements->at_rise[d], lane) = high.at - low.at;
            qn_pack_lane(elements->towards_rise[d], lane) = high.towards - low.towards;
        }
    }
}

QN_KERNEL_INLINE void place_in_cube(int64_t number, int side, int at[3]) {
    at[0] = (int)number % side;
    at[1] = (int)number / side % side;
    at[2] = (int)number / side / side;
}

/* The planes across x stay flat, so the Jacobian has only its diagonal and its first column. */
typedef struct {
    qn_pack position[3], diagonal[3], shear[3];
    qn_pack volume; /* with the rule's weight */
} mapped_point;

QN_KERNEL_INLINE mapped_point map_point(const fem_tensor_basis *basis, const element_pack *elements,
                                        const int at[3]) {
    mapped_point point;
    const qn_pack share = elements->towards[0] + basis->point[at[0]] * elements->towards_rise[0];
    point.volume = qn_pack_of(1);
    EACH_AXIS(d) {
        const double t = basis->point[at[d]], moves = d > 0;
        const qn_pack way = moves * (elements->towards[d] + t * elements->towards_rise[d]);
        point.position[d] = elements->at[d] + t * elements->at_rise[d] + share * way;
        point.diagonal[d] = elements->at_rise[d] + moves * share * elements->towards_rise[d];
        point.shear[d] = elements->towards_rise[0] * way;
        point.volume *= basis->weight[at[d]] * point.diagonal[d];
    }
    return point;
}

QN_KERNEL_INLINE qn_pack exact_solution(const mapped_point *point, qn_pack gradient[3]) {
    qn_pack sines[3], cosines[3];
    EACH_AXIS(d) {
        double position[QN_PACK], sine[QN_PACK], cosine[QN_PACK];
        qn_pack_store(position, point->position[d]);
        QN_SIMD
        for (int lane = 0; lane < QN_PACK; lane++) {
            const qn_direction wave = fem_bake_off_wave(position[lane]);
            sine[lane] = wave.sin;
            cosine[lane] = wave.cos;
        }
        sines[d] = qn_pack_load(sine);
        cosines[d] = qn_pack_load(cosine);
    }
    EACH_AXIS(d) gradient[d] = FEM_PI * cosines[d] * sines[(d + 1) % 3] * sines[(d + 2) % 3];
    return sines[0] * sines[1] * sines[2];
}

/* Weighs the packs of a line, `apart` from each other, by a matrix's row or column. */
QN_KERNEL_INLINE qn_pack weigh_line(const fem_basis_matrix *matrix, bool transposed, int row,
                                    const double *line, int64_t apart, int count) {
    qn_pack sum = qn_pack_of(0);
    for (int j = 0; j < count; j++)
        sum += (transposed ? matrix->of[j][row] : matrix->of[row][j]) *
               qn_pack_load(line + j * apart * QN_PACK);
    return sum;
}

/* From the nodes to the points, or back. Each pass takes the fastest axis and makes it the slowest,
 * so three restore the order. `from` is overwritten. */
QN_OUTLINED void change_basis(const qn_team *team, const fem_tensor_basis *basis, bool back,
                              double *from, double *to) {
    const int old = back ? basis->points : basis->nodes, made = back ? basis->nodes : basis->points;
    for (int pass = 0, lines = old * old; pass < 3; pass++, lines = lines / old * made) {
        const double *in = pass == 1 ? to : from;
        double *out = pass == 1 ? from : to;
        qn_team_barrier(team);
        QN_TEAM_FOR(team, line, 0, lines) {
            for (int i = 0; i < made; i++)
                qn_pack_store(
                    out + (line + (int64_t)i * lines) * QN_PACK,
                    weigh_line(&basis->value, back, i, in + line * old * QN_PACK, 1, old));
        }
    }
    qn_team_barrier(team);
}

QN_KERNEL_INLINE void interpolate(const integral_args *k, const qn_team *team,
                                  const element_pack *elements, double *spare, double *values) {
    QN_TEAM_FOR(team, node, 0, fem_element_node_count(k->spec.order)) {
        int at[3];
        place_in_cube(node, k->basis->nodes, at);
        for (int lane = 0; lane < QN_PACK; lane++) {
            const int64_t *first = elements->first[lane];
            spare[node * QN_PACK + lane] =
                qn_at(k->u, fem_node_index(&k->lattice, first[0] + at[0], first[1] + at[1],
                                           first[2] + at[2]));
        }
    }
    change_basis(team, k->basis, false, spare, values);
}

/* The slope of a cube along an axis at point q, or the transpose of taking it. */
QN_KERNEL_INLINE qn_pack slope_at(const fem_tensor_basis *basis, bool transposed,
                                  const double *cube, int64_t q, const int at[3], int axis) {
    const int64_t points = basis->points, apart = axis == 0 ? 1 : points * (axis == 1 ? 1 : points);
    return weigh_line(&basis->derivative, transposed, at[axis],
                      cube + (q - at[axis] * apart) * QN_PACK, apart, basis->points);
}

QN_KERNEL_INLINE void gradient_at(const fem_tensor_basis *basis, const double *values, int64_t q,
                                  const int at[3], const mapped_point *point, qn_pack gradient[3]) {
    EACH_AXIS(d) gradient[d] = slope_at(basis, false, values, q, at, d);
    gradient[1] /= point->diagonal[1];
    gradient[2] /= point->diagonal[2];
    gradient[0] -= point->shear[1] * gradient[1] + point->shear[2] * gradient[2];
    gradient[0] /= point->diagonal[0];
}

QN_KERNEL_INLINE int64_t points_of(const fem_tensor_basis *basis) {
    return (int64_t)basis->points * basis->points * basis->points;
}

/* Takes the gradient's part from what each point's own polynomial is tested with. An axis at a
 * time needs only one cube for the fluxes. */
QN_KERNEL_INLINE void subtract_diffusion(const fem_tensor_basis *basis, const qn_team *team,
                                         const element_pack *elements, const double *values,
                                         double *fluxes, double *tested) {
    EACH_AXIS(d) {
        int at[3];
        QN_TEAM_FOR(team, q, 0, points_of(basis)) {
            qn_pack gradient[3];
            place_in_cube(q, basis->points, at);
            const mapped_point point = map_point(basis, elements, at);
            gradient_at(basis, values, q, at, &point, gradient);
            const qn_pack flux = gradient[d] - point.shear[d] * gradient[0] / point.diagonal[0];
            qn_pack_store(fluxes + q * QN_PACK, point.volume * flux / point.diagonal[d]);
        }
        qn_team_barrier(team);
        QN_TEAM_FOR(team, q, 0, points_of(basis)) {
            place_in_cube(q, basis->points, at);
            qn_pack_store(tested + q * QN_PACK, qn_pack_load(tested + q * QN_PACK) -
                                                    slope_at(basis, true, fluxes, q, at, d));
        }
        qn_team_barrier(team);
    }
}

/* The elements of one launch share no node. */
QN_TEAM_KERNEL(bake_off_residual, k, team) {
    const fem_tensor_basis *basis = k->basis;
    const int64_t cube = points_of(basis) * QN_PACK;
    double *values = qn_team_scratch(team, double, RESIDUAL_CUBES *cube);
    double *tested = values + cube, *spare = tested + cube;
    const bool has_u = k->u.extent[0] > 0;
    element_pack elements;
    find_elements(k, team->league_rank, &elements);
    if (has_u) interpolate(k, team, &elements, spare, values);
    QN_TEAM_FOR(team, q, 0, points_of(basis)) {
        int at[3];
        qn_pack unused[3], balance = qn_pack_of(0);
        place_in_cube(q, basis->points, at);
        const mapped_point point = map_point(basis, &elements, at);
        if (k->source != 0) balance = k->source * exact_solution(&point, unused);
        if (has_u && !k->gradients) balance -= qn_pack_load(values + q * QN_PACK);
        qn_pack_store(tested + q * QN_PACK, point.volume * balance);
    }
    if (has_u && k->gradients) subtract_diffusion(basis, team, &elements, values, spare, tested);
    change_basis(team, basis, true, tested, spare);
    QN_TEAM_FOR(team, node, 0, fem_element_node_count(k->spec.order)) {
        int at[3];
        place_in_cube(node, basis->nodes, at);
        for (int lane = 0; lane < elements.live; lane++) {
            const int64_t *first = elements.first[lane];
            const int64_t x = first[0] + at[0], y = first[1] + at[1], z = first[2] + at[2];
            if (qn_box_contains(k->lattice.unknown, x, y, z))
                qn_at(k->sum, fem_node_index(&k->lattice, x, y, z)) += spare[node * QN_PACK + lane];
        }
    }
}

QN_TEAM_REDUCE_KERNEL(bake_off_error, k, team, sum, qn_sum_f64) {
    const fem_tensor_basis *basis = k->basis;
    const int64_t cube = points_of(basis) * QN_PACK;
    double *values = qn_team_scratch(team, double, ERROR_CUBES *cube);
    element_pack elements;
    find_elements(k, team->league_rank, &elements);
    interpolate(k, team, &elements, values + cube, values);
    qn_pack squares = qn_pack_of(0);
    QN_TEAM_FOR(team, q, 0, points_of(basis)) {
        int at[3];
        qn_pack exact[3], found[3];
        place_in_cube(q, basis->points, at);
        const mapped_point point = map_point(basis, &elements, at);
        const qn_pack error = qn_pack_load(values + q * QN_PACK) - exact_solution(&point, exact);
        if (k->gradients) {
            gradient_at(basis, values, q, at, &point, found);
            EACH_AXIS(d) squares += point.volume * (found[d] - exact[d]) * (found[d] - exact[d]);
        } else {
            squares += point.volume * error * error;
        }
    }
    *sum += qn_pack_sum(qn_pack_keep(qn_pack_first(elements.live), squares));
}

#if QN_PASS_HOST

/* The caller frees *copy, which the arguments borrow, even after a failure. */
static qn_status start_integral(const fem_node_space *space, const fem_tensor_basis *basis,
                                qn_u8_1d *copy, integral_args *args) {
    QN_TRY(qn_view_create(space->exec, copy, "basis", QN_DEVICE, sizeof *basis));
    args->spec = space->layout.spec;
    args->lattice = space->lattice;
    args->basis = (const void *)copy->data;
    return qn_copy_bytes(space->exec, copy->data, QN_DEVICE, basis, QN_HOST, sizeof *basis);
}

static qn_shape league_of(const qn_exec *exec, qn_box cells, int64_t points, int cubes) {
    const int64_t width = fem_pack_width(exec);
    const int size = (int)QN_MIN(qn_team_size(exec, 1), qn_round_up(points * points, 32));
    return qn_league(qn_ceil_div(qn_box_volume(cells), width), size, 1,
                     qn_scratch_bytes(double, cubes *points *points *points *width));
}

/* A colour has every second element along each axis. */
static qn_status add_colours(const fem_node_space *space, int points, integral_args args) {
    const qn_box elements = space->layout.elements;
    args.step = 2;
    for (int colour = 0; colour < COLOURS; colour++) {
        for (int axis = 0; axis < 3; axis++) {
            args.shift[axis] = colour >> axis & 1;
            args.cells.lo[axis] = (elements.lo[axis] + 1 - args.shift[axis]) / 2;
            args.cells.hi[axis] = (elements.hi[axis] + 1 - args.shift[axis]) / 2;
        }
        QN_TRY(qn_launch_with(space->exec, bake_off_residual,
                              league_of(space->exec, args.cells, points, RESIDUAL_CUBES), args));
    }
    return QN_OK;
}

qn_status fem_bake_off_add_residual(const fem_node_space *space, fem_bake_off_job job) {
    const int order = space->lattice.order;
    const fem_tensor_basis basis = job.kind >= FEM_PROBLEM_BP5
                                       ? fem_tensor_basis_of(order, FEM_LOBATTO, order + 1)
                                       : fem_tensor_basis_of(order, FEM_GAUSS, order + 2);
    integral_args args = {.gradients = !fem_is_projection(job.kind),
                          .source = job.loaded ? fem_bake_off_eigenvalue(job.kind) : 0};
    qn_u8_1d copy = {0};
    qn_status status = start_integral(space, &basis, &copy, &args);
    for (int c = 0; status == QN_OK && c < space->components; c++) {
        const int64_t first = c * space->component_stride;
        if (job.u.extent[0] > 0)
            args.u = qn_view_range(job.u, first, first + space->component_stride);
        args.sum = fem_space_component(space, job.sum, c);
        status = add_colours(space, basis.points, args);
    }
    qn_view_free(space->exec, &copy);
    QN_TRY(status);
    return fem_space_complete(space, job.sum);
}

qn_status fem_bake_off_error(const fem_node_space *space, qn_const_f64_1d component,
                             fem_error_norm norm, double *error) {
    const int order = space->lattice.order;
    const fem_tensor_basis basis = fem_tensor_basis_of(order, FEM_GAUSS, order + 4);
    integral_args args = {.cells = fem_layout_owned_elements(&space->layout),
                          .step = 1,
                          .gradients = norm == FEM_NORM_OF_GRADIENT,
                          .u = component};
    qn_u8_1d copy = {0};
    double square = 0;
    qn_status status = start_integral(space, &basis, &copy, &args);
    if (status == QN_OK)
        status = qn_reduce_with(space->exec, bake_off_error,
                                league_of(space->exec, args.cells, basis.points, ERROR_CUBES),
                                &square, QN_HOST, args);
    qn_view_free(space->exec, &copy);
    QN_TRY(status);
    *error = fem_error_from_squares(space->comm, square);
    return QN_OK;
}

#endif
