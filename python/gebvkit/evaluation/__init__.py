"""Cross-validation, comparisons of models, and measures of effects and of linkage."""

from gebvkit.evaluation.linkage import ability_by_density, neighbour_r2, network_density
from gebvkit.evaluation.recovery import false_positives, normalised_error, sensitivity

__all__ = [
    "ability_by_density",
    "false_positives",
    "neighbour_r2",
    "network_density",
    "normalised_error",
    "sensitivity",
]
