quern_add_test(ranges SOURCES test_ranges.c KERNELS range_kernels.c)
quern_add_test(teams SOURCES test_teams.c KERNELS team_kernels.c)
