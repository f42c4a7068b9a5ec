/* Any bytes as a surface file. What is read is clipped, as it is and after transforms; and what is
 * then found sound must cut a grid into pieces that add up to its volume. */
#include "testing/fuzz.h"

#include "geometry/polygon.h"
#include "grid/pieces.h"

enum { CELLS = 3, MOST_ELEMENTS = 200 };

static double gas_in(sp_leaf_cutter *cutter, const sp_bounds *leaf) {
    const sp_surface_mesh *mesh = &cutter->surface->host;
    int32_t touching[MOST_ELEMENTS], count = 0;
    for (int32_t n = 0; n < mesh->elements.extent[0]; n++)
        if (sp_element_touches(&qn_at(mesh->elements, n), mesh->dimension, leaf))
            touching[count++] = n;
    QN_FUZZ_REQUIRE(sp_cut_leaf(cutter, leaf, touching, count) == QN_OK);
    double volume = 0;
    for (int32_t n = 0; n < cutter->piece_count; n++) {
        QN_FUZZ_REQUIRE(qn_at(cutter->pieces, n).volume >= 0);
        volume += qn_at(cutter->pieces, n).volume;
    }
    return volume;
}

static void cut_cells(const sp_surface *surface) {
    sp_leaf_cutter cutter;
    QN_FUZZ_REQUIRE(sp_cutter_create(surface, &cutter) == QN_OK);
    double volume = 0;
    for (int n = 0; n < CELLS * CELLS * (surface->host.dimension == 3 ? CELLS : 1); n++) {
        const int x = n % CELLS, y = n / CELLS % CELLS, z = n / (CELLS * CELLS);
        volume += gas_in(&cutter, &(sp_bounds){{x, y, z}, {x + 1, y + 1, z + 1}});
    }
    QN_FUZZ_REQUIRE(fabs(volume - surface->gas_volume) < 1e-10);
    sp_cutter_destroy(&cutter);
}

static void place(sp_surface_draft *draft, bool transforms) {
    const sp_bounds bounds = {.hi = {CELLS, CELLS, CELLS}};
    const qn_script_box box = {.dimension = draft->dimension, .hi = {CELLS, CELLS, CELLS}};
    if (transforms) {
        sp_draft_scale(draft, (double[]){2, 0.5, 1});
        sp_draft_rotate(draft, 45, (double[]){0, 0, 1});
        sp_draft_translate(draft, (double[]){1, -1, 0});
        sp_draft_invert(draft);
    }
    if (sp_draft_clip(draft, &bounds, 0) != QN_OK) return;
    if (draft->count == 0 || draft->count > MOST_ELEMENTS) return;
    sp_surface surface = {.app = &(qn_app){.exec = draft->exec, .ranks = 1}};
    if (sp_surface_build_mesh(&surface, &box, (sp_const_element_1d){0}, draft) == QN_OK)
        cut_cells(&surface);
    sp_surface_destroy(&surface);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static qn_exec *exec;
    const qn_exec_options options = {.backend = QN_BACKEND_SERIAL};
    if (!exec) QN_FUZZ_REQUIRE(qn_exec_create(&options, &exec) == QN_OK);
    for (int way = 0; way < 8; way++) {
        sp_surface_draft draft = {.exec = exec, .dimension = 2 + way % 2};
        qn_text *text = qn_fuzz_text(data, size);
        if (sp_read_surface_file(text, way & 2, &draft) == QN_OK) place(&draft, way & 4);
        qn_view_free(exec, &draft.elements);
        qn_text_close(text);
    }
    return 0;
}
