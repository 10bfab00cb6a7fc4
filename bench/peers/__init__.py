"""Runs the other programs, each in the environment that setup.sh made for it."""

import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_HERE = Path(__file__).parent
_COMMANDS = {
    **dict.fromkeys(["sklearn", "numpy", "janusx"], ("py/bin/python", "peer.py")),
    "adelie": ("py-adelie/bin/python", "peer.py"),
    **dict.fromkeys(["glmnet", "rrBLUP", "gaston", "BGLR"], ("renv/bin/Rscript", "peer.R")),
}
TOOLS = list(_COMMANDS)


@dataclass(frozen=True)
class Peers:
    """The peers in `folder`, on one trait of one PLINK file set."""

    folder: Path
    prefix: Path
    phenotypes: Path
    trait: str
    chosen: list[str]

    def among(self, *tools: str) -> list[str]:
        return [tool for tool in tools if tool in self.chosen]

    def run(self, tool: str, task: str, **options: Any) -> dict[str, Any]:
        """The peer's `seconds`, `version` and results."""
        program, script = _COMMANDS[tool]
        with tempfile.TemporaryDirectory() as scratch:
            output = Path(scratch, "result.json")
            data = [self.prefix, self.phenotypes, self.trait, output]
            settings = [f"{name}={value}" for name, value in options.items()]
            command = [self.folder / program, _HERE / script, tool, task, *data, *settings]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            return json.loads(output.read_text())
