/* The peers: vendors' products of a matrix with stored indices, in place of ours. */
#ifndef FEM_OPERATORS_VENDOR_H
#define FEM_OPERATORS_VENDOR_H

#include "operators/sparse.h"

QN_BEGIN_C

/* What a vendor is given, and its handles. It borrows the matrix. */
typedef struct {
    qn_exec *exec;
    fem_sparse_matrix matrix;
    int64_t rows;      /* and columns: whole slices, which hold all the entries */
    int64_t entries;   /* without fillers */
    qn_i32_1d offsets; /* the matrix's: beside 32-bit columns, libraries take no wider ones */
    void *state;       /* the vendor's own, or NULL before the first update */
} fem_vendor_matrix;

/* All calls are local, and none is made for a matrix without entries. */
typedef struct {
    const char *name;
    bool on_gpu, takes_slices;
    double entry_bytes; /* that it adds to the matrix's, at most */

    /* Loads the library. It is NULL, as are the rest, if the build has none. */
    qn_status (*load)(qn_exec *exec);

    /* Inspects the matrix, whenever its values have changed. Recorded products stay valid. */
    qn_status (*update)(fem_vendor_matrix *given);

    /* out = A in. */
    qn_status (*multiply)(const fem_vendor_matrix *given, qn_const_f64_1d in, qn_f64_1d out);
    void (*release)(fem_vendor_matrix *given);
} fem_vendor;

extern const fem_vendor fem_mkl, fem_cusparse;

/* The rest are local too. */

/* Loads the library, or refuses a build or a back end that cannot run it. */
qn_status fem_vendor_load(const fem_vendor *vendor, qn_exec *exec) QN_MUST_CHECK;

qn_status fem_vendor_update(const fem_vendor *vendor, fem_vendor_matrix *given) QN_MUST_CHECK;

/* out = A in, and the dot product of the two at `energy`, in device memory, unless that is NULL. */
qn_status fem_vendor_product(const fem_vendor *vendor, const fem_vendor_matrix *given,
                             qn_const_f64_1d in, qn_f64_1d out, double *energy) QN_MUST_CHECK;

void fem_vendor_release(const fem_vendor *vendor, fem_vendor_matrix *given);

QN_END_C

#endif
