import csv
import io

from hypothesis import example, given
from hypothesis import strategies as st

from graphshot.pipeline.spreadsheet import original_text, to_csv


@given(st.text("=+-@' \t\r\n\",;aé"))
@example("=1+1")
@example("'=1")
def test_text_never_starts_a_formula_and_can_be_read_back(text):
    data = to_csv([[text, -1.5]])
    [[cell, number]] = csv.reader(io.StringIO(data.decode("utf-8-sig"), newline=""))
    assert not cell.lstrip().startswith(tuple("=+-@"))
    assert (original_text(cell), number) == (text, "-1.5")
