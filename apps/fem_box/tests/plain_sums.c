#include "tests/plain_sums.h"

static int degree_of(const fem_mesh_spec *mesh) {
    return fem_mesh_has_bubble(mesh) ? mesh->order : 1;
}

typedef struct {
    int count;
    double point[FEM_MAX_POINTS_1D], weight[FEM_MAX_POINTS_1D];
} line_rule;

/* Legendre's polynomial of degree n, and that of degree n - 1. */
static double legendre(int n, double x, double *lower) {
    double value = 1;
    *lower = 0;
    for (int k = 1; k <= n; k++) {
        const double next = ((2 * k - 1) * x * value - (k - 1) * *lower) / k;
        *lower = value;
        value = next;
    }
    return value;
}

/* By Newton's method from Chebyshev's points. */
static line_rule rule_of(bool lobatto, int count) {
    const int n = count - lobatto;
    line_rule rule = {.count = count};
    for (int i = 0; i < count; i++) {
        double x = -cos(M_PI * (lobatto ? i : i + 0.5) / n), value = 0, lower = 0;
        for (int step = 0; step < 20; step++) {
            value = legendre(n, x, &lower);
            x -= lobatto ? (x * value - lower) / (count * value)
                         : value * (x * x - 1) / (n * (x * value - lower));
        }
        rule.point[i] = (1 + x) / 2;
        rule.weight[i] =
            lobatto ? 1 / (n * count * value * value) : (1 - x * x) / (n * n * lower * lower);
    }
    return rule;
}

/* The value of each node's shape function at a point, and then its three slopes. */
static void shapes_at(const line_rule *nodes, const double point[3], double (*shapes)[4]) {
    const int n = nodes->count;
    double value[3][FEM_MAX_NODES_1D] = {{0}}, slope[3][FEM_MAX_NODES_1D] = {{0}};
    for (int d = 0; d < 3; d++) {
        for (int a = 0; a < n; a++) {
            value[d][a] = 1;
            for (int b = 0; b < n; b++) {
                if (b == a) continue;
                const double gap = nodes->point[a] - nodes->point[b];
                slope[d][a] = (slope[d][a] * (point[d] - nodes->point[b]) + value[d][a]) / gap;
                value[d][a] *= (point[d] - nodes->point[b]) / gap;
            }
        }
    }
    for (int a = 0; a < n * n * n; a++) {
        const int x = a % n, y = a / n % n, z = a / (n * n);
        shapes[a][0] = value[0][x] * value[1][y] * value[2][z];
        shapes[a][1] = slope[0][x] * value[1][y] * value[2][z];
        shapes[a][2] = value[0][x] * slope[1][y] * value[2][z];
        shapes[a][3] = value[0][x] * value[1][y] * slope[2][z];
    }
}

/* By elimination, which needs no pivots for these elements. Gives the determinant. */
static double invert(double m[3][3]) {
    double determinant = 1;
    for (int k = 0; k < 3; k++) {
        const double pivot = m[k][k];
        determinant *= pivot;
        m[k][k] = 1;
        for (int j = 0; j < 3; j++) m[k][j] /= pivot;
        for (int i = 0; i < 3; i++) {
            if (i == k) continue;
            const double factor = m[i][k];
            m[i][k] = 0;
            for (int j = 0; j < 3; j++) m[i][j] -= factor * m[k][j];
        }
    }
    return determinant;
}

enum { MOST_NODES = FEM_MAX_NODES_1D * FEM_MAX_NODES_1D * FEM_MAX_NODES_1D };

typedef struct {
    line_rule nodes, map_nodes;
    double corners[FEM_MAX_ELEMENT_NODES][3];
    int64_t id[MOST_NODES];
    bool kept[MOST_NODES];
    double u[MOST_NODES], state[MOST_NODES];
} plain_element;

static void node_of(const fem_mesh_spec *mesh, int64_t element, int degree, int a, int64_t at[3]) {
    for (int d = 0; d < 3; element /= mesh->elements[d++], a /= degree + 1)
        at[d] =
            mesh->order * (element % mesh->elements[d]) + a % (degree + 1) * mesh->order / degree;
}

/* An entry of the element's matrix is the sum over the points of test . weights . trial, where both
 * are a shape function's value and gradient. */
static void add_point(const tensor_case *with, const plain_element *element, const double point[3],
                      double weight, outcome *sums) {
    const fem_problem_kind kind = with->method.kind;
    const int nodes = fem_element_node_count(with->mesh.order);
    static double shapes[MOST_NODES][4];
    double position[3] = {0}, inverse[3][3] = {{0}}, trial[4] = {0}, state = 0;
    shapes_at(&element->map_nodes, point, shapes);
    for (int a = 0; a < fem_element_node_count(degree_of(&with->mesh)); a++) {
        for (int d = 0; d < 3; d++) {
            position[d] += shapes[a][0] * element->corners[a][d];
            for (int s = 0; s < 3; s++) inverse[d][s] += shapes[a][1 + s] * element->corners[a][d];
        }
    }
    weight *= invert(inverse);
    shapes_at(&element->nodes, point, shapes);
    for (int a = 0; a < nodes; a++) {
        const double slope[3] = {shapes[a][1], shapes[a][2], shapes[a][3]};
        for (int d = 0; d < 3; d++)
            shapes[a][1 + d] =
                slope[0] * inverse[0][d] + slope[1] * inverse[1][d] + slope[2] * inverse[2][d];
        for (int i = 0; i < 4; i++) trial[i] += shapes[a][i] * element->u[a];
        state += shapes[a][0] * element->state[a];
    }
    const qn_pack conductivity = fem_conductivity(kind, qn_pack_of(position[0]),
                                                  qn_pack_of(position[1]), qn_pack_of(position[2]));
    const double k = fem_is_projection(kind) ? 0 : qn_pack_lane(conductivity, 0);
    const double mass = kind == FEM_PROBLEM_FENL ? 2 * state : fem_is_projection(kind);
    const double weights[4] = {weight * mass, weight * k, weight * k, weight * k};
    for (int a = 0; a < nodes; a++) {
        double product = 0, diagonal = 0;
        for (int i = 0; i < 4 && element->kept[a]; i++) {
            product += shapes[a][i] * weights[i] * trial[i];
            diagonal += shapes[a][i] * weights[i] * shapes[a][i];
        }
        sums->out[element->id[a]] += product;
        sums->diagonal[element->id[a]] += diagonal;
    }
}

outcome plain_sums(const tensor_case *with, bool unconstrained) {
    const fem_mesh_spec *mesh = &with->mesh;
    const fem_problem_kind kind = with->method.kind;
    const bool lobatto = kind >= FEM_PROBLEM_BP5;
    const int n = mesh->order + (fem_is_bake_off(kind) && !lobatto ? 2 : 1);
    const line_rule rule = rule_of(lobatto, n);
    const qn_box unknown = fem_unknown_nodes(kind, mesh);
    outcome sums = {new_field(with), new_field(with)};
    plain_element element = {rule_of(true, mesh->order + 1), rule_of(true, degree_of(mesh) + 1)};
    for (int64_t e = 0; e < mesh->elements[0] * mesh->elements[1] * mesh->elements[2]; e++) {
        int64_t at[3];
        for (int a = 0; a < fem_element_node_count(degree_of(mesh)); a++) {
            node_of(mesh, e, degree_of(mesh), a, at);
            moved_point(mesh, at, element.corners[a]);
        }
        for (int a = 0; a < fem_element_node_count(mesh->order); a++) {
            node_of(mesh, e, mesh->order, a, at);
            element.id[a] = global_id(mesh, at);
            element.kept[a] = unconstrained || qn_box_contains(unknown, at[0], at[1], at[2]);
            element.u[a] = element.kept[a] * noise(SEED_U, element.id[a]);
            element.state[a] = noise(SEED_STATE, element.id[a]);
        }
        for (int q = 0; q < n * n * n; q++) {
            const int x = q % n, y = q / n % n, z = q / (n * n);
            add_point(with, &element, (double[]){rule.point[x], rule.point[y], rule.point[z]},
                      rule.weight[x] * rule.weight[y] * rule.weight[z], &sums);
        }
    }
    for (int64_t nodes = node_count(mesh), i = nodes; i < 3 * nodes; i++) {
        sums.out[i] = multiples[i / nodes] * sums.out[i % nodes];
        sums.diagonal[i] = sums.diagonal[i % nodes];
    }
    return sums;
}
