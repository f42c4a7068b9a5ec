/* The set command: new values in some atoms' fields. */
#include <inttypes.h>
#include <string.h>

#include "commands/draws.h"
#include "commands/edit.h"

#define KEYWORDS "type|type/fraction|mol|x|y|z|vx|vy|vz|image|diameter|density|mass|omega"
enum { TYPE, FRACTION, MOL, X, Y, Z, VX, VY, VZ, IMAGE, DIAMETER, DENSITY, MASS, OMEGA };

typedef struct {
    int keyword;
    int64_t whole, seed;
    double real[3]; /* NaN keeps an image flag */
} setting;

static void require_style(const md_system *sys, qn_args *args, md_atom_style style) {
    if (sys->style != style)
        qn_args_fail(args, "this needs `atom_style %s`", md_atom_style_name(style));
}

/* N, M*N, M*, *N or a star alone. */
static qn_span read_range(qn_args *args) {
    char word[QN_NAME_LIMIT] = "";
    qn_arg_copy(args, "range of IDs", word, sizeof word);
    char *star = strchr(word, '*');
    if (star) *star = '\0';
    const char *const ends[] = {word, star ? star + 1 : word};
    int64_t value[] = {0, MD_COUNT_LIMIT};
    for (int n = 0; n < 2; n++)
        if ((*ends[n] || !star) && qn_parse_int(ends[n], &value[n]) != QN_OK)
            qn_args_fail(args, "%s", qn_error_message());
    if (value[0] < 0 || value[0] > value[1])
        qn_args_fail(args, "a range of IDs is N or M*N, with 0 <= M <= N");
    return (qn_span){value[0], QN_MIN(value[1], MD_COUNT_LIMIT) + 1};
}

static md_selection read_selection(const md_system *sys, qn_args *args) {
    switch (qn_arg_choice(args, "set style", "group|region|type|atom|mol")) {
    case 0: return (md_selection){.group = qn_arg_group(sys->script, args)};
    case 1: return (md_selection){.region = qn_arg_named(args, "region", sys->script->regions)};
    case 2:
        return (md_selection){.field = "type",
                              .range = md_arg_types(&sys->labels, sys->types, args)};
    case 3: return (md_selection){.field = "id", .range = read_range(args)};
    default:
        require_style(sys, args, MD_BONDED);
        return (md_selection){.field = "molecule", .range = read_range(args)};
    }
}

static void read_images(const md_box *box, qn_args *args, double image[3]) {
    for (int axis = 0; axis < 3; axis++) {
        image[axis] = qn_arg_is(args, "NULL")
                          ? NAN
                          : (double)qn_arg_int(args, "image flag", -INT32_MAX / 4, INT32_MAX / 4);
        if (fabs(image[axis]) > 0 && !box->periodic[axis])
            qn_args_fail(args, "%c is not periodic, so its image flag must be 0", "xyz"[axis]);
    }
}

static setting read_setting(const md_system *sys, qn_args *args) {
    const char *name = qn_arg_peek(args, 0);
    setting s = {.keyword = qn_arg_choice(args, "keyword", KEYWORDS)};
    if (s.keyword == MOL) require_style(sys, args, MD_BONDED);
    if (s.keyword >= DIAMETER) require_style(sys, args, MD_SPHERES);
    switch (s.keyword) {
    case TYPE: s.whole = md_arg_type(args, &sys->labels, sys->types); break;
    case FRACTION:
        s.whole = md_arg_type(args, &sys->labels, sys->types);
        s.real[0] = qn_arg_real_in(args, "fraction", 0, 1);
        s.seed = md_arg_seed(args);
        break;
    case MOL: s.whole = qn_arg_int(args, "molecule ID", 0, MD_COUNT_LIMIT - 1); break;
    case IMAGE: read_images(&sys->box, args, s.real); break;
    case DIAMETER: s.real[0] = qn_arg_nonnegative(args, name); break;
    case DENSITY:
    case MASS: s.real[0] = qn_arg_positive(args, name); break;
    default:
        for (int n = 0; n < (s.keyword == OMEGA ? 3 : 1); n++) s.real[n] = qn_arg_real(args, name);
    }
    if (sys->box.dimension == 2 && (s.keyword == Z || s.keyword == VZ) && s.real[0] != 0)
        qn_args_fail(args, "in two dimensions %s must be 0", name);
    return s;
}

static void set_sphere(const setting *s, md_sphere *sphere) {
    if (s->keyword == DIAMETER) sphere->radius = s->real[0] / 2;
    if (s->keyword == DENSITY) sphere->mass = md_sphere_volume(sphere->radius) * s->real[0];
    if (s->keyword == MASS) sphere->mass = s->real[0];
    if (s->keyword == OMEGA) memcpy(sphere->omega, s->real, sizeof s->real);
}

/* False if the atom is left as it was. */
static bool set_atom(const setting *s, md_atom *atom) {
    if (s->keyword == FRACTION) {
        int64_t stream = md_stream_at_position(s->seed, atom->x);
        if (md_park_miller(&stream) > s->real[0]) return false;
    }
    if (s->keyword <= FRACTION) {
        atom->type = (int32_t)s->whole;
    } else if (s->keyword == MOL) {
        ((md_bonded_atom *)atom)->molecule = s->whole;
    } else if (s->keyword <= Z) {
        atom->x[s->keyword - X] = s->real[0];
    } else if (s->keyword <= VZ) {
        atom->v[s->keyword - VX] = s->real[0];
    } else if (s->keyword == IMAGE) {
        for (int axis = 0; axis < 3; axis++)
            if (!isnan(s->real[axis])) atom->image[axis] = (int32_t)s->real[axis];
    } else {
        set_sphere(s, (md_sphere *)atom);
    }
    return true;
}

qn_status md_set_command(void *state, qn_args *args) {
    md_system *sys = &((md_state *)state)->sys;
    QN_TRY(qn_require_box(sys->script, args));
    const md_selection selection = read_selection(sys, args);
    QN_TRY(qn_args_status(args));
    qn_records atoms, selected;
    QN_TRY(md_mirror_selection(sys, &selection, &atoms, &selected));
    bool moved = false;
    do {
        const char *name = qn_arg_peek(args, 0);
        const setting s = read_setting(sys, args);
        QN_TRY(qn_args_status(args));
        int64_t count = 0;
        for (int64_t n = 0; n < selected.extent[0]; n++)
            count += set_atom(&s, md_atom_at(selected, n));
        moved |= s.keyword >= X && s.keyword <= Z;
        qn_print(sys->app, "  %" PRId64 " settings made for %s\n",
                 qn_comm_reduce_i64(sys->comm, QN_OP_SUM, count), name);
    } while (qn_args_left(args));
    QN_TRY((moved ? md_replace_moved_atoms : md_replace_atoms)(sys, atoms));
    qn_view_free(sys->exec, &atoms);
    return QN_OK;
}
