add_library(gram_schmidt_parts STATIC problem.c arnoldi.c)
quern_add_kernels(gram_schmidt_parts matrices.c)
target_link_libraries(gram_schmidt_parts PUBLIC Quern::qr Quern::app)

quern_add_program(gram_schmidt main.c)
target_link_libraries(gram_schmidt PRIVATE gram_schmidt_parts)

quern_add_pytest(gram_schmidt tests)
quern_add_test_program(gram_schmidt_spoiled SOURCES main.c tests/spoiled.c
  LIBRARIES gram_schmidt_parts SPOILER
  WRAP qn_qr_factor gs_arnoldi_run qr_sum_over_ranks qr_run_sweep qr_project)
