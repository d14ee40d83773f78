import json

from tests.support.shell import Shell


def test_import_export_and_exclude(tmp_path):
    here, there = Shell(tmp_path), Shell(tmp_path, BENCHFLEET_HOME=str(tmp_path / "other"))
    (tmp_path / "good.csv").write_text("name,mean_ms\na,1\nb,slow\nc,3\n")
    (tmp_path / "notes.txt").write_text("Nothing was measured today.\n")

    out, err = here("import notes.txt missing.csv good.csv --device pi --format json", 2)
    assert "good.csv:3: mean_ms: 'slow'" in err and "notes.txt" in err and "missing.csv" in err
    (summary,) = json.loads(out)
    assert (summary["added"], summary["unread"]) == (2, 1)

    here("export --output lab.jsonl")
    assert [row["device"] for row in there.json("import lab.jsonl --dry-run")] == ["pi", "pi"]
    assert there.json("import lab.jsonl")[0]["added"] == 2
    assert there.json(f"exclude --import {summary['id']}") == [{"matched": 2, "changed": 2}]
