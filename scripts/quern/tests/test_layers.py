"""The lint of the apps' layers."""

import pytest

from layers import faults_of


@pytest.mark.parametrize(
    ("name", "line", "fault"),
    [
        ("high/a.c", '#include "low/x.h"', None),
        ("low/a.c", '#include "x.h"', None),
        ("tests/a.c", '#include "high/x.h"', None),
        ("low/a.c", '#include "high/x.h"', "low may not include high/x.h"),
        ("low/a.c", '#include "../high/x.h"', "low may not include"),
        ("low/a.c", '#include "beside/x.h"', "low may not include"),
        ("high/a.c", '#include "../../other/x.h"', "high may not include"),
        ("new/a.c", "", "is in no layer"),
        ("low/a.c", "view.origin.owns = 0;", "private field"),
        ("low/a.c", "part = (qn_f64_1d){.origin = whole.origin};", "private field"),
    ],
)
def test_only_lower_layers_may_be_included(tmp_path, name, line, fault):
    app = tmp_path / "app"
    for path in ("low/x.h", "beside/x.h", "high/x.h", "../other/x.h", name):
        (app / path).parent.mkdir(parents=True, exist_ok=True)
        (app / path).write_text(line if path == name else "")
    found = list(faults_of(f"{app}: low, beside < high"))
    assert len(found) == bool(fault)
    assert not fault or fault in found[0]
