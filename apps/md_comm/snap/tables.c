#include "snap/tables.h"

#include <quern/pack.h>
#include <stdlib.h>

#include "snap/coupling.h"

enum { SIDE = MD_TWOJMAX_LIMIT + 1, FAMILY_LIMIT = SIDE * (SIDE + 1) / 2 };

/* Tables are made in host memory, and `count` says how much of each is filled. */
typedef struct {
    qn_exec *exec;
    md_snap_tables host;
    md_triple triples[MD_COMPONENT_LIMIT];
    int words;
} builder;

/* Adds factor (1 + s)^p (1 - s)^q / 2^(p + q) to a polynomial. */
static void add_term(double *polynomial, double factor, int p, int q) {
    for (int i = 0; i <= p; i++)
        for (int j = 0; j <= q; j++)
            polynomial[i + j] +=
                ldexp(factor, -p - q) * md_binomial(p, i) * md_binomial(q, j) * (j % 2 ? -1 : 1);
}

/* u_j[m, n] is a multiple of the coefficient of y^n in (a - b y)^(j - m) (conj b + conj a y)^m. */
static void find_polynomial(int j, int m, int n, double *polynomial) {
    for (int t = 0; t <= m; t++)
        add_term(polynomial, ((n - t) % 2 ? -1 : 1) * md_binomial(j - m, n - t) * md_binomial(m, t),
                 t, m - t);
    for (int t = 0; t <= m; t++) polynomial[t] *= sqrt(md_binomial(j, m) / md_binomial(j, n));
}

static qn_status list_families(builder *b) {
    md_snap_tables *host = &b->host;
    const int twojmax = host->parameters.twojmax, count = (twojmax + 1) * (twojmax + 2) / 2;
    QN_TRY(qn_view_create(b->exec, &host->families, "SNAP families", QN_HOST, count));
    md_family *family = host->families.data;
    int terms = 0;
    for (int16_t alpha = 0; alpha <= twojmax; alpha++) {
        for (int16_t beta = 0; alpha + beta <= twojmax; beta++, family++) {
            const int16_t members = (int16_t)((twojmax - alpha - beta) / 2 + 1);
            *family = (md_family){
                alpha, beta, 0, members, host->moments, terms, terms + members * members};
            host->moments += members * (1 + md_is_paired(alpha, beta));
            terms = family->end;
        }
    }
    QN_TRY(qn_view_create(b->exec, &host->polynomials, "SNAP polynomials", QN_HOST, terms));
    for (family = host->families.data; family < host->families.data + count; family++)
        for (int k = 0; k < family->count; k++)
            find_polynomial(family->alpha + family->beta + 2 * k, k, k + family->beta,
                            &qn_at(host->polynomials, family->begin + k * family->count));
    return QN_OK;
}

static md_family task_of(const md_family *family, int first, int count, int begin) {
    md_family task = *family;
    task.first = (int16_t)first;
    task.count = (int16_t)count;
    task.place += first * (1 + md_is_paired(task.alpha, task.beta));
    task.begin = task.end = begin;
    return task;
}

/* What a member's products are multiplied by: a row of `linear`, and a number. */
typedef struct {
    int row;
    double factor;
} multiplier;

/* B / (j + 1) is symmetric in its three spins. So the derivative of a component by one of its
 * matrices is the coupling of the two others, once for each time that the matrix occurs. */
static multiplier derivative_by(const builder *b, int j1, int j2, int j) {
    const int largest = QN_MAX(j1, j), least = QN_MIN(j2, j),
              middle = j1 + j2 + j - largest - least;
    for (int l = 0; l < b->host.components; l++)
        if (b->triples[l].j == largest && b->triples[l].j1 == middle && b->triples[l].j2 == least)
            return (multiplier){l, (1 + (j1 == j) + (j2 == j)) * (largest + 1.0) / (j + 1)};
    return (multiplier){0, 0};
}

/* Extends the task, which is the latest, by the run of spins j1 >= j2 unless that is empty. */
static qn_status add_run(builder *b, md_family *task, int j1, int j2, const multiplier *by) {
    const int lowest = task->alpha + task->beta, m_sum = (j1 + j2 - lowest) / 2;
    if (j1 + j2 < lowest || (j1 + j2 - lowest) % 2 != 0) return QN_OK;
    QN_TRY(qn_view_reserve(b->exec, &b->host.products,
                           b->words + 2 + SIDE * SIDE * (1 + MD_TASK_MEMBERS)));
    const int n_sum = m_sum + task->beta;
    double of_row[MD_TASK_MEMBERS][SIDE], of_column[MD_TASK_MEMBERS][SIDE];
    uint64_t *head = b->host.products.data + b->words, *word = head + 1;
    *head = 0;
    for (int c = 0; c < task->count; c++) {
        const md_triple spins = {j1, j2, lowest + 2 * (task->first + c)};
        *head |= (uint64_t)by[c].row << 8 * c;
        for (int m1 = 0; m1 <= j1; m1++) {
            of_row[c][m1] = by[c].factor * md_clebsch_gordan(spins, m1, m_sum - m1);
            of_column[c][m1] = md_clebsch_gordan(spins, m1, n_sum - m1);
        }
    }
    for (int m1 = QN_MAX(m_sum - j2, 0); m1 <= QN_MIN(m_sum, j1); m1++) {
        for (int n1 = QN_MAX(n_sum - j2, 0); n1 <= QN_MIN(n_sum, j1); n1++) {
            const uint64_t first = md_element_place(j1, m1, n1),
                           second = md_element_place(j2, m_sum - m1, n_sum - n1);
            const uint64_t turned_first = md_element_place(j1, n1, m1),
                           turned_second = md_element_place(j2, n_sum - n1, m_sum - m1);

            /* Within one matrix each product comes twice. */
            const double times = j1 != j2 || first == second ? 1 : first < second ? 2 : 0;
            bool counts = false;
            word[0] = first | second << 16 | turned_first << 32 | turned_second << 48;
            for (int c = 0; c < task->count; c++) {
                const double coefficient = times * of_row[c][m1] * of_column[c][n1];
                word[1 + c] = qn_bits_of_f64(coefficient);
                counts |= coefficient != 0;
            }
            word += counts ? 1 + task->count : 0;
            *head += (uint64_t)counts << 32;
        }
    }
    b->host.flops +=
        (double)(*head >> 32) * (1 + md_is_paired(task->alpha, task->beta)) * (6 + 4 * task->count);
    if (word > head + 1) task->end = b->words += (int)(word - head);
    return QN_OK;
}

static qn_status add_runs(builder *b, md_family *task) {
    for (int j1 = 0; j1 <= b->host.parameters.twojmax; j1++) {
        for (int j2 = 0; j2 <= j1; j2++) {
            multiplier by[MD_TASK_MEMBERS] = {0};
            for (int c = 0; c < task->count; c++)
                by[c] = derivative_by(b, j1, j2, task->alpha + task->beta + 2 * (task->first + c));
            QN_TRY(add_run(b, task, j1, j2, by));
        }
    }
    return QN_OK;
}

static int cost_of(const md_family *task) {
    const int lines = 1 + md_is_paired(task->alpha, task->beta);
    return (task->end - task->begin) / (1 + task->count) * (2 + lines * (4 + task->count));
}

static int longest_first(const void *left, const void *right) {
    const md_family *a = left, *b = right;
    return cost_of(a) != cost_of(b) ? cost_of(b) - cost_of(a) : a->place - b->place;
}

static qn_status list_tasks(builder *b) {
    md_snap_tables *host = &b->host;
    int count = 0;
    QN_TRY(qn_view_create(b->exec, &host->tasks, "SNAP tasks", QN_HOST, 2 * FAMILY_LIMIT));
    for (int n = 0; n < host->families.extent[0]; n++) {
        const md_family *family = &qn_at(host->families, n);
        for (int first = 0; first < family->count; first += MD_TASK_MEMBERS) {
            md_family *task = &qn_at(host->tasks, count++);
            *task =
                task_of(family, first, QN_MIN(family->count - first, MD_TASK_MEMBERS), b->words);
            QN_TRY(add_runs(b, task));
        }
    }
    qsort(host->tasks.data, (size_t)count, sizeof(md_family), longest_first);
    return qn_view_resize(b->exec, &host->tasks, count);
}

static qn_status list_component_tasks(builder *b) {
    md_snap_tables *host = &b->host;
    const multiplier one[MD_TASK_MEMBERS] = {{host->components, 1}};
    int count = 0;
    QN_TRY(qn_view_create(b->exec, &host->first_task, "SNAP tasks", QN_HOST, host->components + 1));
    QN_TRY(qn_view_create(b->exec, &host->component_tasks, "SNAP tasks", QN_HOST,
                          host->components * host->families.extent[0]));
    for (int l = 0; l < host->components; l++) {
        const md_triple spins = b->triples[l];
        for (int n = 0; n < host->families.extent[0]; n++) {
            const md_family *family = &qn_at(host->families, n);
            const int above = spins.j - family->alpha - family->beta;
            if (above < 0 || above % 2 != 0) continue;
            md_family *task = &qn_at(host->component_tasks, count++);
            *task = task_of(family, above / 2, 1, b->words);
            QN_TRY(add_run(b, task, spins.j1, spins.j2, one));
        }
        qn_at(host->first_task, l + 1) = count;
    }
    return qn_view_resize(b->exec, &host->component_tasks, count);
}

/* A linear potential has what bzeroflag subtracts in its constant. */
static void fill_element(md_snap_tables *host, int e, const md_snap_element *element) {
    const int components = host->components;
    const double *coeff = element->coeffs;
    double constant = *coeff++;
    for (int l = 0; l < components; l++, coeff++) {
        qn_at(host->linear, l, e) = *coeff;
        if (!host->parameters.quadratic) constant -= *coeff * qn_at(host->lone_value, l);
    }
    qn_at(host->linear, components, e) = 1;
    qn_at(host->linear, components + 1, e) = constant;
    qn_at(host->radius, e) = element->radius;
    qn_at(host->weight, e) = element->weight;
    for (int l = 0; host->parameters.quadratic && l < components; l++)
        for (int m = l; m < components; m++)
            qn_at(host->quadratic, l, m, e) = qn_at(host->quadratic, m, l, e) = *coeff++;
}

static qn_status list_elements(builder *b, const md_snap_files *files) {
    md_snap_tables *host = &b->host;
    const int row = QN_MAX(files->elements + 1, QN_MAX_PACK), components = host->components;
    const int side = host->parameters.quadratic ? components : 0;
    QN_TRY(qn_view_create(b->exec, &host->radius, "SNAP radii", QN_HOST, row));
    QN_TRY(qn_view_create(b->exec, &host->weight, "SNAP weights", QN_HOST, row));
    QN_TRY(qn_view_create(b->exec, &host->linear, "SNAP linear", QN_HOST, components + 2, row));
    QN_TRY(qn_view_create(b->exec, &host->quadratic, "SNAP quadratic", QN_HOST, side, side, row));
    QN_TRY(qn_view_create(b->exec, &host->lone_value, "SNAP lone atom", QN_HOST, components));
    for (int l = 0; host->parameters.bzero && l < components; l++)
        qn_at(host->lone_value, l) = b->triples[l].j + 1;
    for (int e = 1; e <= files->elements; e++) fill_element(host, e, &files->element[e - 1]);
    return QN_OK;
}

#define EACH_VECTOR(X)                                                                             \
    X(families)                                                                                    \
    X(polynomials)                                                                                 \
    X(tasks)                                                                                       \
    X(products) X(element_of) X(radius) X(weight) X(lone_value) X(component_tasks) X(first_task)

static qn_status copy_to_device(qn_exec *exec, const md_snap_tables *host, md_snap_tables *to) {
#define COPY(name, ...)                                                                            \
    QN_TRY(qn_view_create(exec, &to->name, "SNAP " #name, QN_UNINITIALIZED, __VA_ARGS__));         \
    if (qn_view_size(to->name) > 0) QN_TRY(qn_view_copy(exec, to->name, host->name));
#define COPY_VECTOR(name) COPY(name, host->name.extent[0])
    EACH_VECTOR(COPY_VECTOR)
    COPY(linear, host->linear.extent[0], host->linear.extent[1])
    COPY(quadratic, host->quadratic.extent[0], host->quadratic.extent[1], host->quadratic.extent[2])
    to->parameters = host->parameters;
    to->components = host->components;
    to->moments = host->moments;
    to->flops = host->flops;
    return QN_OK;
}

static qn_status build(builder *b, const md_snap_files *files, const int32_t *element_of,
                       int types) {
    md_snap_tables *host = &b->host;
    host->parameters = files->parameters;
    host->components = md_list_triples(host->parameters.twojmax, b->triples);
    QN_TRY(qn_view_create(b->exec, &host->element_of, "SNAP elements", QN_HOST, types + 1));
    for (int type = 1; type <= types; type++) qn_at(host->element_of, type) = element_of[type];
    QN_TRY(qn_view_create(b->exec, &host->products, "SNAP products", QN_HOST, 0));
    QN_TRY(list_families(b));
    QN_TRY(list_tasks(b));
    if (host->parameters.quadratic) QN_TRY(list_component_tasks(b));
    return list_elements(b, files);
}

qn_status md_make_snap_tables(qn_exec *exec, const md_snap_files *files, const int32_t *element_of,
                              int types, md_snap_tables *tables) {
    builder b = {.exec = exec};
    qn_status status = build(&b, files, element_of, types);
    if (status == QN_OK) status = copy_to_device(exec, &b.host, tables);
    md_snap_tables_free(exec, &b.host);
    return status;
}

void md_snap_tables_free(qn_exec *exec, md_snap_tables *tables) {
#define FREE(name) qn_view_free(exec, &tables->name);
    EACH_VECTOR(FREE)
    FREE(linear)
    FREE(quadratic)
}
