import csv

from graphshot.trainer.papers.tables import Row, Table, table_files
from graphshot.trainer.results import Score

ROWS = [Row("=a|b_c & 5%", 53.27, Score.between("", 79.1, 75.5, 82.7)), Row("quoted", 36.5)]


def test_every_form_has_the_figures_and_keeps_text_as_text():
    files = table_files("t", [Table("λ", "One seed.", ROWS)])
    text = {name: data.decode("utf-8-sig").splitlines() for name, data in files.items()}
    assert r"| =a\|b\_c \& 5% | 53.27 | 79.1 (75.5 to 82.7) |" in text["t.md"]
    assert r"=a\textbar{}b\_c \& 5\% & 53.27 & 79.1 (75.5 to 82.7) \\" in text["t.tex"]
    assert r"\caption{$\lambda$. One seed.}" in text["t.tex"]
    assert [*csv.reader(text["t.csv"])][1:] == [
        ["λ", "'=a|b_c & 5%", "53.27", "79.1", "75.5", "82.7", ""],
        ["λ", "quoted", "36.5", "", "", "", ""],
    ]
