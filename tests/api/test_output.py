from graphshot.api.training.output import save_outcome
from graphshot.trainer.results import Outcome


def test_a_rerun_removes_its_old_pictures_but_no_list_that_the_user_edited(tmp_path):
    def save(**files):
        lists = {f"{name}.csv": data for name, data in files.items()}
        save_outcome(Outcome({}, [], "auto", files=lists | {f"{len(files)}.png": b""}), tmp_path)

    save(kept=b"2", replaced=b"3")
    (tmp_path / "kept.csv").write_bytes(b"my labels")
    (tmp_path / "replaced.csv").write_bytes(b"more labels")
    save(replaced=b"4")
    save(kept=b"5")
    assert {path.read_bytes() for path in tmp_path.glob("*.csv")} == {
        b"my labels",
        b"more labels",
        b"4",
        b"5",
    }
    assert [path.name for path in tmp_path.glob("*.png")] == ["1.png"]
