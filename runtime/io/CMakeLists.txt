target_sources(quern_app PRIVATE
  # HDF5 files
  file.c file_access.c file_open.c disk_claim.c hdf5_terms.c
  read.c write_attributes.c write_datasets.c write_items.c
  checksum.c restart.c unfinished.c
  # Formats that other tools read
  h5md.c vtkhdf.c text_file.c text_output.c matrix_file.c
  # What they share
  id_buckets.c id_order.c id_places.c items.c key_sort.c replacement.c root_value.c)

quern_add_test(files SOURCES tests/test_files.c RANKS 1 2 3 5)
quern_add_test(text_output SOURCES tests/test_text_output.c LIBRARIES MPI::MPI_C ZLIB::ZLIB
  RANKS 1 2 3 5)
quern_add_test(file_system SOURCES tests/test_file_system.c LIBRARIES MPI::MPI_C HDF5::HDF5
  RANKS 1 3)
quern_add_test(items SOURCES tests/test_items.c RANKS 1 2 3 5)
quern_add_test(native_views SOURCES tests/test_native_views.c RANKS 1 3)
