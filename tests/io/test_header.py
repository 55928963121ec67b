import gzip

import pytest

from clinrank.core.errors import InputError
from clinrank.ingest.spec import TableSpec
from clinrank.io.header import check_columns
from tests.ingest.helpers import BASE, BASE_LINES, base_frame, cohort, refusal
from tests.io.test_delimited import SAVED_AGAIN
from tests.support import CASES

HEAD = 64 * 1024


def check(content, **spec):
    content = content.encode() if isinstance(content, str) else content
    check_columns(content[:HEAD], len(content) <= HEAD, TableSpec.parse(spec))


@pytest.mark.parametrize(
    "content",
    [
        BASE,
        "\n".join(BASE_LINES + BASE_LINES[1:] * 9),
        base_frame().to_json(orient="records"),
        (CASES / "title_rows_and_empty_tail.csv").read_bytes(),
        (CASES / "unicode_text_utf16.txt").read_bytes(),
    ],
    ids=["short", "long", "json", "titles", "utf-16"],
)
def test_an_unknown_column_gets_the_jobs_own_error(content):
    with pytest.raises(InputError) as caught:
        check(content, target="readmit_30d", exclude=["agee"])
    assert caught.value.args == refusal(content, exclude=["agee"]).args


@pytest.mark.parametrize("form", SAVED_AGAIN)
def test_no_file_that_the_job_reads_is_refused(form):
    assert check(SAVED_AGAIN[form], target="readmit_30d", exclude=["age"]) is None


@pytest.mark.parametrize(
    "content",
    [
        gzip.compress(BASE.encode()),
        base_frame().to_parquet(),
        "[" + '{"a": 1},' * 9_000 + '{"late": 1}]',
        ",".join(f"gene_{n}" for n in range(9_000)) + ",late\n",
        "\n".join(BASE_LINES[1:]),
        cohort(9_000, ward="é").to_csv().encode("cp1252"),
        b"",
    ],
    ids=["gzip", "parquet", "long json", "wide", "no header", "long cp1252", "empty"],
)
def test_it_is_silent_where_it_cannot_tell(content):
    assert check(content, target="late") is None
