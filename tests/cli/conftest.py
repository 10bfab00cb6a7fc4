import io
from types import SimpleNamespace

import pandas as pd
import pytest

from gebvkit.cli import main
from reference.data import population, write_plink


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs a command in a folder that holds herd.bed and records.csv."""
    monkeypatch.chdir(tmp_path)
    genotypes, table = population(missing=0.02)
    write_plink(genotypes, tmp_path / "herd.bed")
    table.to_csv(tmp_path / "records.csv")

    def run(command, *paths, status=0):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main([*command.split(), *map(str, paths)])
        out, err = capsys.readouterr()
        assert ended.value.code == status, err
        return SimpleNamespace(
            out=out, err=err, table=lambda: pd.read_csv(io.StringIO(out), index_col=0)
        )

    return run
