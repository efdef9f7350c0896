import pytest

from huecut.io.write.atomic import atomic_path


def test_the_file_appears_only_when_whole(tmp_path):
    target = tmp_path / "labels.png"
    with atomic_path(target) as partial:
        partial.write_text("new")
        assert partial.suffix == ".png"
        assert not target.exists()
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(target, "new")]


def test_an_interrupted_write_keeps_the_old_file(tmp_path):
    target = tmp_path / "labels.png"
    target.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_path(target) as partial:
        partial.write_text("ne")
        raise KeyboardInterrupt
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(target, "old")]


def test_errors_name_the_users_file(tmp_path):
    target = tmp_path / "absent" / "labels.png"
    with pytest.raises(FileNotFoundError, match=r"labels\.png"), atomic_path(target) as partial:
        partial.write_text("new")
