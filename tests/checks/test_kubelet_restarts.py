from support.captures import CAPTURES
from support.command import command, words

DESCRIBE = CAPTURES.parent / "cases/what-happened/kubelet-restarts/describe.txt"


def test_six_starts_in_a_minute():
    outcome = command("check", DESCRIBE)
    assert (outcome.code, "The kubelet started 6 times in 53s" in words(outcome.stdout)) == (1, True)


def test_other_programs_start_too(tmp_path):
    (path := tmp_path / "node.txt").write_text(
        DESCRIBE.read_text().replace("Starting kubelet.", "Starting kube-proxy.", 3)
    )
    assert command("check", path).code == 0
