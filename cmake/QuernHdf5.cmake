# Sets QUERN_HDF5_HAS_MPI for the HDF5 that was found. It asks the header, as FindHDF5's own answer
# is "no" for every HDF5 2.
include(CheckSymbolExists)

function(quern_check_hdf5)
  set(CMAKE_REQUIRED_INCLUDES ${HDF5_INCLUDE_DIRS})
  set(CMAKE_REQUIRED_QUIET ON)
  unset(QUERN_HDF5_HAS_MPI CACHE)
  check_symbol_exists(H5_HAVE_PARALLEL H5pubconf.h QUERN_HDF5_HAS_MPI)
endfunction()
