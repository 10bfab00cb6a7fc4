"""Genotypes, the records joined to them, and the matching of markers."""
