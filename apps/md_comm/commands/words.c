/* The words of commands that name files and styles, which are checked before the first run. */
#include "commands/commands.h"
#include "computes/styles.h"
#include "fixes/styles.h"

const qn_file_word md_file_words[] = {{"dump", 5, QN_WRITES, QN_DUMP_ROLE},
                                      {"pair_coeff", 3, QN_READS, "potential file"},
                                      {"pair_coeff", 4, QN_READS, "potential file"},
                                      {"pair_coeff", 5, QN_READS, "potential file"},
                                      {"read_data", 1, QN_READS, "data file"},
                                      {"read_restart", 1, QN_READS, QN_RESTART_ROLE},
                                      {"restart", 2, QN_WRITES_SERIES, QN_RESTART_ROLE},
                                      {"restart", 3, QN_WRITES, QN_RESTART_ROLE},
                                      {"write_data", 1, QN_WRITES, "data file"},
                                      {"write_restart", 1, QN_WRITES, QN_RESTART_ROLE},
                                      {0}};

static const char other_pair_styles[] =
    "adp|agni|aip|airebo|amoeba|atm|awpmd|beck|body|bop|born|bpm|brownian|buck|buck6d|"
    "colloid|comb|comb3|cosine|coul|dispersion|dpd|drip|dsmc|e3b|eam|edip|edpd|eff|eim|exp6|"
    "extep|gauss|gayberne|gran|granular|gw|harmonic|hbond|hdnnp|hippo|hybrid|ilp|kim|"
    "kolmogorov|lcbop|lebedeva|lennard|lepton|line|list|lj|lj96|local|lubricate|lubricateU|"
    "mdpd|meam|mesocnt|mgpt|mie|mliap|momb|morse|multi|nb3b|nm|oxdna|oxdna2|oxrna2|"
    "pace|pedone|peri|pod|polymorphic|python|quip|rann|reax|reaxff|rebo|rebomos|resquared|"
    "rheo|saip|sdpd|smatb|smd|smtbq|snap|soft|sph|spin|srp|sw|table|tdpd|tersoff|thole|"
    "threebody|tip4p|tracker|tri|uf3|ufm|vashishta|wf|ylz|yukawa|zbl|zero";

static const char other_fix_styles[] =
    "accelerate|acks2|adapt|add|addforce|addtorque|alchemy|append|atom|ave|aveforce|balance|"
    "bond|box|brownian|charge|cmap|colvars|controller|damping|deform|deposit|dpd|drag|drude|"
    "dt|efield|ehex|electrode|electron|enforce2d|eos|evaporate|external|ffl|filter|flow|"
    "freeze|gcmc|gjf|gld|gle|gravity|grem|halt|heat|hmc|hyper|imd|indent|ipi|langevin|lb|"
    "lineforce|mdi|mol|momentum|move|msst|mvv|neb|neighbor|nonaffine|nph|nphug|npt|numdiff|"
    "nve|nvk|nvt|nvt/sphere|oneway|orient|pafi|pair|phonon|pimd|planeforce|plumed|pour|precession|"
    "press|print|propel|property|python|qbmsst|qeq|qtb|qtpie|rattle|reax|reaxff|recenter|"
    "restrain|rheo|rhok|rigid|rx|set|setforce|sgcmc|shake|smd|sph|spring|srd|store|temp|"
    "tfmc|tgnpt|tgnvt|thermal|ti|tmd|ttm|tune|vector|viscosity|viscous|wall|widom";

static const char other_compute_styles[] =
    "aggregate|angle|angmom|body|bond|centro|centroid|chunk|cluster|cna|com|contact|coord|dihedral|"
    "dipole|erotate|fragment|global|group|gyration|heat|improper|inertia|ke|msd|omega|orientorder|"
    "pair|pe|pressure|property|rdf|reduce|slice|sna|stress|temp|torque|vacf|vcm|voronoi";

const qn_style_word md_style_words[] = {
    {"atom_style", 1, "atom style", MD_ATOM_STYLE_NAMES,
     "amoeba|angle|body|bond|bpm|charge|dielectric|dipole|dpd|edpd|electron|ellipsoid|full|hybrid|"
     "line|mdpd|molecular|oxdna|peri|rheo|smd|sph|sphere|spin|tdpd|template|tri|wavepacket"},
    {"bond_style", 1, "bond style", MD_BOND_STYLE_NAMES,
     "bpm|class2|fene|gaussian|gromos|harmonic|hybrid|lepton|mesocnt|mm3|morse|nonlinear|oxdna|"
     "oxdna2|oxrna2|quartic|rheo|special|table|zero"},
    {"compute", 3, "compute style", QN_STYLE_NAMES(MD_COMPUTE_STYLES), other_compute_styles},
    {"create_atoms", 2, "create_atoms style", MD_CREATE_ATOMS_STYLES, "mesh"},
    {"delete_atoms", 1, "delete_atoms style", "group|region", "overlap|porosity|random|variable"},
    {"dump", 3, "dump style", "atom|custom",
     "atom|cfg|custom|dcd|extxyz|grid|h5md|image|local|molfile|movie|netcdf|vtk|xtc|xyz|yaml"},
    {"fix", 3, "fix style", QN_STYLE_NAMES(MD_FIX_STYLES), other_fix_styles},
    {"lattice", 1, "lattice style", MD_LATTICE_NAMES, ""},
    {"pair_style", 1, "pair style", MD_PAIR_STYLE_NAMES, other_pair_styles},
    {"region", 2, "region style", QN_REGION_SHAPES "|prism|delete", "cone|ellipsoid"},
    {"run_style", 1, "run style", "verlet", "respa|verlet"},
    {"thermo_style", 1, "thermo style", "one|multi|custom", "yaml"},
    {"units", 1, "unit style", MD_UNIT_NAMES, "electron|micro|nano"},
    {"velocity", 2, "velocity style", MD_VELOCITY_STYLES, ""},
    {0}};

const char md_refused_commands[] =
    "angle_coeff|angle_style|angle_write|bond_write|box|change_box|"
    "delete_bonds|"
    "dielectric|dihedral_coeff|dihedral_style|dihedral_write|dynamical_matrix|"
    "fitpod|geturl|group2ndx|hyper|improper_coeff|improper_style|info|kim|"
    "kim_init|kim_interactions|kim_param|kim_property|kim_query|kspace_modify|kspace_style|"
    "mdi|message|min_modify|min_style|minimize|molecule|ndx2group|neb|neb/spin|"
    "pair_write|partition|plugin|prd|python|read_dump|region2vmd|rerun|reset_atom_ids|"
    "reset_atoms|reset_ids|reset_mol_ids|server|shell|tad|temper|"
    "temper/grem|temper/npt|third_order|timer|write_coeff|write_dump";
