import numpy as np
import pytest

import gebvkit as gk
from gebvkit.io.archive import write_archive
from reference.data import calls, trait

DAMAGE = {
    "absent": lambda fitted, name: fitted.pop(name),
    "short": lambda fitted, name: fitted.update({name: fitted[name][:-1]}),
    "not numbers": lambda fitted, name: fitted.update({name: fitted[name] * np.nan}),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize(
    ("model", "name"),
    [(gk.RRBLUP, "coef_"), (gk.RRBLUP, "marker_means_"), (gk.KernelBLUP, "_solution")],
)
def test_a_model_file_that_lacks_numbers_is_refused(tmp_path, model, name, damage):
    X = calls(30, 20)
    contents = model().fit(X, trait(X)).contents(reliability=False)
    DAMAGE[damage](contents["fitted"], name)
    write_archive(tmp_path / "m", "model file", contents)
    with pytest.raises(gk.InputError, match=f"damaged .*{name}"):
        gk.load(tmp_path / "m")
