/* Tests of a fixture's tables and lists against the rules that define them. */
#ifndef FEM_MESH_AUDIT_H
#define FEM_MESH_AUDIT_H

#include "mesh/fixture.h"

QN_BEGIN_C

/* Over all ranks. A sound fixture gives zeros, but for rounding in the volume. */
typedef struct {
    int64_t node_count;      /* owned nodes beyond the mesh's, or used ones not accounted for */
    int64_t element_count;   /* elements counted by their owners, beyond the mesh's */
    int64_t misplaced_nodes; /* entries of the element-to-node table that name another node */
    int64_t wrong_values;    /* nodes at which the field is not the global id */
    double volume;           /* of the elements, from their coordinates, less the unit cube's */
} fem_fixture_faults;

/* Local. Sets a field to the global id at owned nodes, and to -1 at those to be received. */
qn_status fem_audit_fill(qn_exec *exec, const fem_mesh_layout *layout,
                         const fem_box_fixture *fixture, qn_f64_1d field) QN_MUST_CHECK;

/* Collective. `field` comes from fem_audit_fill and a halo exchange. */
qn_status fem_audit_fixture(qn_exec *exec, qn_comm *comm, const fem_mesh_layout *layout,
                            const fem_box_fixture *fixture, qn_const_f64_1d field,
                            fem_fixture_faults *faults) QN_MUST_CHECK;

QN_END_C

#endif
