/* Species, and SPARTA's files of them. */
#include <stdio.h>
#include <string.h>

#include "gas/gas.h"

int sp_gas_find_species(const sp_gas_description *gas, const char *name) {
    for (int index = 0; index < gas->species_count; index++) {
        if (strcmp(gas->species_name[index], name) == 0) return index;
    }
    return -1;
}

static bool is_chance(double value) {
    return value >= 0 && value <= 1;
}

static const char *fault_of(const sp_species_data *data) {
    if (!(data->mass >= 1e-40 && data->mass <= 1e10)) {
        return "the mass must be from 1e-40 to 1e10 kg";
    }
    if (data->rot_dof != 0 && data->rot_dof != 2 && data->rot_dof != 3) {
        return "the rotational degrees of freedom must be 0, 2 or 3";
    }
    if (data->vib_dof < 0 || data->vib_dof > SP_MODE_DOF_LIMIT || data->vib_dof % 2) {
        return "the vibrational degrees of freedom must be even, and from 0 to 1000";
    }
    if (!is_chance(data->rot_chance) || !is_chance(data->vib_chance)) {
        return "a relaxation probability must be from 0 to 1";
    }
    if (!(data->vib_temp >= 0)) return "the vibrational temperature must not be negative";
    return NULL;
}

double sp_gas_heaviest_mass(const sp_gas_description *gas) {
    double heaviest = 1e-40;
    for (int index = 0; index < gas->species_count; index++)
        heaviest = fmax(heaviest, gas->species[index].mass);
    return heaviest;
}

qn_status sp_gas_add_species(sp_gas_description *gas, const char *name,
                             const sp_species_data *data) {
    if (sp_gas_find_species(gas, name) >= 0) {
        return qn_fail(QN_BAD_INPUT, "species %s is already defined", name);
    }
    if (gas->species_count == SP_SPECIES_LIMIT) {
        return qn_fail(QN_BAD_INPUT, "there can be at most %d species", SP_SPECIES_LIMIT);
    }
    if (strlen(name) >= SP_SPECIES_NAME_SIZE) {
        return qn_fail(QN_BAD_INPUT, "the species name '%s' has more than %d characters", name,
                       SP_SPECIES_NAME_SIZE - 1);
    }
    const char *fault = fault_of(data);
    if (fault) return qn_fail(QN_BAD_INPUT, "species %s: %s", name, fault);
    const int index = gas->species_count++;
    snprintf(gas->species_name[index], SP_SPECIES_NAME_SIZE, "%s", name);
    gas->species[index] = *data;
    sp_mixture_add_member(&gas->mixtures[SP_MIXTURE_ALL], index, "all");
    sp_mixture_add_member(&gas->mixtures[SP_MIXTURE_SPECIES], index, name);
    return QN_OK;
}

static qn_status read_species_row(qn_args *row, sp_species_data *data) {
    (void)qn_arg_real(row, "molecular weight");
    data->mass = qn_arg_positive(row, "mass");
    data->rot_dof = (int32_t)qn_arg_int(row, "rotational degrees of freedom", 0, 3);
    data->rot_chance = qn_arg_real_in(row, "rotational relaxation probability", 0, 1);
    data->vib_dof =
        (int32_t)qn_arg_int(row, "vibrational degrees of freedom", 0, SP_MODE_DOF_LIMIT);
    data->vib_chance = qn_arg_real_in(row, "vibrational relaxation probability", 0, 1);
    data->vib_temp = qn_arg_nonnegative(row, "vibrational temperature");
    (void)qn_arg_real(row, "species weight");
    (void)qn_arg_real(row, "charge");
    const char *fault = fault_of(data);
    if (fault) return qn_args_fail(row, "%s", fault);
    return qn_args_end(row);
}

qn_status sp_gas_read_species(sp_gas_description *gas, qn_text *text, const char *const *names,
                              int count) {
    if (count > SP_SPECIES_LIMIT) {
        return qn_fail(QN_BAD_INPUT, "there can be at most %d species", SP_SPECIES_LIMIT);
    }
    sp_species_data data[SP_SPECIES_LIMIT] = {0};
    bool found[SP_SPECIES_LIMIT] = {0};
    while (qn_text_more(text)) {
        qn_args *row = qn_text_row(text);
        const char *name = qn_arg_word(row, "species name");
        int wanted = 0;
        while (wanted < count && strcmp(names[wanted], name) != 0) wanted++;
        if (wanted == count || found[wanted]) continue;
        QN_TRY(read_species_row(row, &data[wanted]));
        for (int same = wanted; same < count; same++) {
            found[same] = found[same] || strcmp(names[same], names[wanted]) == 0;
        }
    }
    QN_TRY(qn_text_status(text));
    for (int wanted = 0; wanted < count; wanted++) {
        if (!found[wanted]) {
            return qn_fail(QN_BAD_INPUT, "%s has no row for species %s", qn_text_name(text),
                           names[wanted]);
        }
        QN_TRY(sp_gas_add_species(gas, names[wanted], &data[wanted]));
    }
    return QN_OK;
}

qn_status sp_gas_upload(qn_exec *exec, sp_gas_description *gas) {
    const int count = gas->species_count;
    if (gas->device.extent[0] != count) {
        qn_view_free(exec, &gas->device);
        QN_TRY(qn_view_create(exec, &gas->device, "species", QN_DEVICE, count));
    }
    for (int index = 0; index < count && gas->vibrate == SP_VIBRATE_DISCRETE; index++) {
        const sp_species_data *kind = &gas->species[index];
        if (kind->vib_dof && (kind->vib_dof != 2 || kind->vib_temp < 1))
            return qn_fail(QN_BAD_INPUT,
                           "discrete vibration needs one mode with a vibrational temperature of 1 "
                           "K or more, which %s lacks; use 'collide_modify vibrate smooth'",
                           gas->species_name[index]);
    }
    if (count == 0) return QN_OK;
    return qn_copy_bytes(exec, gas->device.data, QN_DEVICE, gas->species, QN_HOST,
                         count * (int64_t)sizeof(sp_species_data));
}
