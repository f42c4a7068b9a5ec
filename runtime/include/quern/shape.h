/* Shapes: the indices or the league of teams that a launch covers. A plain integer n means [0, n).
 */
#ifndef QUERN_SHAPE_H
#define QUERN_SHAPE_H

#include <quern/exec.h>

QN_BEGIN_C

typedef struct {
    int rank; /* axes, 1 to 4 */
    int64_t begin[4], end[4];
    int team_size, lanes; /* 0: the back end's choice */
    int64_t scratch_bytes;
    bool uneven;
} qn_shape;

static inline qn_shape qn_range(int64_t begin, int64_t end) {
    const qn_shape shape = {1, {begin, 0, 0, 0}, {end, 1, 1, 1}, 0, 0, 0, false};
    return shape;
}

/* The box [begin[0], end[0]) x ... of `rank` axes. The last axis runs fastest. */
static inline qn_shape qn_ranges(int rank, const int64_t *begin, const int64_t *end) {
    qn_shape shape = qn_range(0, 0);
    shape.rank = rank;
    for (int axis = 0; axis < rank && axis < 4; axis++) {
        shape.begin[axis] = begin[axis];
        shape.end[axis] = end[axis];
    }
    return shape;
}

static inline qn_shape qn_range_2d(int64_t n0, int64_t n1) {
    const qn_shape shape = {2, {0, 0, 0, 0}, {n0, n1, 1, 1}, 0, 0, 0, false};
    return shape;
}
static inline qn_shape qn_range_3d(int64_t n0, int64_t n1, int64_t n2) {
    const qn_shape shape = {3, {0, 0, 0, 0}, {n0, n1, n2, 1}, 0, 0, 0, false};
    return shape;
}
static inline qn_shape qn_range_4d(int64_t n0, int64_t n1, int64_t n2, int64_t n3) {
    const qn_shape shape = {4, {0, 0, 0, 0}, {n0, n1, n2, n3}, 0, 0, 0, false};
    return shape;
}

/* `teams` teams (under 2^31) of `team_size` threads, or of the recommended size if that is 0.
 * `lanes` is 1, 2, 4, 8, 16 or 32: a GPU gives each thread that many, `check` two at most, and the
 * CPU one, whose vector loops the compiler vectorises. Add up `scratch_bytes` with
 * qn_scratch_bytes. */
static inline qn_shape qn_league(int64_t teams, int team_size, int lanes, int64_t scratch_bytes) {
    qn_shape shape = qn_range(0, teams);
    shape.team_size = team_size;
    shape.lanes = lanes;
    shape.scratch_bytes = scratch_bytes;
    return shape;
}

/* Marks iterations or teams of unequal cost: CPU threads then take them as they become free,
 * instead of one consecutive share each. Results do not change. */
static inline qn_shape qn_uneven(qn_shape shape) {
    shape.uneven = true;
    return shape;
}

/* The recommended team size, which every kernel can have: 1 on serial and openmp. */
int qn_team_size(const qn_exec *exec, int lanes);

/* The largest team. On a GPU, a kernel that needs many registers may not reach it. */
int qn_team_size_max(const qn_exec *exec, int lanes);

/* The most scratch memory a team can have. */
int64_t qn_scratch_bytes_max(const qn_exec *exec);

QN_END_C

#endif
