"""The apps on hundreds of simulated ranks: their counts, bounds on those, and a model."""
