/* What the tuned CPU kernels need beyond the runtime's packs. */
#ifndef QR_LANES_H
#define QR_LANES_H

#include <quern/pack.h>

enum { LINE = 64 / sizeof(double) };

#if QN_VECTOR_BYTES == 64
#define EVEN_LANES 0, 2, 4, 6, 8, 10, 12, 14
#define ODD_LANES 1, 3, 5, 7, 9, 11, 13, 15
#elif QN_VECTOR_BYTES == 32
#define EVEN_LANES 0, 2, 4, 6
#define ODD_LANES 1, 3, 5, 7
#else
#define EVEN_LANES 0, 2
#define ODD_LANES 1, 3
#endif

typedef int64_t lane_numbers __attribute__((vector_size(QN_VECTOR_BYTES)));

/* Lane i of the result is the sum of the lanes of v[i], for QN_PACK packs, which are destroyed. */
QN_INLINE qn_pack lane_sums(qn_pack *v) {
    QN_UNROLL(3)
    for (int64_t left = QN_PACK / 2; left >= 1; left /= 2) {
        QN_UNROLL(4)
        for (int64_t i = 0; i < left; i++)
            v[i] = QN_SHUFFLE(v[2 * i], v[2 * i + 1], lane_numbers, EVEN_LANES) +
                   QN_SHUFFLE(v[2 * i], v[2 * i + 1], lane_numbers, ODD_LANES);
    }
    return v[0];
}

#endif
