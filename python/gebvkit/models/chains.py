"""Running Markov chains to their end, with a checkpoint if one is wanted."""

import hashlib
from dataclasses import dataclass
from math import inf
from os import PathLike
from pathlib import Path
from typing import Any

import gebvkit._core as _core
from gebvkit.data.problem import TrainingProblem
from gebvkit.errors import InputError
from gebvkit.io.archive import read_archive, write_archive
from gebvkit.parameters import Seed, core_seeds
from gebvkit.runtime import notes
from gebvkit.signals import orderly_termination

CHECKPOINT_SECONDS = 60.0


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    fingerprint: str
    """Of the settings and the data, in a form that no instruction set rounds differently."""

    @classmethod
    def of(cls, model: Any, problem: TrainingProblem) -> "Checkpoint":
        if not isinstance(model.checkpoint, str | PathLike):
            raise InputError(f"checkpoint must be the name of a file, not {model.checkpoint!r}.")
        if problem.shared:
            raise InputError("a checkpoint keeps one fit, so it cannot serve several folds.")
        settings = model.get_params() | {"checkpoint": None, "n_jobs": None}
        if not isinstance(settings["random_state"], int):
            settings["random_state"] = None
        digest = hashlib.sha256(repr((type(model).__name__, sorted(settings.items()))).encode())
        digest.update(problem.design_digest().encode() + problem.values.tobytes())
        problem.genotypes.add_to(digest)
        return cls(Path(model.checkpoint), digest.hexdigest())

    def restore(self, chains: list[_core.Chain]) -> None:
        content = read_archive(self.path, "checkpoint")
        if content["fingerprint"] != self.fingerprint:
            raise InputError(
                f"{self.path} is the checkpoint of a fit with other data or settings. Restore "
                "those, or choose another file."
            )
        for chain, state in zip(chains, content["chains"], strict=True):
            chain.restore(state)
        done = min(state["iteration"] for state in content["chains"])
        notes.info(f"Resuming from {self.path} after {done:,} iterations.")

    def save(self, chains: list[_core.Chain]) -> None:
        content = {"fingerprint": self.fingerprint, "chains": [chain.state() for chain in chains]}
        write_archive(self.path, "checkpoint", content)


def run_chains(
    regression: _core.Regression,
    settings: _core.ChainSettings,
    n_chains: int,
    random_state: Seed,
    checkpoint: Checkpoint | None,
) -> list[dict[str, Any]]:
    """The final state of each chain."""
    seeds = core_seeds(random_state, n_chains)
    chains = [_core.Chain(regression, settings, seed) for seed in seeds]
    if checkpoint is None:
        _core.advance_chains(chains, inf)
    elif checkpoint.path.exists():
        checkpoint.restore(chains)
    else:
        checkpoint.save(chains)  # a path that cannot be written fails now, not after a minute
    while checkpoint and not all(chain.finished for chain in chains):
        with orderly_termination():
            try:
                _core.advance_chains(chains, CHECKPOINT_SECONDS)
            finally:
                checkpoint.save(chains)
    return [chain.state() for chain in chains]
