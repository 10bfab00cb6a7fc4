"""Simulated populations, whose true breeding values are known."""

from gebvkit.simulate.population import Population, usai_population

__all__ = ["Population", "usai_population"]
