#include "pair/pair.h"

const md_model md_overlay_model = {0}; /* PLACEHOLDER */
