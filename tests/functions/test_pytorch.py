"""Real PyTorch, which only ever runs in other processes here."""

from importlib.metadata import version
from importlib.util import find_spec

import pytest

from benchfleet_worker.faults import JobFault
from tests.support.parts import ROOT, missing
from tests.support.shell import Shell

EXAMPLE = ROOT / "examples/meshes"


@pytest.fixture(autouse=True)
def _pytorch():
    if not find_spec("torch"):
        missing("PyTorch")


def test_threads_are_applied_and_work_after_the_fork(call):
    code = "import torch\ndef f():\n    x = torch.ones(2**20)\n    return x.exp"
    found = call(code, threads=3).environment
    assert (found["torch_threads"], found["torch"]) == (3, version("torch"))
    with pytest.raises(JobFault, match="threads is 3, but PyTorch is using 1"):
        call(f"{code}\ntorch.set_num_threads(1)", threads=3)


def test_the_examples_two_ways_agree(call):
    code = """
        import torch
        from packing import WAYS, pack
        def f():
            for pad in WAYS.values():
                padded = pad(torch.tensor([[1.0], [2.0], [3.0]]), torch.tensor([1, 0, 2]), 2)
                assert padded.tolist() == [[[1], [0]], [[0], [0]], [[2], [3]]]
            for size in [(2, 300, 1), (10, 3000, 1), (32, 300, 16)]:
                loop, vectorised = (pack(way, *size, "cpu")() for way in WAYS)
                assert loop.shape == size and torch.equal(loop, vectorised)
            return lambda: None
    """
    assert call(code, files=str(EXAMPLE / "packing.py"), threads=3).samples_ms


def test_the_example_runs_and_compare_names_a_winner_at_each_size(tmp_path):
    shell = Shell(tmp_path)
    (tmp_path / "home").mkdir()
    (tmp_path / "home/worker.yaml").write_text("kinds: [cpu]")
    results = shell.json(f"run {EXAMPLE}/meshes.yaml --min-time 0.01 --max-repeats 0")
    assert len(results) == 24 and {result["backend"] for result in results} == {"cpu"}
    standings = shell.json(f"compare {results[0]['sweep']} --by way,backend")
    assert len({str(each["case"]) for each in standings if each["winner"]}) == 12
