quern_add_test(ranges SOURCES test_ranges.c KERNELS range_kernels.c)
quern_add_test(teams SOURCES test_teams.c KERNELS team_kernels.c)
quern_add_test(views SOURCES test_views.c)
quern_add_test(executors SOURCES test_executors.c)
quern_add_test(check_backend SOURCES test_check_backend.c KERNELS faulty_kernels.c)

if(QUERN_APPS AND PROJECT_IS_TOP_LEVEL)
  quern_add_pytest(install test_install.py)
endif()
