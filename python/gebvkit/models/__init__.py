"""Estimators: thin layers over the solvers of the core."""
