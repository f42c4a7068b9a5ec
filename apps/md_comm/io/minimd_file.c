#include "io/minimd_file.h"

#include "pair/pair.h"

qn_status md_parse_minimd(md_minimd_file *file, qn_text *text) {
    for (int line = 0; line < 2; line++)
        if (qn_text_line(text) == NULL) return qn_text_fail(text, "the file ends in its title");
    file->metal = qn_arg_choice(qn_text_row(text), "units", "lj|metal") == 1;
    qn_arg_copy(qn_text_row(text), "data file", file->data_file, sizeof file->data_file);
    file->eam = qn_arg_choice(qn_text_row(text), "force style", "lj|eam") == 1;

    qn_args *row = qn_text_row(text);
    file->epsilon = qn_arg_real(row, "epsilon");
    file->sigma = qn_arg_nonnegative(row, "sigma");
    row = qn_text_row(text);
    for (int axis = 0; axis < 3; axis++)
        file->cells[axis] = qn_arg_int(row, "number of cells", 1, 1000000);

    file->steps = qn_arg_int(qn_text_row(text), "number of steps", 0, MD_COUNT_LIMIT);
    file->dt = qn_arg_nonnegative(qn_text_row(text), "timestep");
    file->temperature = qn_arg_nonnegative(qn_text_row(text), "temperature");
    file->density = qn_arg_positive(qn_text_row(text), "density");
    file->rebuild_every = qn_arg_int(qn_text_row(text), "rebuild interval", 1, INT32_MAX);
    row = qn_text_row(text);
    file->cutoff = md_arg_cutoff(row);
    file->skin = qn_arg_real_in(row, "skin", 0, 1e30);
    file->thermo_every = qn_arg_int(qn_text_row(text), "thermo interval", 0, MD_COUNT_LIMIT);
    return qn_text_status(text);
}
