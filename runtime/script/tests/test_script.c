/* The script's machinery under a dialect of its own, with one fix and one compute. */
#include <quern/script.h>

#include <stdlib.h>

#include "testing/apps.h"
#include "testing/arrays.h"

struct qn_context {
    qn_columns set;
    qn_scope beads;
    int updates, order;
};

typedef struct {
    qn_script script;
    qn_context context;
} toy;

enum { BEADS = 10 };

/* compute numbers: two columns, with n and -2 n for bead n. Rank 0 has all beads. */
static qn_status define_numbers(qn_context *context, void *self, QN_UNUSED qn_args *args) {
    ((qn_source *)self)->scope = &context->beads;
    ((qn_source *)self)->columns = 2;
    return QN_OK;
}

static qn_status update_numbers(qn_context *context, void *self) {
    context->updates++;
    for (int column = 0; column < 2; column++) {
        double values[BEADS];
        for (int n = 0; n < BEADS; n++) values[n] = (1 - 3 * column) * (n + 1);
        const qn_f64_1d to = qn_field_column(&context->set, ((qn_source *)self)->values, column);
        QN_TRY(qn_copy_bytes(context->set.app->exec, to.data, QN_DEVICE, values, QN_HOST,
                             context->set.count * 8));
    }
    return QN_OK;
}

/* compute table: a global array of two rows and three columns, with 12 in row 1 and column 2. */
static qn_status define_table(QN_UNUSED qn_context *context, void *self, QN_UNUSED qn_args *args) {
    ((qn_source *)self)->rows = 2;
    ((qn_source *)self)->columns = 3;
    return QN_OK;
}

static qn_status update_table(QN_UNUSED qn_context *context, void *self) {
    memcpy(((qn_source *)self)->vector, (double[]){11, 12, 13, 21, 22, 23}, sizeof(double[6]));
    return QN_OK;
}

/* fix digit D: appends D to the context's number at stage 1. */
static qn_status define_digit(QN_UNUSED qn_context *context, void *self, qn_args *args) {
    ((qn_source *)self)->has_scalar = true;
    ((qn_source *)self)->scalar = (double)qn_arg_int(args, "digit", 0, 9);
    return qn_args_status(args);
}

static qn_status append_digit(qn_context *context, void *self) {
    context->order = 10 * context->order + (int)((qn_source *)self)->scalar;
    return QN_OK;
}

static const qn_style numbers = {.define = define_numbers, .update = update_numbers};
static const qn_style table = {.define = define_table, .update = update_table};
static const qn_style digit = {.define = define_digit, .at[1] = append_digit};
#define COMPUTES(X) X(numbers, "numbers") X(table, "table") X(qn_compute_reduce, "reduce")
#define FIXES(X) X(digit, "digit")
static const qn_keyword no_keywords[] = {{0}};
static const qn_script_dialect dialect = {.language = QN_DIALECT_SPARTA,
                                          .step_limit = 1000,
                                          .table_name = "stats",
                                          .box_commands = "create_box",
                                          .fixes = QN_STYLES(FIXES),
                                          .computes = QN_STYLES(COMPUTES),
                                          .keywords = no_keywords};

static int create(void **state) {
    static toy t;
    qn_app *app = *state;
    t = (toy){.context.beads = {.noun = "bead", .set = &t.context.set}};
    qn_script_create(app, &dialect, &t.context, &t.script);
    t.script.box = (qn_script_box){.exists = true, .dimension = 3, .hi = {4, 4, 4}};
    assert_ok(qn_columns_create(app, (qn_columns_options){0}, &t.context.set));
    assert_ok(qn_columns_extend(&t.context.set, app->rank == 0 ? BEADS : 0));
    *state = &t;
    return 0;
}

static int destroy(void **state) {
    toy *t = *state;
    qn_script_destroy(&t->script);
    qn_columns_destroy(&t->context.set);
    return 0;
}

static double value_of(toy *t, const char *name) {
    double value = NAN;
    assert_ok(qn_keyword_value(t, name, &value));
    return value;
}

static void a_compute_is_evaluated_once_a_step(void **state) {
    toy *t = *state;
    t->script.run.active = true;
    assert_ok(qn_compute_command(t, qn_test_args("n numbers")));
    assert_ok(qn_compute_command(t, qn_test_args("s reduce sum c_n[*]")));
    assert_ok(qn_compute_command(t, qn_test_args("m reduce min c_n[2]")));
    assert_true(value_of(t, "c_s[1]") == 55 && value_of(t, "c_s[2]") == -110);
    assert_true(value_of(t, "c_m") == -20);
    assert_int_equal(t->context.updates, 1);
    qn_clock_tick(&t->script.clock);
    assert_true(value_of(t, "c_m") == -20 && value_of(t, "step") == 1);
    assert_int_equal(t->context.updates, 2);
}

static void a_bad_reference_is_named(void **state) {
    toy *t = *state;
    double value;
    t->script.run.active = true;
    assert_ok(qn_compute_command(t, qn_test_args("n numbers")));
    assert_ok(qn_compute_command(t, qn_test_args("s reduce sum c_n[*]")));
    assert_fails(qn_compute_command(t, qn_test_args("s numbers")), QN_BAD_INPUT, "s");
    assert_fails(qn_keyword_value(t, "c_s[3]", &value), QN_BAD_INPUT, "c_s[3]");
    assert_fails(qn_keyword_value(t, "c_n", &value), QN_BAD_INPUT, "c_n");
    assert_ok(qn_uncompute_command(t, qn_test_args("n")));
    assert_fails(qn_keyword_value(t, "c_s[1]", &value), QN_BAD_INPUT, "c_n");
}

static void fixes_act_in_order_and_keep_their_place_when_replaced(void **state) {
    toy *t = *state;
    assert_ok(qn_fix_command(t, qn_test_args("a digit 1")));
    assert_ok(qn_fix_command(t, qn_test_args("b digit 2")));
    assert_ok(qn_fix_command(t, qn_test_args("c digit 3")));
    assert_ok(qn_fix_command(t, qn_test_args("a digit 7")));
    assert_ok(qn_unfix_command(t, qn_test_args("b")));
    assert_fails(qn_fix_command(t, qn_test_args("d digit 10")), QN_BAD_INPUT, "digit");
    assert_ok(qn_run_stage(t->script.fixes, 0));
    assert_ok(qn_run_stage(t->script.fixes, 1));
    assert_int_equal(t->context.order, 73);
}

static void a_block_includes_its_faces(void **state) {
    toy *t = *state;
    assert_ok(qn_region_command(t, qn_test_args("in block 1 2 INF INF 0 3")));
    assert_fails(qn_region_command(t, qn_test_args("in block 0 1 0 1 0 1")), QN_BAD_INPUT, "in");
    const qn_region *block = qn_named_find(t->script.regions, "in");
    assert_true(qn_region_contains(block, (double[]){2, -1e9, 0}));
    assert_false(qn_region_contains(block, (double[]){2.001, 1, 1}));
}

static void a_global_array_takes_a_row_and_a_column(void **state) {
    toy *t = *state;
    double value;
    t->script.run.active = true;
    assert_ok(qn_compute_command(t, qn_test_args("t table")));
    assert_true(value_of(t, "c_t[1][3]") == 13 && value_of(t, "c_t[2][1]") == 21);
    const char *const outside[] = {"c_t", "c_t[1]", "c_t[3][1]", "c_t[1][4]"};
    for (int n = 0; n < QN_COUNT_OF(outside); n++)
        assert_fails(qn_keyword_value(t, outside[n], &value), QN_BAD_INPUT, "to [2][3]");
    const char *const malformed[] = {"c_t[1][0]", "c_t[0][1]",    "c_t[1][]",
                                     "c_t[1][2",  "c_t[1][1][1]", "v_t[1][1]"};
    for (int n = 0; n < QN_COUNT_OF(malformed); n++)
        assert_fails(qn_reference_parse(malformed[n], &(qn_reference){0}), QN_BAD_INPUT,
                     malformed[n]);
    assert_ok(qn_compute_command(t, qn_test_args("n numbers")));
    assert_ok(qn_compute_command(t, qn_test_args("s reduce sum c_n[*]")));
    assert_fails(qn_keyword_value(t, "c_s[1][1]", &value), QN_BAD_INPUT, "no global array");
}

/* The points have whole coordinates, so many of them lie exactly on a boundary. */
static void regions_hold_what_their_formulas_say(void **state) {
    toy *t = *state;
    const char *const commands[] = {
        "a sphere 1 0 -1 5",          "b cylinder y 1 2 5 -2 3",
        "c plane 1 1 1 1 -2 3",       "d block -1 2 0 INF -3 3 side out",
        "e sphere 0 0 0 3 side out",  "f union 2 a b",
        "g intersect 3 f c d",        "h union 2 e g side out",
        "i cylinder x 0 1 2 INF INF", "j intersect 2 i a"};
    for (int n = 0; n < QN_COUNT_OF(commands); n++)
        assert_ok(qn_region_command(t, qn_test_args(commands[n])));
    for (int point = 0; point < 17 * 17 * 17; point++) {
        const int x = point % 17 - 8, y = point / 17 % 17 - 8, z = point / (17 * 17) - 8;
        const bool a = (x - 1) * (x - 1) + y * y + (z + 1) * (z + 1) <= 25;
        const bool b = (x - 1) * (x - 1) + (z - 2) * (z - 2) <= 25 && y >= -2 && y <= 3;
        const bool c = x - 2 * y + 3 * z >= 2, d = x < -1 || x > 2 || y < 0 || abs(z) > 3;
        const bool e = x * x + y * y + z * z > 9, g = (a || b) && c && d;
        const bool i = y * y + (z - 1) * (z - 1) <= 4;
        const bool holds[] = {a, b, c, d, e, a || b, g, !(e || g), i, i && a};
        for (int n = 0; n < QN_COUNT_OF(holds); n++) {
            const qn_region *region = qn_named_find(t->script.regions, (char[]){commands[n][0], 0});
            const double place[3] = {x, y, z};
            assert_int_equal(qn_region_contains(region, place), holds[n]);
            assert_true(!holds[n] || qn_block_contains(region->lo, region->hi, place));
        }
    }
}

static void a_bad_region_is_named(void **state) {
    toy *t = *state;
    assert_ok(qn_region_command(t, qn_test_args("a sphere 0 0 0 1")));
    assert_ok(qn_region_command(t, qn_test_args("b union 7 a a a a a a a")));
    const char *const faults[][2] = {
        {"r sphere 0 0 0 0", "radius"},          {"r cylinder w 0 0 1 0 1", "axis"},
        {"r cylinder z 0 0 1 2 1", "lower end"}, {"r plane 0 0 0 0 0 0", "normal"},
        {"r union 2 a missing", "missing"},      {"r union 3 a a", "region"},
        {"r intersect 2 b b", "at most 16"},     {"r sphere 0 0 0 1 side up", "side"}};
    for (int n = 0; n < QN_COUNT_OF(faults); n++)
        assert_fails(qn_region_command(t, qn_test_args(faults[n][0])), QN_BAD_INPUT, faults[n][1]);
    assert_null(qn_named_find(t->script.regions, "r"));
}

static void a_number_list_has_ranges_or_a_comparison(QN_UNUSED void **state) {
    /* Each with the digits that it selects. */
    const char *const lists[][2] = {
        {"< 2", "01"}, {"<= 2", "012"},       {"> 7", "89"},     {">= 7", "789"},
        {"== 4", "4"}, {"!= 4", "012356789"}, {"<> 3 5", "345"}, {"7 1:2 3:9:3", "123679"}};
    for (int n = 0; n < QN_COUNT_OF(lists); n++) {
        qn_number_list list = {0};
        assert_ok(qn_number_list_take(qn_test_args(lists[n][0]), &list));
        for (int number = 0; number < 10; number++)
            assert_int_equal(qn_number_list_has(&list, number),
                             strchr(lists[n][1], '0' + number) != NULL);
        free(list.of);
    }
    const char *const faults[] = {"", "-1", "1:5:0", "1:2:3:4", "1:", "<", "<> 1", "< 1 2"};
    for (int n = 0; n < QN_COUNT_OF(faults); n++) {
        qn_number_list list = {0};
        assert_int_equal(qn_number_list_take(qn_test_args(faults[n]), &list), QN_BAD_INPUT);
        free(list.of);
    }
}

static void a_run_reads_its_options(void **state) {
    toy *t = *state;
    qn_run run;
    t->script.clock.step = 30;
    assert_ok(
        qn_run_read(&t->script, qn_test_args("50 upto start 10 stop 90 post no"), NULL, &run));
    assert_true(run.first == 30 && run.last == 50 && run.ramp_first == 10 && run.ramp_last == 90);
    assert_true(run.pre && !run.post);
    assert_int_equal(qn_run_read(&t->script, qn_test_args("20 upto"), NULL, &run), QN_BAD_INPUT);
    assert_int_equal(qn_run_read(&t->script, qn_test_args("971"), NULL, &run), QN_BAD_INPUT);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, create, destroy)

int run_tests_on_ranks(void) {
    const struct CMUnitTest tests[] = {TEST(a_compute_is_evaluated_once_a_step),
                                       TEST(a_bad_reference_is_named),
                                       TEST(fixes_act_in_order_and_keep_their_place_when_replaced),
                                       TEST(a_block_includes_its_faces),
                                       TEST(a_global_array_takes_a_row_and_a_column),
                                       TEST(regions_hold_what_their_formulas_say),
                                       TEST(a_bad_region_is_named),
                                       TEST(a_number_list_has_ranges_or_a_comparison),
                                       TEST(a_run_reads_its_options)};
    return qn_test_each_app(tests);
}
