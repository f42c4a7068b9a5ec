#include "testing/backends.h"

#include <string.h>

typedef struct {
    int16_t parts[3];
} triple;
QN_DECLARE_VIEWS(odd, triple, triple);

static const qn_space spaces[] = {QN_DEVICE, QN_HOST, QN_PINNED};

static uint64_t next_random(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state >> 33;
}

static void layouts_set_the_strides(void **state) {
    qn_exec *exec = *state;
    qn_f32_3d right, left, native;
    assert_ok(qn_view_create(exec, &right, "right", QN_DEVICE, 2, 3, 5));
    assert_ok(qn_view_create(exec, &left, "left", QN_LAYOUT_LEFT, 2, 3, 5));
    assert_ok(qn_view_create(exec, &native, "native", QN_LAYOUT_NATIVE, 2, 3, 5));
    assert_memory_equal(right.stride, ((int64_t[]){15, 5, 1}), sizeof right.stride);
    assert_memory_equal(left.stride, ((int64_t[]){1, 2, 6}), sizeof left.stride);
    assert_int_equal(native.stride[0], qn_exec_is_host(exec) ? 15 : 1);
    qn_f32_3d there, back;
    assert_ok(qn_view_mirror(exec, &there, native, QN_HOST));
    assert_ok(qn_view_mirror(exec, &back, there, QN_DEVICE));
    assert_memory_equal(there.stride, right.stride, sizeof right.stride);
    assert_memory_equal(back.stride, native.stride, sizeof right.stride);
    assert_ok(qn_view_mirror(exec, &there, left, QN_HOST));
    assert_memory_equal(there.stride, left.stride, sizeof right.stride);
    assert_int_equal((uintptr_t)right.data % QN_ALIGNMENT, 0);
    assert_ptr_equal(right.ro.data, right.data);
}

static void new_views_are_zero_in_every_space(void **state) {
    qn_exec *exec = *state;
    for (int s = 0; s < QN_COUNT_OF(spaces); s++) {
        const int64_t rows = 300001; /* long enough for threads and huge pages */
        qn_i64_2d view, seen;
        assert_ok(qn_view_create(exec, &view, "dirty", spaces[s] | QN_UNINITIALIZED, rows, 2));
        assert_ok(qn_view_fill(exec, view, 9));
        qn_view_free(exec, &view);
        assert_ok(qn_view_create(exec, &view, "clean", spaces[s] | QN_LAYOUT_LEFT, rows, 2));
        assert_ok(qn_view_mirror_copy(exec, &seen, view, QN_HOST));
        int64_t any = 0;
        for (int64_t i = 0; i < 2 * rows; i++) any |= seen.data[i];
        assert_int_equal(any, 0);
        qn_view_free(exec, &seen);
        qn_view_free(exec, &view);
    }
}

/* A view with these extents in a random space and layout, half the time a part of a larger one. */
static odd_triple_4d random_view(qn_exec *exec, uint64_t *random, const int64_t *n,
                                 odd_triple_4d *whole) {
    const int flags = (int)spaces[next_random(random) % 3] |
                      (next_random(random) % 2 ? QN_LAYOUT_LEFT : QN_LAYOUT_RIGHT);
    const int64_t pad = (int64_t)(next_random(random) % 2), step = 1 + pad;
    odd_triple_4d part;
    assert_ok(qn_view_create(exec, whole, "whole", flags, n[0] * step, n[1] + pad, n[2] + pad,
                             n[3] * step));
    assert_ok(qn_subview(&part, *whole, QN_STEP(0, n[0] * step, step), QN_RANGE(pad, n[1] + pad),
                         QN_RANGE(0, n[2]), QN_STEP(0, n[3] * step, step)));
    return part;
}

static void copies_survive_any_spaces_and_layouts(void **state) {
    qn_exec *exec = *state;
    uint64_t random = 1;
    for (int trial = 0; trial < 80; trial++) {
        int64_t n[4];
        for (int axis = 0; axis < 4; axis++)
            n[axis] = (int64_t)(next_random(&random) % 4) + (trial % 10 != 0);
        triple sent[256], back[256] = {{{0}}};
        for (int i = 0; i < 3 * 256; i++) sent[i / 3].parts[i % 3] = (int16_t)next_random(&random);
        odd_triple_4d first, last, wholes[2];
        assert_ok(qn_view_wrap(exec, &first, "sent", QN_HOST, sent, n[0], n[1], n[2], n[3]));
        assert_ok(qn_view_wrap(exec, &last, "back", QN_HOST, back, n[0], n[1], n[2], n[3]));
        const odd_triple_4d a = random_view(exec, &random, n, &wholes[0]);
        const odd_triple_4d b = random_view(exec, &random, n, &wholes[1]);
        assert_ok(qn_view_copy(exec, a, first.ro));
        assert_ok(qn_view_copy(exec, b, a));
        assert_ok(qn_view_copy(exec, last, b));
        assert_memory_equal(back, sent, (size_t)qn_view_size(first) * sizeof(triple));
        qn_view_free(exec, &wholes[0]);
        qn_view_free(exec, &wholes[1]);
    }
}

static void a_copy_across_layouts_transposes_the_memory(void **state) {
    qn_exec *exec = *state;
    const double rows[] = {1, 2, 3, 4, 5, 6}, columns[] = {1, 4, 2, 5, 3, 6};
    double stored[6];
    qn_const_f64_2d source;
    qn_f64_2d left;
    assert_ok(qn_view_wrap(exec, &source, "rows", QN_HOST, rows, 2, 3));
    assert_ok(qn_view_create(exec, &left, "left", QN_LAYOUT_LEFT, 2, 3));
    assert_ok(qn_view_copy(exec, left, source));
    assert_ok(qn_copy_bytes(exec, stored, QN_HOST, left.data, QN_DEVICE, sizeof stored));
    assert_memory_equal(stored, columns, sizeof columns);
}

static void a_fill_touches_only_its_part(void **state) {
    qn_exec *exec = *state;
    for (int s = 0; s < QN_COUNT_OF(spaces); s++) {
        const triple mark = {{1, -2, 3}}, zero = {{0, 0, 0}};
        odd_triple_2d whole, seen;
        odd_triple_strided column;
        odd_triple_1d row;
        assert_ok(qn_view_create(exec, &whole, "whole", spaces[s], 4, 3));
        assert_ok(qn_subview(&column, whole, QN_ALL, QN_INDEX(1)));
        assert_ok(qn_subview(&row, whole, QN_INDEX(2), QN_ALL));
        assert_ok(qn_view_fill(exec, column, mark));
        assert_ok(qn_view_fill(exec, qn_view_range(row, 1, 3), zero));
        assert_ok(qn_view_mirror_copy(exec, &seen, whole, QN_HOST));
        for (int i = 0; i < 12; i++)
            assert_memory_equal(&seen.data[i], i % 3 == 1 && i != 7 ? &mark : &zero, sizeof mark);
    }
}

static void resizing_keeps_the_shared_elements(void **state) {
    qn_exec *exec = *state;
    qn_i32_2d view, seen;
    assert_ok(qn_view_create(exec, &view, "growing", QN_LAYOUT_LEFT, 3, 4));
    assert_ok(qn_view_fill(exec, view, 7));
    assert_ok(qn_view_resize(exec, &view, 5, 2));
    assert_ok(qn_view_reserve(exec, &view, 100));
    const int32_t *grown = view.data;
    assert_ok(qn_view_reserve(exec, &view, 101));
    assert_true(view.data == grown && view.extent[0] >= 101 && view.extent[1] == 2);
    assert_fails(qn_view_resize(exec, &view, INT64_C(1) << 45, 2), QN_SYSTEM_FAILED, "'growing'");
    assert_ok(qn_view_mirror_copy(exec, &seen, view, QN_HOST));
    for (int64_t i = 0; i < view.extent[0]; i++)
        assert_true(qn_at(seen, i, 0) == 7 * (i < 3) && qn_at(seen, i, 1) == 7 * (i < 3));

    qn_u8_1d empty = {0};
    assert_ok(qn_view_reserve(exec, &empty, 3));
    assert_true(empty.data != NULL && empty.extent[0] >= 3);
}

static void only_owners_free_memory(void **state) {
    qn_exec *exec = *state;
    const int64_t before = qn_memory_used(exec, QN_DEVICE).in_use;
    qn_f64_1d view, part, mirror;
    assert_ok(qn_view_create(exec, &view, "owner", QN_DEVICE, 100));
    assert_ok(qn_subview(&part, view, QN_RANGE(0, 50)));
    assert_ok(qn_view_mirror(exec, &mirror, view, QN_HOST));
    assert_int_equal(mirror.data == view.data, qn_exec_is_host(exec));
    assert_fails(qn_view_resize(exec, &part, 7), QN_BAD_INPUT, "borrowed");
    qn_view_free(exec, &part);
    qn_view_free(exec, &mirror);
    assert_int_equal(qn_memory_used(exec, QN_DEVICE).in_use, before + 800);
    qn_view_free(exec, &view);
    qn_view_free(exec, &view);
    assert_int_equal(qn_memory_used(exec, QN_DEVICE).in_use, before);
    assert_true(qn_memory_used(exec, QN_DEVICE).peak >= before + 800);
}

static void misuse_is_named(void **state) {
    qn_exec *exec = *state;
    const int64_t vast = INT64_C(1) << 31;
    qn_f64_2d a, b;
    qn_f64_1d line;
    assert_fails(qn_view_create(exec, &a, "a", 0, 2, -1), QN_BAD_INPUT, "extent -1");
    assert_fails(qn_view_create(exec, &a, "a", 0, vast, vast), QN_BAD_INPUT, "2^63");
    assert_ok(qn_view_create(exec, &a, "a", 0, 2, 3));
    assert_ok(qn_view_create(exec, &b, "b", 0, 3, 2));
    assert_fails(qn_view_copy(exec, a, b), QN_BAD_INPUT, "'b' to 'a'");
    assert_fails(qn_subview(&line, a, QN_ALL, QN_INDEX(0)), QN_BAD_INPUT, "_strided");
    assert_fails(qn_subview(&line, a, QN_INDEX(2), QN_ALL), QN_BAD_INPUT, "axis 0 of 'a'");
    assert_fails(qn_subview(&line, a, QN_ALL, QN_ALL), QN_BAD_INPUT, "rank 1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(layouts_set_the_strides),
        cmocka_unit_test(new_views_are_zero_in_every_space),
        cmocka_unit_test(copies_survive_any_spaces_and_layouts),
        cmocka_unit_test(a_copy_across_layouts_transposes_the_memory),
        cmocka_unit_test(a_fill_touches_only_its_part),
        cmocka_unit_test(resizing_keeps_the_shared_elements),
        cmocka_unit_test(only_owners_free_memory),
        cmocka_unit_test(misuse_is_named),
    };
    return qn_test_each_backend(tests);
}
