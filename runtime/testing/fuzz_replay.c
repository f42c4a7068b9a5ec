/* Stands in for libFuzzer in ordinary builds. It gives a target each file that it is named, whole,
 * cut short at every byte, and with every byte changed in turn. */
#include "testing/fuzz.h"

#include <string.h>

enum { SEED_BYTES = 1 << 14 };

static void try_copy(const uint8_t *seed, size_t size) {
    uint8_t *copy = malloc(size + !size); /* of the exact size, for the sanitizers */
    QN_FUZZ_REQUIRE(copy);
    memcpy(copy, seed, size);
    LLVMFuzzerTestOneInput(copy, size);
    free(copy);
}

int main(int argc, char **argv) {
    static const char replacements[] = "0 9-\n.\"$#e";
    static uint8_t seed[SEED_BYTES];
    QN_FUZZ_REQUIRE(argc > 1);
    for (int a = 1; a < argc; a++) {
        fprintf(stderr, "%s\n", argv[a]);
        FILE *file = fopen(argv[a], "rb");
        QN_FUZZ_REQUIRE(file);
        const size_t size = fread(seed, 1, sizeof seed, file);
        fclose(file);
        QN_FUZZ_REQUIRE(size < sizeof seed);
        try_copy(seed, size);
        for (size_t at = 0; at < size; at++) {
            try_copy(seed, at);
            const uint8_t original = seed[at];
            seed[at] = (uint8_t)replacements[at % (sizeof replacements - 1)];
            try_copy(seed, size);
            seed[at] = original;
        }
    }
    return 0;
}
