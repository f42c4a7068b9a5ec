/* The box-element fixture: one rank's part of the mesh, as the tables of an unstructured code.
 * Local node ids count the owned nodes first, in the mesh's numbering, and then each received
 * block. */
#ifndef FEM_MESH_FIXTURE_H
#define FEM_MESH_FIXTURE_H

#include <quern/halo.h>

#include "mesh/layout.h"

QN_BEGIN_C

/* All zeros is an empty fixture. */
typedef struct {
    int64_t owned_nodes, used_nodes, elements;
    qn_i32_2d node_grid;     /* (node, axis): its place in the whole grid of nodes */
    qn_f64_2d coordinates;   /* (node, axis) */
    qn_i32_2d element_nodes; /* (element, place): local node ids */
    qn_halo *halo;           /* the send and receive lists, for fields indexed by local id */

    /* Only if the numbering is not lexicographic. */
    qn_i32_1d id_at;      /* the local id at each place of the used box */
    qn_i32_1d send_index; /* the halo's */
} fem_box_fixture;

/* Local. The caller frees *fixture, even after a failure. */
qn_status fem_fixture_create(qn_exec *exec, qn_comm *comm, const fem_mesh_layout *layout,
                             fem_box_fixture *fixture) QN_MUST_CHECK;
void fem_fixture_free(qn_exec *exec, fem_box_fixture *fixture);

/* Local. Frees the three tables, and keeps what a numbered space needs. */
void fem_fixture_drop_tables(qn_exec *exec, fem_box_fixture *fixture);

/* Local. Gathers a workset: row c of `nodes` becomes the local node ids of element cells[c]. A
 * negative cell id leaves its row alone. */
qn_status fem_fixture_gather(qn_exec *exec, const fem_box_fixture *fixture, qn_const_i32_1d cells,
                             qn_i32_2d nodes) QN_MUST_CHECK;

QN_END_C

#endif
