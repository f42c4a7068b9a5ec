#include "kernels/records.h"

QN_KERNEL(list_ids, k, n) {
    const int64_t i = k->first + n;
    const bool wanted = k->group_of[qn_at(k->particles.species, i)] >= 0;
    qn_at(k->ids, n) = wanted ? qn_at(k->particles.id, i) : QN_NO_ITEM;
}

QN_KERNEL(pack_records, k, n) {
    const particle_arrays *p = &k->particles;
    const int32_t i = qn_at(k->listed, n);
    const particle_record record = {qn_at(p->id, i),
                                    {qn_at(p->x[0], i), qn_at(p->x[1], i), qn_at(p->x[2], i)},
                                    {qn_at(p->v[0], i), qn_at(p->v[1], i), qn_at(p->v[2], i)},
                                    p->erot.data ? qn_at(p->erot, i) : 0,
                                    p->evib.data ? qn_at(p->evib, i) : 0,
                                    k->rank,
                                    qn_at(p->species, i)};
    qn_at(k->records, n) = record;
}
