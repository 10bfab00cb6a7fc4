"""Genotypes, populations and traits whose truth is known."""

from gebvkit.simulate.markers import LinkageModel, independent_markers, random_markers
from gebvkit.simulate.population import Population, usai_population
from gebvkit.simulate.traits import Trait, trait

__all__ = [
    "LinkageModel",
    "Population",
    "Trait",
    "independent_markers",
    "random_markers",
    "trait",
    "usai_population",
]
