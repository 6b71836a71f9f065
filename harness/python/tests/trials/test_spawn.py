import os
import signal

import pytest

from vramlab.trials.spawn import spawn_in_new_session


def test_a_program_leads_a_session_with_fresh_signals(monkeypatch, tmp_path):
    monkeypatch.delattr(os, "posix_spawnp")  # which cannot start a session in conda's Pythons
    ignored = signal.signal(signal.SIGINT, signal.SIG_IGN)
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    try:
        with (tmp_path / "out").open("w") as out:
            command = ["cat", "/proc/self/status"]
            pid = spawn_in_new_session(command, os.environ, os.devnull, out.fileno(), 2)
    finally:
        signal.signal(signal.SIGINT, ignored)
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
    assert os.getsid(pid) == pid
    assert os.waitpid(pid, 0)[1] == 0
    status = dict(line.split(":", 1) for line in (tmp_path / "out").read_text().splitlines())
    assert int(status["SigBlk"], 16) == 0
    assert not int(status["SigIgn"], 16) & (1 << signal.SIGINT - 1 | 1 << signal.SIGPIPE - 1)


def test_a_missing_program_is_an_os_error():
    with pytest.raises(FileNotFoundError):
        spawn_in_new_session(["no-such-program"], {}, os.devnull, 1, 2)
