/* Evaluates while it parses, by precedence climbing. As in LAMMPS and SPARTA, every operator groups
 * leftwards, and a sign binds tighter than ^. */
#include "formula.h"

#include "advice.h"
#include "words.h"

#include <quern/deck.h>

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    qn_formula_scope *scope;
    const char *formula, *at;
    bool takes_words;
} parser;

typedef struct {
    double number;
    const char *word; /* NULL for a number */
    int length;
} operand;

static qn_status parse_expression(parser *p, int lowest_precedence, operand *result);

size_t qn_name_length(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_') length++;
    return length;
}

static qn_status fail_in(const parser *p, const char *cause) {
    return qn_fail(QN_BAD_INPUT, "%s in the formula '%.200s'", cause, p->formula);
}

static qn_status fail_expecting(const parser *p, const char *expected) {
    const char *advice = qn_odd_character(p->at);
    if (*p->at == ',') advice = "a decimal comma must be written as a point";
    if (*p->at == '$') advice = "$ is not replaced inside quotes, so write v_name";
    if (*p->at == '=') advice = "a comparison is written ==";
    if (*p->at == '\0')
        return qn_fail(QN_BAD_INPUT, "the formula '%.200s' ends where %s should follow", p->formula,
                       expected);
    return qn_fail(QN_BAD_INPUT, "expected %s at '%.20s' in the formula '%.200s'%s%s", expected,
                   p->at, p->formula, advice ? "; " : "", advice ? advice : "");
}

static void skip_blanks(parser *p) {
    p->at += strspn(p->at, QN_BLANKS);
}

static bool take(parser *p, char symbol) {
    skip_blanks(p);
    if (*p->at != symbol) return false;
    p->at++;
    return true;
}

static qn_status need_number(const parser *p, operand value) {
    if (!value.word) return QN_OK;
    return qn_fail(QN_BAD_INPUT,
                   "'%.*s' in the condition '%.200s' is a word, which only == and != compare; "
                   "for a value write ${name} or $(formula)",
                   QN_MIN(value.length, 80), value.word, p->formula);
}

static qn_status parse_number_before(parser *p, char closing, double *number) {
    operand value = {0};
    QN_TRY(parse_expression(p, 0, &value));
    QN_TRY(need_number(p, value));
    *number = value.number;
    const char expected[] = {'\'', closing, '\'', '\0'};
    return take(p, closing) ? QN_OK : fail_expecting(p, expected);
}

/* ---- Functions ---- */

static double sign(double x) {
    return x >= 0 ? 1 : -1;
}

/* Halves go upwards, as in LAMMPS and SPARTA, and not away from zero, as in C. */
static double round_up(double x) {
    return floor(x) + (x - floor(x) >= 0.5);
}

static const struct {
    const char *name;
    double (*of_one)(double);
    double (*of_two)(double, double);
} functions[] = {
    {"sqrt", sqrt, NULL},      {"exp", exp, NULL},   {"ln", log, NULL},    {"log", log10, NULL},
    {"abs", fabs, NULL},       {"sign", sign, NULL}, {"sin", sin, NULL},   {"cos", cos, NULL},
    {"tan", tan, NULL},        {"asin", asin, NULL}, {"acos", acos, NULL}, {"atan", atan, NULL},
    {"atan2", NULL, atan2},    {"erf", erf, NULL},   {"ceil", ceil, NULL}, {"floor", floor, NULL},
    {"round", round_up, NULL}, {"min", NULL, fmin},  {"max", NULL, fmax},
};

static qn_status parse_ternary(parser *p, double *number) {
    double condition = 0, if_so = 0, if_not = 0;
    QN_TRY(parse_number_before(p, ',', &condition));
    QN_TRY(parse_number_before(p, ',', &if_so));
    QN_TRY(parse_number_before(p, ')', &if_not));
    *number = condition != 0 ? if_so : if_not;
    return QN_OK;
}

enum { CALL_LIMIT = 256 };

/* This function and the next leave the value to the program, which gets the call as text. */
static qn_status parse_group_call(parser *p, const char *name, double *number) {
    char call[CALL_LIMIT];
    int length = snprintf(call, sizeof call, "%s(", name);
    for (; call[length - 1] != ')'; p->at++) {
        skip_blanks(p);
        if (*p->at == '\0') return fail_expecting(p, "')'");
        if (length == CALL_LIMIT - 1) return fail_in(p, "a name is too long");
        call[length++] = *p->at;
    }
    call[length] = '\0';
    return p->scope->look_up(p->scope->context, call, number);
}

static qn_status parse_progress_call(parser *p, const char *name, int count, double *number) {
    char call[CALL_LIMIT];
    size_t length = (size_t)snprintf(call, sizeof call, "%s(", name);
    for (int n = 1; n <= count; n++) {
        const char closing = n < count ? ',' : ')';
        QN_TRY(parse_number_before(p, closing, number));
        length +=
            (size_t)snprintf(call + length, sizeof call - length, "%.17g%c", *number, closing);
    }
    return p->scope->look_up(p->scope->context, call, number);
}

static qn_status parse_call(parser *p, const char *name, double *number) {
    const int progress = qn_find_choice(name, "ramp|vdisplace|swiggle|cwiggle");
    if (progress >= 0) return parse_progress_call(p, name, progress < 2 ? 2 : 3, number);
    if (qn_find_choice(name, QN_GROUP_FUNCTIONS) >= 0) return parse_group_call(p, name, number);
    if (strcmp(name, "ternary") == 0) return parse_ternary(p, number);
    for (int f = 0; f < QN_COUNT_OF(functions); f++) {
        if (strcmp(name, functions[f].name) != 0) continue;
        double x = 0, y = 0;
        QN_TRY(parse_number_before(p, functions[f].of_two ? ',' : ')', &x));
        if (functions[f].of_two) QN_TRY(parse_number_before(p, ')', &y));
        *number = functions[f].of_two ? functions[f].of_two(x, y) : functions[f].of_one(x);
        if (isfinite(*number)) return QN_OK;
        return qn_fail(QN_BAD_INPUT, "%s(%g) has no finite value in the formula '%.200s'", name, x,
                       p->formula);
    }
    qn_nearest nearest = {.word = name};
    for (int f = 0; f < QN_COUNT_OF(functions); f++)
        qn_nearest_offer(&nearest, functions[f].name, strlen(functions[f].name));
    return qn_fail_nearest("function", &nearest, "docs/decks.md lists the functions");
}

/* ---- Operands ---- */

static qn_status parse_name(parser *p, double *number) {
    char name[QN_VARIABLE_NAME_LIMIT + 32];
    size_t length = qn_name_length(p->at);
    if (length >= QN_VARIABLE_NAME_LIMIT + 2) return fail_in(p, "a name is too long");
    snprintf(name, sizeof name, "%.*s", (int)length, p->at);
    p->at += length;
    if (take(p, '(')) return parse_call(p, name, number);

    for (int indices = 0; indices < 2 && take(p, '['); indices++) {
        double index = 0;
        QN_TRY(parse_number_before(p, ']', &index));
        if (index < 1 || index > INT32_MAX || index != floor(index))
            return fail_in(p, "an index is not a positive integer");
        length += (size_t)snprintf(name + length, sizeof name - length, "[%d]", (int)index);
    }
    const int constant = qn_find_choice(name, "no|yes|off|on|false|true|PI");
    if (constant < 0) return p->scope->look_up(p->scope->context, name, number);
    *number = constant == 6 ? M_PI : constant % 2;
    return QN_OK;
}

/* The length of the unsigned decimal number that `text` starts with. */
static size_t number_length(const char *text) {
    if (text[0] == '0' && tolower((unsigned char)text[1]) == 'x') return 1;
    if (!isdigit((unsigned char)text[text[0] == '.'])) return 0;
    char *end = NULL;
    (void)strtod(text, &end);
    return (size_t)(end - text);
}

/* In a condition, whatever is no number, call or v_ variable is a word, such as lj/cut or 2d. */
static bool parse_word(parser *p, operand *result) {
    const char *at = p->at;
    const char *close = *at == '\'' || *at == '"' ? strchr(at + 1, *at) : NULL;
    if (close) {
        *result = (operand){.word = at + 1, .length = (int)(close - at - 1)};
        p->at = close + 1;
        return true;
    }
    const size_t digits = number_length(at);
    if (digits > 0 && qn_name_length(at + digits) == 0 && at[digits] != '.') return false;
    if (strncmp(at, "v_", 2) == 0 || at[qn_name_length(at)] == '(') return false;
    const size_t length = strcspn(at, QN_BLANKS "=!<>&|()");
    if (length == 0) return false;
    *result = (operand){.word = at, .length = (int)length};
    p->at += length;
    return true;
}

static qn_status parse_operand(parser *p, operand *result);

static qn_status parse_plain_operand(parser *p, operand *result) {
    const char first = *p->at;
    if (take(p, '-') || take(p, '+') || take(p, '!')) {
        QN_TRY(parse_operand(p, result));
        QN_TRY(need_number(p, *result));
        if (first != '+') result->number = first == '-' ? -result->number : result->number == 0;
        return QN_OK;
    }
    if (take(p, '(')) {
        QN_TRY(parse_expression(p, 0, result));
        return take(p, ')') ? QN_OK : fail_expecting(p, "')'");
    }
    if (p->takes_words && parse_word(p, result)) return QN_OK;
    const size_t digits = number_length(p->at);
    if (digits > 0) {
        result->number = strtod(p->at, NULL);
        p->at += digits;
        return isfinite(result->number) ? QN_OK : fail_in(p, "a number is too large");
    }
    if (qn_name_length(p->at) > 0) return parse_name(p, &result->number);
    return fail_expecting(p, "a number or a name");
}

static qn_status parse_operand(parser *p, operand *result) {
    qn_formula_scope *scope = p->scope;
    if (scope->depth >= QN_FORMULA_DEPTH)
        return qn_fail(QN_BAD_INPUT, "brackets and variables nest deeper than the limit of %d",
                       QN_FORMULA_DEPTH);
    if (++scope->operands > QN_FORMULA_OPERANDS)
        return qn_fail(QN_BAD_INPUT,
                       "the formula and its variables have more than the limit of %d operands",
                       QN_FORMULA_OPERANDS);
    skip_blanks(p);
    *result = (operand){0};
    scope->depth++;
    const qn_status status = parse_plain_operand(p, result);
    scope->depth--;
    return status;
}

/* ---- Operators ---- */

typedef enum { OR, XOR, AND, EQ, NE, LE, GE, LT, GT, ADD, SUB, MUL, DIV, MOD, POW } operation;

static const struct {
    const char *symbol;
    int precedence;
} operators[] = {
    [OR] = {"||", 0}, [XOR] = {"|^", 0}, [AND] = {"&&", 1}, [EQ] = {"==", 2}, [NE] = {"!=", 2},
    [LE] = {"<=", 3}, [GE] = {">=", 3},  [LT] = {"<", 3},   [GT] = {">", 3},  [ADD] = {"+", 4},
    [SUB] = {"-", 4}, [MUL] = {"*", 5},  [DIV] = {"/", 5},  [MOD] = {"%", 5}, [POW] = {"^", 6},
};

static double calculate(operation op, double a, double b) {
    switch (op) {
    case OR: return a != 0 || b != 0;
    case XOR: return (a != 0) != (b != 0);
    case AND: return a != 0 && b != 0;
    case EQ: return a == b;
    case NE: return a != b;
    case LE: return a <= b;
    case GE: return a >= b;
    case LT: return a < b;
    case GT: return a > b;
    case ADD: return a + b;
    case SUB: return a - b;
    case MUL: return a * b;
    case DIV: return a / b;
    case MOD: return fmod(a, b);
    case POW: return pow(a, b);
    }
    return NAN;
}

static qn_status apply(const parser *p, operation op, operand *left, operand right) {
    if ((op == EQ || op == NE) && (left->word || right.word)) {
        const bool same = left->word && right.word && left->length == right.length &&
                          memcmp(left->word, right.word, (size_t)right.length) == 0;
        *left = (operand){.number = same == (op == EQ)};
        return QN_OK;
    }
    QN_TRY(need_number(p, *left));
    QN_TRY(need_number(p, right));
    if ((op == DIV || op == MOD) && right.number == 0) return fail_in(p, "division by zero");
    const double result = calculate(op, left->number, right.number);
    if (!isfinite(result))
        return qn_fail(QN_BAD_INPUT, "%g %s %g has no finite value in the formula '%.200s'",
                       left->number, operators[op].symbol, right.number, p->formula);
    left->number = result;
    return QN_OK;
}

static int find_operator(const char *at) {
    for (int op = 0; op < QN_COUNT_OF(operators); op++)
        if (strncmp(at, operators[op].symbol, strlen(operators[op].symbol)) == 0) return op;
    return -1;
}

static qn_status parse_expression(parser *p, int lowest_precedence, operand *result) {
    QN_TRY(parse_operand(p, result));
    for (;;) {
        skip_blanks(p);
        const int op = find_operator(p->at);
        if (op < 0 || operators[op].precedence < lowest_precedence) return QN_OK;
        p->at += strlen(operators[op].symbol);
        operand right = {0};
        QN_TRY(parse_expression(p, operators[op].precedence + 1, &right));
        QN_TRY(apply(p, (operation)op, result, right));
    }
}

static qn_status evaluate(qn_formula_scope *scope, const char *formula, bool takes_words,
                          double *value) {
    parser p = {scope, formula, formula, takes_words};
    if (scope->depth == 0) scope->operands = 0;
    operand result = {0};
    QN_TRY(parse_expression(&p, 0, &result));
    if (*p.at != '\0') return fail_expecting(&p, "an operator");
    *value = result.number;
    return need_number(&p, result);
}

qn_status qn_formula_value(qn_formula_scope *scope, const char *formula, double *value) {
    return evaluate(scope, formula, false, value);
}

qn_status qn_formula_condition(qn_formula_scope *scope, const char *condition, bool *holds) {
    double value = 0;
    QN_TRY(evaluate(scope, condition, true, &value));
    *holds = value != 0;
    return QN_OK;
}
