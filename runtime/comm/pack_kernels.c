#include "pack_kernels.h"

/* A team's share of a piece. */
typedef struct {
    const qn_piece_of_list *piece;
    int32_t begin, end, step;
} share;

QN_KERNEL_INLINE share share_of(const qn_packing *k, const qn_team *team) {
    int p = 0;
    while (k->teams_end[p] <= team->league_rank) p++;
    const int64_t begin = (team->league_rank - (p ? k->teams_end[p - 1] : 0)) * k->team_items;
    const share mine = {&k->pieces[p], (int32_t)begin + team->rank,
                        (int32_t)QN_MIN(begin + k->team_items, k->pieces[p].count), team->size};
    return mine;
}

QN_KERNEL_INLINE qn_rows in_message(const qn_packed_field *field, char *message, int64_t pitch) {
    const qn_rows rows = {message, field->element_bytes, pitch * field->element_bytes, NULL};
    return rows;
}

#define EACH_ROW(row, mine)                                                                        \
    for (int64_t row = (mine).begin; (row) < (mine).end; (row) += (mine).step)
#define COMPONENT(type, rows, at, c) (*(type *)((at) + (c) * (rows).component_stride))

/* Scalars and triples are spared the loops. With all loads before the stores, a GPU waits for
 * memory once. */
#define DEFINE_MOVE(name, word)                                                                    \
    QN_KERNEL_INLINE void name(const qn_packed_field *field, qn_rows to, qn_rows from,             \
                               share mine) {                                                       \
        const int words = field->element_bytes / (int)sizeof(word), count = field->components;     \
        if (words == 1 && count == 1) {                                                            \
            EACH_ROW(row, mine) * (word *)qn_row_at(&to, row) = *(word *)qn_row_at(&from, row);    \
            return;                                                                                \
        }                                                                                          \
        EACH_ROW(row, mine) {                                                                      \
            char *target = qn_row_at(&to, row), *source = qn_row_at(&from, row);                   \
            if (words == 1 && count == 3) {                                                        \
                word triple[3];                                                                    \
                for (int c = 0; c < 3; c++) triple[c] = COMPONENT(word, from, source, c);          \
                for (int c = 0; c < 3; c++) COMPONENT(word, to, target, c) = triple[c];            \
                continue;                                                                          \
            }                                                                                      \
            for (int c = 0; c < count; c++)                                                        \
                for (int w = 0; w < words; w++)                                                    \
                    (&COMPONENT(word, to, target, c))[w] = (&COMPONENT(word, from, source, c))[w]; \
        }                                                                                          \
    }

DEFINE_MOVE(move_u8, uint8_t)
DEFINE_MOVE(move_u32, uint32_t)
DEFINE_MOVE(move_u64, uint64_t)

QN_KERNEL_INLINE void move(const qn_packed_field *field, qn_rows to, qn_rows from, share mine) {
    const uint64_t bits = (uintptr_t)field->data | (uint64_t)field->element_bytes;
    if (bits % 8 == 0)
        move_u64(field, to, from, mine);
    else if (bits % 4 == 0)
        move_u32(field, to, from, mine);
    else
        move_u8(field, to, from, mine);
}

QN_KERNEL_INLINE void move_shifted(const qn_packing *k, qn_rows to, qn_rows from, share mine) {
    const qn_row_move move = {to, from, k->fields[0].components, sizeof(double),
                              qn_shifts_from(k->shift, mine.piece->first)};
    EACH_ROW(row, mine) qn_shift_row(&move, row);
}

/* The team that finishes last tells the neighbours. */
QN_KERNEL_INLINE void signal_when_last(const qn_packing *k, const qn_team *team) {
    bool last = true;
    qn_team_barrier(team);
    if (team->league_size > 1) {
        QN_ONCE_PER_TEAM_BROADCAST(team, last) {
            int p = 0;
            while (!k->pieces[p].port.theirs) p++;
            uint32_t *done = &k->pieces[p].port.mine->teams_done;
            qn_memory_fence();
            last = qn_atomic_add(done, 1U) + 1 == team->league_size;
            if (last) {
                qn_atomic_store(done, 0U);
                qn_memory_fence();
            }
        }
    }
    if (!last) return;
    QN_TEAM_FOR(team, p, 0, k->piece_count) {
        if (k->pieces[p].port.theirs) qn_port_signal(&k->pieces[p].port, &k->watch);
    }
}

QN_TEAM_KERNEL(qn_pack_messages, k, team) {
    const share mine = share_of(k, team);
    const qn_piece_of_list *piece = mine.piece;
    char *message = piece->port.data ? qn_port_outgoing(&piece->port) : NULL;
    for (int f = 0; f < k->field_count && mine.begin < mine.end; f++) {
        const qn_packed_field *field = &k->fields[f];
        const qn_rows from = qn_listed_rows(field, k->list, piece->first);
        const qn_rows to = message ? in_message(field, message, piece->pitch)
                                   : qn_listed_rows(field, k->other_list, piece->other_first);
        if (k->shift.data && f == 0)
            move_shifted(k, to, from, mine);
        else
            move(field, to, from, mine);
        if (message) message += qn_packed_bytes(field, piece->count);
    }
    if (k->signals) signal_when_last(k, team);
}

QN_TEAM_KERNEL(qn_await_messages, k, team) {
    QN_TEAM_FOR(team, p, 0, k->piece_count) {
        if (k->pieces[p].port.mine) qn_port_await(&k->pieces[p].port, &k->watch);
    }
}

QN_TEAM_KERNEL(qn_unpack_messages, k, team) {
    const share mine = share_of(k, team);
    const qn_piece_of_list *piece = mine.piece;
    char *message = qn_port_incoming(&piece->port);
    if (k->waits && piece->port.mine) {
        QN_ONCE_PER_TEAM(team) qn_port_await(&piece->port, &k->watch);
        qn_team_barrier(team);
    }
    for (int f = 0; f < k->field_count && mine.begin < mine.end; f++) {
        const qn_packed_field *field = &k->fields[f];
        move(field, qn_listed_rows(field, k->list, piece->first),
             in_message(field, message, piece->pitch), mine);
        message += qn_packed_bytes(field, piece->count);
    }
}

QN_KERNEL(qn_add_messages_in_turn, k, only) {
    const qn_packed_field field = k->fields[only];
    for (int p = 0; p < k->piece_count; p++) {
        const qn_piece_of_list piece = k->pieces[p];
        if (piece.count == 0) continue;
        const qn_rows to = qn_listed_rows(&field, k->list, piece.first);
        const qn_rows from = piece.port.data
                                 ? in_message(&field, qn_port_incoming(&piece.port), piece.pitch)
                                 : qn_listed_rows(&field, k->other_list, piece.other_first);
        for (int64_t row = 0; row < piece.count; row++) {
            char *target = qn_row_at(&to, row), *source = qn_row_at(&from, row);
            for (int c = 0; c < field.components; c++)
                COMPONENT(double, to, target, c) += COMPONENT(double, from, source, c);
        }
    }
}
