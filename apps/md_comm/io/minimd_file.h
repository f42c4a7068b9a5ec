/* miniMD's input file: values in fixed lines, each followed by any text. */
#ifndef MD_MINIMD_FILE_H
#define MD_MINIMD_FILE_H

#include <quern/text.h>

typedef struct {
    bool metal, eam;
    char data_file[QN_PATH_LIMIT]; /* or "none" */
    double epsilon, sigma, dt, temperature, density, cutoff, skin;
    int64_t cells[3], steps, rebuild_every, thermo_every;
} md_minimd_file;

qn_status md_parse_minimd(md_minimd_file *file, qn_text *text);

#endif
