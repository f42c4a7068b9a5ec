/* Typed reading of the words of a deck command, or of a data file's row.
 *
 * Each qn_arg_ call takes the next word. The first fault sticks: later calls do nothing and return
 * harmless values (in range, never NULL), and qn_args_end reports it. So read everything, call
 * qn_args_end, and only then act:
 *
 *     const int64_t steps = qn_arg_int(args, "step count", 0, INT64_MAX);
 *     while (qn_args_left(args)) {
 *         if (qn_arg_is(args, "every")) every = qn_arg_int(args, "every", 1, INT32_MAX);
 *         else if (qn_arg_is(args, "check")) check = qn_arg_yes_no(args, "check");
 *         else qn_arg_unknown(args, "keyword");
 *     }
 *     QN_TRY(qn_args_end(args));
 *
 * `what` names the argument in messages. `choices` are words between bars, as in "left|right".
 * Words are borrowed, and last until the next command or row. Nothing here is collective. */
#ifndef QUERN_ARGS_H
#define QUERN_ARGS_H

#include <quern/status.h>

QN_BEGIN_C

typedef struct qn_args qn_args;

/* The command's name; "" for a row of a data file. */
const char *qn_args_command(const qn_args *args);

/* Words not yet taken; 0 after a fault. */
int qn_args_left(const qn_args *args);

/* The word `ahead` places after the next one, without taking it; "" if there is none. */
const char *qn_arg_peek(const qn_args *args, int ahead);

const char *qn_arg_word(qn_args *args, const char *what);

/* Copies the word into `to`, and refuses one that needs more than `size` bytes. */
void qn_arg_copy(qn_args *args, const char *what, char *to, size_t size);

/* In [min, max]. A real is refused, or truncated with a warning in SPARTA's dialect. */
int64_t qn_arg_int(qn_args *args, const char *what, int64_t min, int64_t max);

/* Reals are always finite. */
double qn_arg_real(qn_args *args, const char *what);
double qn_arg_positive(qn_args *args, const char *what);
double qn_arg_nonnegative(qn_args *args, const char *what);
double qn_arg_real_in(qn_args *args, const char *what, double min, double max);

/* yes, on or true; no, off or false. */
bool qn_arg_yes_no(qn_args *args, const char *what);

/* The same for a keyword of which only one setting is supported. */
void qn_arg_only(qn_args *args, const char *what, bool setting);

/* The word's index in `choices`, or in an array of names. */
int qn_arg_choice(qn_args *args, const char *what, const char *choices);
int qn_arg_choice_of(qn_args *args, const char *what, const char *const *names, int count);

/* As qn_arg_choice, ignoring an accelerator suffix: /kk, /kk/device, /omp, /opt, /gpu, /intel. */
int qn_arg_style(qn_args *args, const char *what, const char *choices);

/* Takes the next word only if it is `keyword`, which must outlive the command. */
bool qn_arg_is(qn_args *args, const char *keyword);

/* Refuses the next word, offering the keywords that qn_arg_is has just tried on it. */
void qn_arg_unknown(qn_args *args, const char *what);

/* Takes and ignores `count` words, which must be there. */
void qn_args_skip(qn_args *args, int count);

/* Records a fault of the caller's, unless there is one already, and returns QN_BAD_INPUT. */
qn_status qn_args_fail(qn_args *args, const char *format, ...) QN_PRINTF_LIKE(2, 3);

/* The first fault, as "file:line: cause". qn_args_end also refuses words that are left over. */
qn_status qn_args_status(const qn_args *args) QN_MUST_CHECK;
qn_status qn_args_end(qn_args *args) QN_MUST_CHECK;

/* ---- Single words ---- */

/* The whole word as a number. The message names a decimal comma or a typographic minus. */
qn_status qn_parse_int(const char *word, int64_t *value) QN_MUST_CHECK;
qn_status qn_parse_real(const char *word, double *value) QN_MUST_CHECK;

/* The index of `word` in `choices`, or -1. */
int qn_find_choice(const char *word, const char *choices);

/* Fails with QN_BAD_INPUT, naming the nearest of `choices`, or else listing them. */
qn_status qn_fail_unknown(const char *what, const char *word, const char *choices);

/* Puts "file:line: " before the current message, unless it has a place already. */
qn_status qn_fail_at(qn_status status, const char *file, int64_t line);

/* Writes `value` by a printf format that may come from a user. The format must hold exactly one
 * conversion, of d, i, e, f or g; anything else is QN_BAD_INPUT. */
qn_status qn_format_number(char *to, size_t size, const char *format, double value) QN_MUST_CHECK;

QN_END_C

#endif
