"""The usual runtimes fit the sandbox, and not the machine."""

import subprocess
from dataclasses import replace

from tests.programs import require
from tests.workers.sandbox.inside import answers, returned, seen_inside
from workers.sandbox.bubblewrap import SandboxLimits

MAKES_GARBAGE = """
public class Bot {
    public static void main(String[] arguments) throws Exception {
        byte[][] live = new byte[800][];
        for (int i = 0; i < 20_000; i++) live[i % 800] = new byte[100_000];
        System.in.read();
        int cores = Runtime.getRuntime().availableProcessors();
        System.out.println("{\\"action\\": \\"stop\\", \\"memory\\": [" + cores + "]}");
        Thread.sleep(20_000);
    }
}
"""


def test_java_collects_its_garbage_before_the_limit(sandbox, tmp_path):
    (tmp_path / "Bot.java").write_text(MAKES_GARBAGE)
    (tmp_path / "bot.toml").write_text("run = 'java Bot'")
    subprocess.run([require("javac"), "Bot.java"], cwd=tmp_path, check=True)
    assert returned(answers(replace(sandbox, limits=SandboxLimits(memory_mb=256)), tmp_path)[0]) == 1


def test_nodes_heap_fits_the_limit(sandbox, tmp_path):
    require("node")
    body = "return int(subprocess.check_output(['node', '-p', 'v8.getHeapStatistics().heap_size_limit']))"
    assert seen_inside(sandbox, tmp_path, body) < sandbox.limits.memory_mb << 20


def test_maven_runs_without_the_machines_own_settings(sandbox, tmp_path):
    require("mvn")
    body = """
        project = "<modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>b</artifactId>"
        Path("/tmp/pom.xml").write_text(f"<project>{project}<version>1</version></project>")
        said = subprocess.run(["mvn", "--offline", "validate"], cwd="/tmp", capture_output=True, text=True)
        return said.stdout + said.stderr, Path("/etc/maven/settings.xml").exists()
    """
    said, sees_settings = seen_inside(sandbox, tmp_path, body)
    assert "BUILD SUCCESS" in said
    assert not sees_settings
