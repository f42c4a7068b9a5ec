/* Making halo plans for a structured field, from a partition. */
#include <stdlib.h>

#include "halo_boxes.h"

/* With no array yet, parts are only counted. */
typedef struct {
    qn_halo_part *parts;
    int64_t count;
} part_list;

typedef struct {
    const qn_partition *partition;
    const int *width;
    const bool *periodic;
    int me, *neighbours, neighbour_count;
} ghost_layer;

static qn_box with_ghosts(const ghost_layer *layer, int rank) {
    qn_box box = layer->partition->box[rank];
    if (qn_box_volume(box) == 0) return qn_box_of_size(0, 0, 0);
    for (int axis = 0; axis < 3; axis++) {
        box.lo[axis] -= layer->width[axis];
        box.hi[axis] += layer->width[axis];
    }
    return box;
}

static int64_t floor_div(int64_t a, int64_t b) {
    return a / b - (a % b < 0);
}

/* The images of `owned` that meet `stored`, counted in periods along each axis. */
static qn_box images_meeting(const ghost_layer *layer, qn_box owned, qn_box stored) {
    const qn_box whole = layer->partition->whole;
    qn_box images = qn_box_of_size(1, 1, 1);
    for (int axis = 0; axis < 3; axis++) {
        if (!layer->periodic || !layer->periodic[axis]) continue;
        const int64_t period = whole.hi[axis] - whole.lo[axis];
        images.lo[axis] = floor_div(stored.lo[axis] - owned.hi[axis], period) + 1;
        images.hi[axis] = floor_div(stored.hi[axis] - 1 - owned.lo[axis], period) + 1;
    }
    return images;
}

static qn_box moved(qn_box box, qn_box whole, const int64_t image[3], int sign) {
    for (int axis = 0; axis < 3; axis++) {
        box.lo[axis] += sign * image[axis] * qn_box_length(whole, axis);
        box.hi[axis] += sign * image[axis] * qn_box_length(whole, axis);
    }
    return box;
}

/* Both ranks of a pair go through the sender's images in the same order. Each names the cells by
 * the places that they have in its own storage. */
static void list_parts(const ghost_layer *layer, bool sending, part_list *list) {
    const qn_box whole = layer->partition->whole;
    list->count = 0;
    for (int n = 0; n < layer->neighbour_count; n++) {
        const int rank = layer->neighbours[n];
        const qn_box owned = layer->partition->box[sending ? layer->me : rank];
        const qn_box stored = with_ghosts(layer, sending ? rank : layer->me);
        const qn_box images = images_meeting(layer, owned, stored);
        for (int64_t number = 0, image[3]; number < qn_box_volume(images); number++) {
            qn_box_cell(images, number, image);
            if (rank == layer->me && !image[0] && !image[1] && !image[2]) continue;
            const qn_box ghosts = qn_box_intersection(moved(owned, whole, image, 1), stored);
            if (list->parts)
                list->parts[list->count] =
                    (qn_halo_part){rank, sending ? moved(ghosts, whole, image, -1) : ghosts};
            list->count++;
        }
    }
}

static qn_status make_parts(const ghost_layer *layer, bool sending, part_list *list) {
    list_parts(layer, sending, list);
    if (list->count > INT32_MAX)
        return qn_fail(QN_BAD_INPUT, "a halo's blocks must hold 0 to 2^31 - 1 items in all");
    list->parts = malloc(((size_t)list->count + 1) * sizeof *list->parts);
    if (!list->parts) return qn_fail(QN_SYSTEM_FAILED, "out of memory for a halo plan");
    list_parts(layer, sending, list);
    return QN_OK;
}

qn_status qn_halo_set_partition(qn_halo *halo, const qn_partition *partition, const int width[3],
                                const bool periodic[3], qn_box *storage) {
    ghost_layer layer = {
        .partition = partition, .width = width, .periodic = periodic, .me = halo->comm->rank};
    if (partition->ranks != halo->comm->size)
        return qn_fail(QN_BAD_INPUT, "a halo among %d ranks cannot use a partition among %d",
                       halo->comm->size, partition->ranks);
    for (int axis = 0; axis < 3; axis++)
        if (width[axis] < 0)
            return qn_fail(QN_BAD_INPUT, "a halo cannot be %d cells wide", width[axis]);
    *storage = with_ghosts(&layer, layer.me);
    QN_TRY(qn_halo_require_indexable(*storage));

    /* All ranks have the same width, so those that this one needs are those that need it. */
    QN_TRY(qn_partition_neighbours(partition, *storage, periodic, &layer.neighbours,
                                   &layer.neighbour_count));
    part_list send = {0}, receive = {0};
    qn_status status = make_parts(&layer, true, &send);
    if (status == QN_OK) status = make_parts(&layer, false, &receive);
    if (status == QN_OK)
        status = qn_halo_set_parts(halo, &(qn_halo_parts){.send = send.parts,
                                                          .receive = receive.parts,
                                                          .send_count = (int)send.count,
                                                          .receive_count = (int)receive.count,
                                                          .storage = *storage});
    free(send.parts);
    free(receive.parts);
    free(layer.neighbours);
    return status;
}
