/* The script's machinery under a dialect of its own, with one fix and one compute. */
#include <quern/script.h>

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
static const qn_style digit = {.define = define_digit, .at[1] = append_digit};
#define COMPUTES(X) X(numbers, "numbers") X(qn_compute_reduce, "reduce")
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
    const struct CMUnitTest tests[] = {
        TEST(a_compute_is_evaluated_once_a_step), TEST(a_bad_reference_is_named),
        TEST(fixes_act_in_order_and_keep_their_place_when_replaced),
        TEST(a_block_includes_its_faces), TEST(a_run_reads_its_options)};
    return qn_test_each_app(tests);
}
