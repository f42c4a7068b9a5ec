/* What setforce, addforce and aveforce share: the words `fx fy fz [region R]`, and the kernel. */
#ifndef MD_FIXES_GIVEN_FORCE_H
#define MD_FIXES_GIVEN_FORCE_H

#include "fixes/gains.h"

typedef struct {
    md_fix base;
    bool given[3]; /* not NULL */
    md_number force[3];
    char region[QN_NAME_LIMIT]; /* "" for anywhere */
} md_given_force;

/* The same at one step, for kernels. */
typedef struct {
    bool given[3], confined;
    double force[3];
    qn_region region;
    md_box box;
} md_force_rule;

QN_INLINE bool md_rule_applies(const md_force_rule *rule, const md_subjects *of, int64_t i) {
    if (!md_is_subject(of, i)) return false;
    if (!rule->confined) return true;
    double x[3];
    for (int axis = 0; axis < 3; axis++) {
        int32_t image = 0;
        x[axis] = qn_at(of->atoms.x, i, axis);
        md_wrap(&rule->box, axis, &x[axis], &image); /* as the next rebuild will */
    }
    return qn_region_contains(&rule->region, x);
}

#if QN_PASS_HOST
/* Local. Reads the components, and `region` if that follows. The fix's vector is the sum of the
 * forces before it acts. */
qn_status md_define_given_force(qn_context *context, void *self, qn_args *args);

/* Local. Takes `region R` if that is next, in the manner of args.h. */
bool md_arg_force_region(md_given_force *fix, qn_args *args);

qn_status md_force_rule_now(const qn_context *context, const md_given_force *fix,
                            md_force_rule *rule);

/* setforce.c. Local. Replaces the components that are given. */
qn_status md_impose_forces(qn_context *context, md_fix *fix, const md_force_rule *rule);
#endif

#endif
