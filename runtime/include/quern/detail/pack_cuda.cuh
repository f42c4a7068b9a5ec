/* pack.h on a GPU, where a thread has one lane. */
#ifndef QUERN_DETAIL_PACK_CUDA_CUH
#define QUERN_DETAIL_PACK_CUDA_CUH

enum { QN_PACK = 1, QN_PACK_F32 = 1 };

typedef double qn_pack;
typedef float qn_pack_f32;
typedef uint64_t qn_pack_u64;
typedef int32_t qn_pack_index, qn_pack_i32;
typedef bool qn_mask, qn_mask_f32;

#define qn_pack_lane(value, lane) (value)

#define QN_DEFINE_PACK(pack, real)                                                                 \
    QN_INLINE real pack##_of(real x) {                                                             \
        return x;                                                                                  \
    }                                                                                              \
    QN_INLINE real pack##_load(const real *from) {                                                 \
        return *from;                                                                              \
    }                                                                                              \
    QN_INLINE void pack##_store(real *to, real a) {                                                \
        *to = a;                                                                                   \
    }                                                                                              \
    QN_INLINE bool pack##_first(int64_t count) {                                                   \
        return count > 0;                                                                          \
    }                                                                                              \
    QN_INLINE real pack##_load_masked(const real *from, bool mask) {                               \
        return mask ? *from : 0;                                                                   \
    }                                                                                              \
    QN_INLINE void pack##_store_masked(real *to, bool mask, real a) {                              \
        if (mask) *to = a;                                                                         \
    }                                                                                              \
    QN_INLINE void pack##_store_first(real *to, real a, int64_t count) {                           \
        if (count > 0) *to = a;                                                                    \
    }                                                                                              \
    QN_INLINE bool pack##_less(real a, real b) {                                                   \
        return a < b;                                                                              \
    }                                                                                              \
    QN_INLINE bool pack##_at_most(real a, real b) {                                                \
        return a <= b;                                                                             \
    }                                                                                              \
    QN_INLINE bool pack##_less_masked(bool mask, real a, real b) {                                 \
        return mask && a < b;                                                                      \
    }                                                                                              \
    QN_INLINE real pack##_keep(bool mask, real a) {                                                \
        return mask ? a : 0;                                                                       \
    }                                                                                              \
    QN_INLINE real pack##_select(bool mask, real a, real b) {                                      \
        return mask ? a : b;                                                                       \
    }                                                                                              \
    QN_INLINE real pack##_min(real a, real b) {                                                    \
        return a < b ? a : b;                                                                      \
    }                                                                                              \
    QN_INLINE real pack##_max(real a, real b) {                                                    \
        return a > b ? a : b;                                                                      \
    }                                                                                              \
    QN_INLINE real pack##_sqrt(real a) {                                                           \
        return sqrt(a);                                                                            \
    }                                                                                              \
    QN_INLINE real pack##_fma(real a, real b, real c) {                                            \
        return fma(a, b, c);                                                                       \
    }                                                                                              \
    QN_INLINE real pack##_sum(real a) {                                                            \
        return a;                                                                                  \
    }                                                                                              \
    QN_INLINE void pack##_transpose(real *) {}

QN_DEFINE_PACK(qn_pack, double)
QN_DEFINE_PACK(qn_pack_f32, float)

QN_INLINE unsigned qn_mask_bits(qn_mask mask) {
    return mask;
}

QN_INLINE qn_mask qn_mask_of_bits(unsigned bits) {
    return bits & 1;
}

/* A 20-bit guess and a cubic step. A guess of zero stays zero, and its low word is zero anyway. */
QN_KERNEL_INLINE qn_pack qn_pack_reciprocal(qn_mask mask, qn_pack a) {
    double guess;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(a));
    guess = __hiloint2double(mask ? __double2hiint(guess) : 0, 0);
    const double error = fma(-a, guess, 1.0);
    return fma(guess, fma(error, error, error), guess);
}

QN_KERNEL_INLINE qn_pack qn_pack_rsqrt(qn_pack a) {
    double guess;
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(a));
    const double error = fma(-a * guess, guess, 1.0);
    return fma(guess * error, fma(error, 0.375, 0.5), guess);
}

QN_INLINE qn_pack qn_pack_exp(qn_pack a) {
    return qn_exp(a);
}

QN_INLINE qn_pack qn_pack_sums(const qn_pack *rows) {
    return rows[0];
}

QN_INLINE qn_pack qn_pack_compress(unsigned, qn_pack a) {
    return a;
}

QN_INLINE qn_pack qn_pack_expand(unsigned bits, qn_pack a) {
    return bits & 1 ? a : 0;
}

QN_KERNEL_INLINE qn_pack qn_pack_gather(const double *table, qn_pack_index at) {
    return __ldg(table + at);
}

QN_KERNEL_INLINE qn_pack qn_pack_gather_row(const double *row, int64_t, qn_pack_index at) {
    return __ldg(row + at);
}

/* Threads read the halves in either order, so that a table in shared memory uses all its banks. */
QN_KERNEL_INLINE void qn_pack_gather4(const double *table, qn_pack_index at, qn_pack c[4]) {
    const double2 *halves = reinterpret_cast<const double2 *>(table) + 2 * at;
    const bool swap = threadIdx.x % 2;
    const double2 a = halves[swap], b = halves[!swap], low = swap ? b : a, high = swap ? a : b;
    c[0] = low.x;
    c[1] = low.y;
    c[2] = high.x;
    c[3] = high.y;
}

QN_INLINE qn_pack_index qn_pack_index_of(int32_t n) {
    return n;
}

QN_INLINE qn_pack_index qn_pack_index_load(const int32_t *from) {
    return *from;
}

QN_INLINE qn_pack qn_pack_of_index(qn_pack_index at) {
    return at;
}

QN_KERNEL_INLINE qn_pack_index qn_pack_floor_index(qn_pack a, int32_t last) {
    return (int32_t)min(__double2uint_rz(a), (unsigned)last);
}

QN_INLINE qn_pack_u64 qn_pack_u64_multiply(qn_pack_u64 a, uint32_t n) {
    return (a & UINT32_MAX) * n;
}

#endif
