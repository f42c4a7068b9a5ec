/* The solution of miniFE's problem, by separation of variables. */
#ifndef FEM_RUNS_SERIES_H
#define FEM_RUNS_SERIES_H

/* Accurate to about 1e-12 at points that are 0.1 or more from the faces. */
double fem_minife_series(double x, double y, double z);

#endif
