import errno
import os
import stat

import pytest

from bandpick._files import only_writer, whole_file, write_whole

on_posix = pytest.mark.skipif(os.name != "posix", reason="needs pipes, links and permissions")


def test_a_full_disk_keeps_the_earlier_file_and_is_named(tmp_path):
    path = write_whole(tmp_path / "a.csv", "earlier")
    with pytest.raises(OSError, match="No space") as raised, whole_file(path) as draft:
        draft.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert (raised.value.filename, path.read_text(), list(tmp_path.iterdir())) == (str(path), "earlier", [path])


def test_one_writer_at_a_time_and_no_lock_is_left(tmp_path):
    (lock := tmp_path / "lock").touch()  # as a killed run leaves it
    for _ in range(2):
        with only_writer(tmp_path, lock):
            for _ in range(2):
                with pytest.raises(OSError, match="Another run is writing"), only_writer(tmp_path, lock):
                    pass
        assert not lock.exists()


def test_only_abandoned_drafts_are_removed(tmp_path):
    for name in (".a.1.partial.csv", ".a.2.partial.csv", ".b.1.partial.csv"):
        (tmp_path / name).touch()
        if ".1." in name:
            os.utime(tmp_path / name, (0, 0))
    write_whole(tmp_path / "a.csv", "new")
    assert {path.name for path in tmp_path.iterdir()} == {"a.csv", ".a.2.partial.csv", ".b.1.partial.csv"}


@on_posix
def test_links_and_permissions_stay(tmp_path):
    write_whole(tmp_path / "private.csv", "earlier").chmod(0o600)
    (link := tmp_path / "link.csv").symlink_to("private.csv")
    write_whole(link, "new")
    assert (link.is_symlink(), link.read_text(), stat.S_IMODE(link.stat().st_mode)) == (True, "new", 0o600)


@on_posix
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_whole(pipe, "new")
        assert (reader.read(), pipe.is_fifo()) == (b"new", True)
