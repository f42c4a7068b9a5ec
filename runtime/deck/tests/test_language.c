/* The deck language, through a command that notes the words it is given. */
#include "deck/interpreter.h"
#include "testing/backends.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static qn_buffer heard;

static qn_status command_say(QN_UNUSED void *state, qn_args *args) {
    while (qn_args_left(args)) qn_buffer_print(&heard, "[%s]", qn_arg_word(args, "word"));
    return QN_OK;
}

static qn_status command_count(QN_UNUSED void *state, qn_args *args) {
    qn_buffer_print(&heard, "[%" PRId64 "]", qn_arg_int(args, "the count", 1, INT64_MAX));
    return qn_args_status(args);
}

static qn_status keyword(QN_UNUSED void *state, const char *name, double *value) {
    const double values[] = {300, 7, NAN};
    const int index = qn_find_choice(name, "temp|c_a[2]|press");
    if (index < 0) return qn_fail_unknown("keyword", name, "temp|press");
    *value = values[index];
    return QN_OK;
}

static qn_status run_in(qn_dialect dialect, const char *text) {
    static const qn_command commands[] = {
        {"say", "", "", command_say}, {"count", "", "", command_count}, {0}};
    const qn_language language = {dialect, commands, "minimize", keyword};
    const char *const values[] = {"1", "2"};
    qn_deck *deck = NULL;
    qn_buffer_free(&heard);
    assert_ok(qn_deck_create(&language, NULL, NULL, NULL, &deck));
    assert_ok(qn_deck_define(deck, "flag", values, 2));
    const qn_status status = qn_deck_run_string(deck, "in", text);
    qn_deck_destroy(deck);
    return status;
}

#define assert_says(text, words)                                                                   \
    do {                                                                                           \
        assert_ok(run_in(QN_DIALECT_LAMMPS, text));                                                \
        assert_string_equal(qn_buffer_text(&heard), words);                                        \
    } while (0)

#define assert_refuses(text, message)                                                              \
    assert_fails(run_in(QN_DIALECT_LAMMPS, text), QN_BAD_INPUT, message)

static void save(const char *name, const char *text) {
    FILE *file = fopen(name, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static void lines_are_joined_then_cut_then_split(QN_UNUSED void **state) {
    assert_says("say a\tb#c\n\n  say 'd # $e' \"it's\" '' don't # won't",
                "[a][b][d # $e][it's][][don't]");
    assert_says("say a& \r\nb &\nc", "[ab][c]");
    assert_says("say a # comment &\nsay swallowed\nsay b &", "[a][b]");
    assert_says("say \"\"\"one\n\"two\" # $x\n\"\"\" end", "[one\n\"two\" # $x\n][end]");
    assert_refuses("say a &\n b\nsay \"c", "in:3: the quote \" is never closed");
    assert_refuses("say 'a'b", "a blank must follow");
    assert_refuses("\nsay \"\"\"a\nb\n", "in:2: the quote");
}

static void dollars_are_replaced(QN_UNUSED void **state) {
    assert_says("variable x index 4\nvariable xy index 5\nsay $xy ${xy} $(v_xy*(1+1))",
                "[4y][5][10]");
    assert_says("variable t equal 1/3\nsay $t $(v_t) $(v_t:%.3f) $(10^15)",
                "[0.333333333333333][0.33333333333333331483][0.333][1000000000000000]");
    assert_says("variable s string \"a b\"\nsay $s", "[a][b]");
    assert_refuses("say $(1+2", "lacks its closing bracket");
    assert_refuses("say $", "a name must follow $");
    assert_refuses("say ${flog}", "unknown variable 'flog'; did you mean 'flag'?");
    assert_refuses("say $(1:%s)", "not a format");
}

static void variables_keep_their_styles(QN_UNUSED void **state) {
    assert_says("variable flag index 9\nsay ${flag}", "[1]");
    assert_says("variable a equal 1\nvariable b equal $a+10*v_a\nvariable a equal $a+1\nsay $b",
                "[21]");
    assert_says("variable a index 1\nvariable a delete\nvariable a string x\nsay $a", "[x]");
    assert_says("variable a equal PI\nvariable f format a %.2f\nsay $f $(100*v_f:%g)",
                "[3.14][314]");
    setenv("QUERN_TEST_WORD", "here", 1);
    assert_says("variable e getenv QUERN_TEST_WORD\nsay $e", "[here]");
    assert_refuses("variable flag equal 3", "-var cannot set flag");
    assert_refuses("variable a equal 1\nvariable a string x",
                   "in:2: variable a already has another");
    assert_refuses("variable a equal 1 + 2", "must stand in quotes");
    assert_refuses("variable a-b index 1", "only letters, digits and underscores");
    assert_refuses("variable a atom x", "atom is not supported");
    assert_refuses("variable a eqaul 1", "did you mean 'equal'?");
    assert_refuses("variable a equal v_b\nvariable b equal v_a\nsay $a",
                   "in:3: variable a depends on itself");
    assert_refuses("variable a index 1,5\nsay $(v_a)", "decimal comma");
}

static void formulas_follow_the_peers_precedence(QN_UNUSED void **state) {
    assert_says("say $(-2^2) $(2^3^2) $(2^-1) $(7-2-1) $(1+2*3) $(-7%4) $(8/4/2)",
                "[4][64][0.5][4][7][-3][1]");
    assert_says("say $(1<2==1) $(1||0&&0) $(!0+1) $(1|^1) $(2>=2) $(2!=2) $(yes+off)",
                "[1][1][2][0][1][0][1]");
    assert_says("say $(log(1e3)) $(ln(1)) $(round(-2.5)) $(max(1, 2)) $(ternary(0,1,2)) $(.5e1)",
                "[3][0][-2][2][2][5]");
    assert_says("say $(round(2.5)) $(round(-0.5)) $(round(-2.6)) $(round(0.49999999999999994))",
                "[3][0][-3][0]");
    assert_says("say $(temp+c_a[1+1])", "[307]");
    static const char *const bad[][2] = {{"say $(1/0)", "division by zero"},
                                         {"say $(sqrt(-1))", "sqrt(-1) has no finite"},
                                         {"say $(10^400)", "has no finite value"},
                                         {"say $(1e400)", "too large"},
                                         {"say $(1+)", "ends where"},
                                         {"say $(1,5)", "decimal comma"},
                                         {"say $(\u22121)", "typographic minus"},
                                         {"say $(sqr(4))", "did you mean 'sqrt'?"},
                                         {"say $(tmep)", "did you mean 'temp'?"},
                                         {"say $(flag)", "write v_flag"},
                                         {"say $(c_a[0])", "positive integer"},
                                         {"say $(0x10)", "expected an operator"}};
    for (int b = 0; b < QN_COUNT_OF(bad); b++) assert_refuses(bad[b][0], bad[b][1]);
    assert_fails(run_in(QN_DIALECT_LAMMPS, "say $(press)"), QN_CHECK_FAILED, "press is not finite");
}

static void conditions_choose_one_branch(QN_UNUSED void **state) {
    assert_says("if '${flag} > 0' then 'say a' 'say b' else 'say c'", "[a][b]");
    assert_says("if 0 then 'say a' elif '1 && (2 < 3)' 'say b' elif 1/0 'say c' else 'say d'",
                "[b]");
    assert_says("if 0 then 'say a' elif 0 'say b' else \"if 1 then 'say ${flag}'\"", "[1]");
    assert_says("if 'lj/cut == lj/cut && 2d != 3d && (1e-3 != none) && 1.0 == 1' then 'say a'",
                "[a]");
    assert_says("if './a.h5 == none || -1 > 0' then 'say a'", "");
    assert_refuses("if 'step > 1' then 'say a'", "'step' in the condition");
    assert_refuses("if 1 > 0 then 'say a'", "'then' must follow");
    assert_refuses("if 1 then", "a branch has no command");
    assert_refuses("\nif 1 then 'count x'", "in:2: count: the count 'x'");
}

static void loops_end_when_a_variable_does(QN_UNUSED void **state) {
    assert_says("label a\nvariable i loop 9 10 pad\nlabel b\nsay ${flag}$i\nnext i\njump SELF b\n"
                "next flag\njump SELF a\nsay end",
                "[109][110][209][210][end]");
    assert_says("variable i loop 9\nlabel a\nif '$i > 2' then 'jump SELF b' 'say skipped'\nsay $i\n"
                "next i\njump SELF a\nlabel b\nquit\nsay unreached",
                "[1][2]");
    assert_refuses("jump SELF nowhere", "in:1: jump: in has no line 'label nowhere'");
    assert_refuses("variable a equal 1\nnext a", "not an index, loop or file variable");
    assert_refuses("quit 3", "quit 3");
}

static void files_include_and_jump_to_others(QN_UNUSED void **state) {
    char folder[] = P_tmpdir "/quern_deck_XXXXXX";
    assert_int_equal(chdir(mkdtemp(folder)), 0);
    save("a", "say a\njump b here\nsay unreached");
    save("b", "say unreached\nlabel here\nsay b\n");
    assert_says("include a\nsay back", "[a][b][back]");
    save("b", "label here\ninclude b");
    assert_refuses("include b", "b:2: b includes itself");
    save("a", "# values\n5 x\r\n6\n");
    assert_says("variable v file a\nlabel l\nsay $v\nnext v\njump SELF l", "[5][6]");
    assert_says("print 'say ${flag}' file a\nprint 'say x' append a screen no\ninclude a",
                "[1][x]");
    assert_refuses("\ninclude c", "in:2: cannot find the file 'c'");
    assert_refuses("include .", "Is a directory");
    assert_int_equal(unlink("a") | unlink("b") | chdir("/") | rmdir(folder), 0);
}

static void dialects_differ_on_reals_for_integers(QN_UNUSED void **state) {
    assert_refuses("count 3.9", "in:1: count: the count '3.9' is not an integer");
    assert_ok(run_in(QN_DIALECT_SPARTA, "count 3.9\ncount 1e3"));
    assert_string_equal(qn_buffer_text(&heard), "[3][1000]");
    assert_fails(run_in(QN_DIALECT_SPARTA, "count 0.5"), QN_BAD_INPUT, "at least 1");
    assert_fails(run_in(QN_DIALECT_SPARTA, "count 1e30"), QN_BAD_INPUT, "too large");
    assert_fails(run_in(QN_DIALECT_SPARTA, "count 3,9"), QN_BAD_INPUT, "decimal comma");
}

static void commands_are_known_refused_or_suggested(QN_UNUSED void **state) {
    assert_refuses("cuont 1", "in:1: unknown command 'cuont'; did you mean 'count'?");
    assert_refuses("Print a", "did you mean 'print'?");
    assert_refuses("count\u00a01", "no-break");
    assert_refuses("minimize 0 0", "'minimize' is not supported");
    assert_refuses("shell ls", "'shell' is not supported");
    assert_refuses("count 1 2", "count: unexpected word '2'");
    assert_refuses("count", "count: the count is missing");
}

static void what_would_never_end_meets_a_limit(QN_UNUSED void **state) {
    qn_buffer deck = {0};
    qn_buffer_print(&deck, "say $(");
    for (int i = 0; i < 30000; i++) qn_buffer_print(&deck, "-");
    qn_buffer_print(&deck, "1)");
    assert_refuses(deck.bytes, "nest deeper than the limit of 100");

    qn_buffer_cut(&deck, 0);
    for (int i = 0; i < 60; i++)
        qn_buffer_print(&deck, "variable a%d equal v_a%d+v_a%d\n", i, i + 1, i + 1);
    qn_buffer_print(&deck, "variable a60 equal 1\nsay ${a0}");
    assert_refuses(deck.bytes, "limit of 100000 operands");
    qn_buffer_free(&deck);

    assert_refuses("variable s string x\nlabel a\nvariable s string $s$s\njump SELF a",
                   "longer than the limit of 65536 bytes");
    assert_refuses("variable c index \"if 1 then '$c'\"\n$c", "nest deeper than the limit of 32");
    assert_says("variable s index '$s'\nsay $s", "[$s]");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_are_joined_then_cut_then_split),
        cmocka_unit_test(dollars_are_replaced),
        cmocka_unit_test(variables_keep_their_styles),
        cmocka_unit_test(formulas_follow_the_peers_precedence),
        cmocka_unit_test(conditions_choose_one_branch),
        cmocka_unit_test(loops_end_when_a_variable_does),
        cmocka_unit_test(files_include_and_jump_to_others),
        cmocka_unit_test(dialects_differ_on_reals_for_integers),
        cmocka_unit_test(commands_are_known_refused_or_suggested),
        cmocka_unit_test(what_would_never_end_meets_a_limit),
    };
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    qn_buffer_free(&heard);
    return failed;
}
