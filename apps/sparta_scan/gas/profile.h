/* The gas outside a face of the box, as a file gives it on a mesh of points. */
#ifndef SPARTA_SCAN_GAS_PROFILE_H
#define SPARTA_SCAN_GAS_PROFILE_H

#include "gas/gas.h"

/* What a column holds. The fraction of species n is SP_PROFILE_FRACTION + n. */
#define SP_PROFILE_NAMES "nrho|vx|vy|vz|temp|trot|tvib|press"
enum {
    SP_PROFILE_NRHO,
    SP_PROFILE_STREAM,
    SP_PROFILE_TEMP = SP_PROFILE_STREAM + 3,
    SP_PROFILE_TROT,
    SP_PROFILE_TVIB,
    SP_PROFILE_PRESSURE,
    SP_PROFILE_FRACTION,
    SP_PROFILE_KINDS = SP_PROFILE_FRACTION + SP_SPECIES_LIMIT
};

enum { SP_PROFILE_VALUE_LIMIT = 1 << 24 };

/* In two dimensions the second axis has a single point. */
typedef struct {
    int64_t points[2];
    double *mesh[2];
    int columns, kind[SP_PROFILE_KINDS];
    double *values; /* [i, j, column] */
} sp_face_profile;

/* Reads the named section into a profile of zeros, which the caller frees even after a fault. */
qn_status sp_profile_read(qn_text *text, const char *section, int dimension,
                          const sp_gas_description *gas, sp_face_profile *profile) QN_MUST_CHECK;
void sp_profile_free(sp_face_profile *profile);

bool sp_profile_has(const sp_face_profile *profile, int kind);

/* Gives a mixture, and the pressure, the values at a point within the mesh. */
void sp_profile_apply(const sp_face_profile *profile, const double place[2], sp_mixture *mix,
                      double *pressure);

#endif
