"""`arena up` on a small disk that really fills: a tmpfs, mounted in a user namespace."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.arena_process import SCRIPTS
from tests.waiting import wait_until

IN_A_NAMESPACE = ("--user", "--map-root-user", "--mount", "sh", "-c")
MOUNT = 'mount -t tmpfs -o size=16m small "$0"'


@pytest.fixture
def disk(tmp_path):
    """Where to mount it. The path is too long for Redis's socket, which is then on another disk."""
    folder, unshare = tmp_path / ("d" * 100), shutil.which("unshare")
    folder.mkdir()
    if not unshare or subprocess.run([unshare, *IN_A_NAMESPACE, MOUNT, folder], check=False).returncode:
        pytest.skip("This system lets no user mount a tmpfs.")
    return folder


def up_on(disk, commands, first="true"):
    script = f'{MOUNT} && {first}; exec "$1" up --port 0 --workers 1 --data "$0/data"'
    return commands.run(shutil.which("unshare"), *IN_A_NAMESPACE, script, disk, SCRIPTS / "arena")


def test_a_filling_disk_is_warned_of_then_named_and_the_arena_goes_on_when_there_is_room(disk, commands):
    up = up_on(disk, commands)
    admin = up.admin()
    ann = admin.sign_up("ann")

    def visit(path):
        return admin.http.get(admin.url + path, headers={"Authorization": None})

    assert f"{disk}/data/redis is nearly full" in up.output
    assert "disk is nearly full" in visit("/readyz").json()["warnings"][0]
    assert "arena_disk_free_bytes 1." in visit("/metrics").text
    assert visit("/").ok

    filler = Path(f"/proc/{up.process.pid}/root{disk}/filler")
    with pytest.raises(OSError, match="No space left"):
        filler.write_bytes(bytes(16 << 20))
    up.wait_for("The Redis ended")  # The workers' heartbeats soon use up the last block.
    up.wait_for("data/redis is full")
    assert "disk is full" in admin.post("/accounts", expect=503, name="bob")["detail"]
    for reply in map(visit, ("/readyz", "/")):
        assert (reply.status_code, "disk is full" in reply.text) == (503, True)
    up.wait_for("api WARNING The arena's disk is full")

    filler.unlink()
    wait_until(lambda: visit("/readyz").ok)
    assert ann.get("/me")["name"] == "ann"
    admin.sign_up("bob")
    assert up.output.count("The Redis ended") == 1
    assert "Traceback" not in up.output


def test_it_does_not_start_on_a_full_disk(disk, commands):
    up = up_on(disk, commands, first='head -c 16M /dev/zero > "$0/filler"')
    assert up.process.wait(60) == 1
    assert f"The disk that holds {disk}/data is full" in up.output
