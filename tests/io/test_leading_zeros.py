import pytest

from clinrank.core.limits import Limits
from clinrank.io import delimited
from clinrank.io.options import ReadOptions
from clinrank.io.source import read


@pytest.mark.parametrize("tile_bytes", [1, 2, 3, 7, 2**17])
@pytest.mark.parametrize("row", [150, 151, 152])
def test_a_late_leading_zero_is_kept_wherever_the_search_is_cut(monkeypatch, tile_bytes, row):
    monkeypatch.setattr(delimited, "_TILE_BYTES", tile_bytes)
    codes = [f"0{n}" if n == row else str(n) for n in range(200)]
    text = "code,dose\n" + "".join(f"{code},0.5\n" for code in codes)
    frame = read(text.encode(), ReadOptions(), Limits()).frame
    assert frame["code"].to_list() == codes
    assert frame["dose"].to_list() == [0.5] * 200
