#include "pair/pair.h"

const md_model md_snap_model = {0}; /* PLACEHOLDER */
