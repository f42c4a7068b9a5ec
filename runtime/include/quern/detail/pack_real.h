/* The operations of pack.h that both precisions have. pack_host.h includes this once for each. */
#if QN_PACK_BITS == 64
#define QN_REAL double
#define QN_REALS qn_pack
#define QN_MASK qn_mask
#define QN_LANE_NUMBERS qn_pack_u64
#define QN_OP(name) qn_pack_##name
#define QN_X86(name) name##_pd
#define QN_X86_COMPARE _mm512_cmp_pd_mask
#define QN_X86_COMPARE_MASKED _mm512_mask_cmp_pd_mask
#define QN_ARM(name) name##_f64
#define QN_ARM_ANY(name) name##_f64_x
#define QN_ARM_IS_NOT svcmpne_n_u64
#else
#define QN_REAL float
#define QN_REALS qn_pack_f32
#define QN_MASK qn_mask_f32
#define QN_LANE_NUMBERS qn_pack_i32
#define QN_OP(name) qn_pack_f32_##name
#define QN_X86(name) name##_ps
#define QN_X86_COMPARE _mm512_cmp_ps_mask
#define QN_X86_COMPARE_MASKED _mm512_mask_cmp_ps_mask
#define QN_ARM(name) name##_f32
#define QN_ARM_ANY(name) name##_f32_x
#define QN_ARM_IS_NOT svcmpne_n_s32
#endif
#define QN_WIDTH (QN_VECTOR_BYTES * 8 / QN_PACK_BITS)

/* A store through this type can change nothing but numbers of its precision. */
typedef QN_REALS QN_OP(unaligned) __attribute__((aligned(sizeof(QN_REAL))));

QN_INLINE QN_REALS QN_OP(of)(QN_REAL x) {
    const QN_REALS zero = {0};
    return x - zero;
}

QN_INLINE QN_REALS QN_OP(load)(const QN_REAL *from) {
    return *(const QN_OP(unaligned) *)from;
}

QN_INLINE void QN_OP(store)(QN_REAL *to, QN_REALS a) {
    *(QN_OP(unaligned) *)to = a;
}

QN_INLINE void QN_OP(store_first)(QN_REAL *to, QN_REALS a, int64_t count) {
    if (count >= QN_WIDTH) {
        QN_OP(store)(to, a);
        return;
    }
    for (int lane = 0; lane < QN_WIDTH; lane++)
        if (lane < count) to[lane] = a[lane];
}

QN_INLINE QN_REAL QN_OP(sum)(QN_REALS a) {
    QN_REAL sum = 0;
    for (int lane = 0; lane < QN_WIDTH; lane++) sum += a[lane];
    return sum;
}

QN_INLINE QN_REALS QN_OP(fma)(QN_REALS a, QN_REALS b, QN_REALS c) {
#if defined(__AVX512F__)
    return QN_X86(_mm512_fmadd)(a, b, c);
#elif defined(__FMA__)
    return QN_X86(_mm256_fmadd)(a, b, c);
#elif QN_SVE_BITS
    return QN_ARM_ANY(svmla)(svptrue_b8(), c, a, b);
#elif defined(__aarch64__)
    return QN_ARM(vfmaq)(c, a, b);
#else
    return a * b + c;
#endif
}

QN_INLINE QN_REALS QN_OP(sqrt)(QN_REALS a) {
#if defined(__AVX512F__)
    return QN_X86(_mm512_sqrt)(a);
#elif defined(__AVX__)
    return QN_X86(_mm256_sqrt)(a);
#elif QN_SVE_BITS
    return QN_ARM_ANY(svsqrt)(svptrue_b8(), a);
#elif defined(__aarch64__)
    return QN_ARM(vsqrtq)(a);
#else
    for (int lane = 0; lane < QN_WIDTH; lane++) a[lane] = (QN_REAL)sqrt((double)a[lane]);
    return a;
#endif
}

/* ---- Masks ---- */

#if QN_SVE_BITS
QN_INLINE svbool_t QN_OP(predicate)(QN_MASK mask) {
    return QN_ARM_IS_NOT(svptrue_b8(), mask, 0);
}
#endif

#if defined(__AVX512F__)

QN_INLINE QN_MASK QN_OP(first)(int64_t count) {
    return (QN_MASK)((1U << QN_MIN(count, QN_WIDTH)) - 1);
}
QN_INLINE QN_MASK QN_OP(less)(QN_REALS a, QN_REALS b) {
    return QN_X86_COMPARE(a, b, _CMP_LT_OQ);
}
QN_INLINE QN_MASK QN_OP(at_most)(QN_REALS a, QN_REALS b) {
    return QN_X86_COMPARE(a, b, _CMP_LE_OQ);
}
/* With `&`, GCC may take the mask through an integer register and back. */
QN_INLINE QN_MASK QN_OP(less_masked)(QN_MASK mask, QN_REALS a, QN_REALS b) {
    return QN_X86_COMPARE_MASKED(mask, a, b, _CMP_LT_OQ);
}
QN_INLINE QN_REALS QN_OP(keep)(QN_MASK mask, QN_REALS a) {
    return QN_X86(_mm512_maskz_mov)(mask, a);
}
QN_INLINE QN_REALS QN_OP(select)(QN_MASK mask, QN_REALS a, QN_REALS b) {
    return QN_X86(_mm512_mask_mov)(b, mask, a);
}

#else

QN_INLINE QN_MASK QN_OP(less)(QN_REALS a, QN_REALS b) {
    return (QN_MASK)(a < b);
}
QN_INLINE QN_MASK QN_OP(at_most)(QN_REALS a, QN_REALS b) {
    return (QN_MASK)(a <= b);
}
QN_INLINE QN_MASK QN_OP(less_masked)(QN_MASK mask, QN_REALS a, QN_REALS b) {
    return mask & QN_OP(less)(a, b);
}
QN_INLINE QN_MASK QN_OP(first)(int64_t count) {
    QN_REALS numbers = {0};
    for (int lane = 0; lane < QN_WIDTH; lane++) numbers[lane] = (QN_REAL)lane;
    return QN_OP(less)(numbers, QN_OP(of)((QN_REAL)count));
}
QN_INLINE QN_REALS QN_OP(keep)(QN_MASK mask, QN_REALS a) {
#if defined(__AVX__) /* with `&`, GCC would move the mask's own terms behind `a` */
    return QN_X86(_mm256_and)((QN_REALS)mask, a);
#else
    return (QN_REALS)(mask & (QN_MASK)a);
#endif
}
QN_INLINE QN_REALS QN_OP(select)(QN_MASK mask, QN_REALS a, QN_REALS b) {
    return (QN_REALS)((mask & (QN_MASK)a) | (~mask & (QN_MASK)b));
}

#endif

QN_INLINE QN_REALS QN_OP(load_masked)(const QN_REAL *from, QN_MASK mask) {
#if defined(__AVX512F__)
    return QN_X86(_mm512_maskz_loadu)(mask, from);
#elif defined(__AVX__)
    return QN_X86(_mm256_maskload)(from, (__m256i)mask);
#elif QN_SVE_BITS
    return QN_ARM(svld1)(QN_OP(predicate)(mask), from);
#else
    QN_REALS a = {0};
    QN_UNROLL(4)
    for (int lane = 0; lane < QN_WIDTH; lane++)
        if (mask[lane]) a[lane] = from[lane];
    return a;
#endif
}

QN_INLINE void QN_OP(store_masked)(QN_REAL *to, QN_MASK mask, QN_REALS a) {
#if defined(__AVX512F__)
    QN_X86(_mm512_mask_storeu)(to, mask, a);
#elif defined(__AVX__)
    QN_X86(_mm256_maskstore)(to, (__m256i)mask, a);
#elif QN_SVE_BITS
    QN_ARM(svst1)(QN_OP(predicate)(mask), to, a);
#else
    QN_UNROLL(4)
    for (int lane = 0; lane < QN_WIDTH; lane++)
        if (mask[lane]) to[lane] = a[lane];
#endif
}

QN_INLINE QN_REALS QN_OP(min)(QN_REALS a, QN_REALS b) {
#if defined(__AVX512F__)
    return QN_X86(_mm512_min)(a, b);
#elif defined(__AVX__)
    return QN_X86(_mm256_min)(a, b);
#else
    return QN_OP(select)(QN_OP(less)(a, b), a, b);
#endif
}

QN_INLINE QN_REALS QN_OP(max)(QN_REALS a, QN_REALS b) {
#if defined(__AVX512F__)
    return QN_X86(_mm512_max)(a, b);
#elif defined(__AVX__)
    return QN_X86(_mm256_max)(a, b);
#else
    return QN_OP(select)(QN_OP(less)(b, a), a, b);
#endif
}

/* ---- Transposing ---- */

/* The lanes of two packs' lower halves in turn, and those of their upper halves. */
#if QN_WIDTH == 16
#define QN_LOWER_HALVES 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23
#define QN_UPPER_HALVES 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31
#elif QN_WIDTH == 8
#define QN_LOWER_HALVES 0, 8, 1, 9, 2, 10, 3, 11
#define QN_UPPER_HALVES 4, 12, 5, 13, 6, 14, 7, 15
#elif QN_WIDTH == 4
#define QN_LOWER_HALVES 0, 4, 1, 5
#define QN_UPPER_HALVES 2, 6, 3, 7
#else
#define QN_LOWER_HALVES 0, 2
#define QN_UPPER_HALVES 1, 3
#endif

/* Each round moves one bit of an entry's row into its lane, and one of its lane into its row. */
QN_INLINE void QN_OP(transpose)(QN_REALS rows[QN_WIDTH]) {
    QN_UNROLL(4)
    for (int round = 0; round < __builtin_ctz(QN_WIDTH); round++) {
        QN_REALS before[QN_WIDTH];
        QN_UNROLL(16)
        for (int i = 0; i < QN_WIDTH; i++) before[i] = rows[i];
        QN_UNROLL(8)
        for (int i = 0; i < QN_WIDTH / 2; i++) {
            const QN_REALS a = before[i], b = before[i + QN_WIDTH / 2];
            rows[i + i] = QN_SHUFFLE(a, b, QN_LANE_NUMBERS, QN_LOWER_HALVES);
            rows[i + i + 1] = QN_SHUFFLE(a, b, QN_LANE_NUMBERS, QN_UPPER_HALVES);
        }
    }
}

#undef QN_LOWER_HALVES
#undef QN_UPPER_HALVES
#undef QN_WIDTH
#undef QN_ARM
#undef QN_ARM_ANY
#undef QN_ARM_IS_NOT
#undef QN_X86_COMPARE
#undef QN_X86_COMPARE_MASKED
#undef QN_X86
#undef QN_OP
#undef QN_LANE_NUMBERS
#undef QN_MASK
#undef QN_REALS
#undef QN_REAL
#undef QN_PACK_BITS
