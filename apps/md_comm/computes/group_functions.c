/* The functions of a group in formulas: count(G), xcm(G,x) and the like. */
#include "computes/tallied.h"

static qn_status sum_over(const md_system *sys, qn_group_function function, int group,
                          double values[3]) {
    md_motion motion;
    md_force_sums forces;
    double tensor[6];
    switch (function) {
    case QN_GROUP_XCM: return md_find_centre(sys, group, values);
    case QN_GROUP_GYRATION:
        QN_TRY(md_find_gyration(sys, group, tensor));
        values[0] = sqrt(md_trace(tensor));
        return QN_OK;
    case QN_GROUP_FCM:
        QN_TRY(md_sum_forces(sys, group, &forces));
        for (int axis = 0; axis < 3; axis++) values[axis] = forces.force[axis];
        return QN_OK;
    case QN_GROUP_COUNT:
        QN_TRY(md_sum_forces(sys, group, &forces));
        values[0] = forces.atoms;
        return QN_OK;
    default: QN_TRY(md_sum_group_motion(sys, group, (md_bias){0}, &motion));
    }
    for (int axis = 0; axis < 3; axis++)
        values[axis] = motion.mass > 0 ? motion.momentum[axis] / motion.mass : 0;
    if (function == QN_GROUP_MASS) values[0] = motion.mass;
    return QN_OK;
}

qn_status md_group_function(qn_context *context, qn_group_function function, int group,
                            double values[3]) {
    if (function != QN_GROUP_COUNT) QN_TRY(md_need_masses(context));
    if (function == QN_GROUP_FCM && !context->sys->script->run.active)
        QN_TRY(md_require_tally(context, "fcm()"));
    return sum_over(context->sys, function, group, values);
}
