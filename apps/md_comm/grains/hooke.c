#include "pair/pair.h"

const md_model md_hooke_model = {0}; /* PLACEHOLDER */
