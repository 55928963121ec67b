"""Small tables, and short ways to see what screening made of them."""

import numpy as np
import pandas as pd

import clinrank


def cohort(rows=300, seed=0, share=0.3, **columns):
    """A binary outcome `y` and one honest measurement, with further columns or their makers."""
    rng = np.random.default_rng(seed)
    y = (rng.random(rows) < share).astype(int)
    frame = pd.DataFrame({"y": y, "marker": rng.normal(size=rows) + y})
    made = {name: make(rng, y) if callable(make) else make for name, make in columns.items()}
    return frame.assign(**made)


def profiled(source, target="y", **spec):
    return clinrank.profile(source, target=target, **spec)


def reasons(result):
    return {aside.name: aside.reason for aside in result.set_aside}


def warned(result, code):
    return sorted(name for one in result.warnings if one.code == code for name in one.columns)
