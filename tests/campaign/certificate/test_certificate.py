import json
import subprocess
from pathlib import Path

import jsonschema
import pytest

from tests.support.project import ROOT, Project, predicate
from tests.support.samples import CALC, DO_ONE, FIX_DOUBLE, FIX_NEGATE, TODOS, UNTIL_GREEN

SCHEMA = ROOT / "docs" / "certificate.schema.json"
SOLVER = f"if role == 'solver':\n    {DO_ONE}"


@pytest.fixture(scope="module")
def certified(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("certified")).create(TODOS)
    return project, Path(project.run("--agent", project.agent(SOLVER)).json["certificate"])


def verify(project, document, *args):
    path = project.base / "edited.json"
    path.write_text(json.dumps(document))
    return project.haltwright("verify", path, "--json", *args)


def test_it_records_the_replays_and_verifies_in_another_clone(project):
    project.create(CALC | {"haltwright.toml": UNTIL_GREEN.replace("replays = 1", "")})
    agent = project.agent(f"if role == 'solver':\n    {FIX_DOUBLE}; {FIX_NEGATE}")
    result = project.run("--agent", agent)
    claims = predicate(result)
    flat = [
        claims[key] for key in ("halting_certificate", "lane", "metric", "final_value", "target")
    ]
    assert flat == ["EXACT", "A", "tests", 0, 0]
    assert claims["constraint_met"] == {
        "passing_tests_never_worse": True,
        "passing_count_before": 1,
        "passing_count_after": 3,
    }
    assert [(r["seed"], r["shuffled"]) for r in claims["replays"]] == [
        (42, True),
        (137, True),
        (9001, True),
    ]
    assert claims["replay_results"] == ["3 passed"] * 3
    assert {"python", "pytest", "git", "haltwright"} <= claims["tools"].keys()

    project.git("clone", "--quiet", "--no-local", ".", "../clone")
    project.path = project.base / "clone"
    verified = project.haltwright("verify", result.json["certificate"], "--json")
    assert (verified.code, verified.json["problems"]) == (0, [])

    document = json.loads(Path(result.json["certificate"]).read_text())
    document["predicate"]["replays"][0]["result"] = "300 passed"
    assert "gives 3 passed, not 300" in " ".join(verify(project, document).json["problems"])


def test_it_follows_the_published_schema(certified):
    jsonschema.validate(json.loads(certified[1].read_text()), json.loads(SCHEMA.read_text()))


def point_at_a_worse_commit(project, document, consistently):
    worse = project.git("rev-parse", "refactor/campaign~1")
    digest = document["subject"][0]["digest"]
    digest["gitCommit"] = worse
    if consistently:
        digest["gitTree"] = project.git("rev-parse", f"{worse}^{{tree}}")
        document["predicate"]["head"] = worse


@pytest.mark.parametrize(
    ("edit", "problem"),
    [
        (lambda p, d: point_at_a_worse_commit(p, d, False), "its subject is"),
        (lambda p, d: point_at_a_worse_commit(p, d, True), "`todos` at the head is 1, not 0"),
        (lambda p, d: d["predicate"].update(before={"todos": 99}), "at the base is 3, not 99"),
        (lambda p, d: d["predicate"].update(base="0" * 40), "has no commit"),
        (lambda p, d: d["predicate"].update(final_value=7), "`final_value` is 7"),
        (lambda p, d: d["predicate"]["config"].update(until=[]), "no halting criterion"),
    ],
)
def test_an_edited_certificate_does_not_hold(certified, edit, problem):
    project, path = certified
    document = json.loads(path.read_text())
    edit(project, document)
    result = verify(project, document)
    assert (result.code, result.json["holds"]) == (1, False)
    assert problem in " ".join(result.json["problems"])


def test_foreign_commands_run_only_with_consent(certified):
    project, path = certified
    document = json.loads(path.read_text())
    document["predicate"]["config"]["setup"] = f"touch {project.base}/ran"
    refused = verify(project, document)
    assert refused.code == 2
    assert "touch" in refused.err
    assert not (project.base / "ran").exists()
    assert verify(project, document, "--yes").code == 0
    assert (project.base / "ran").exists()


@pytest.mark.parametrize("document", [[], {"predicate": {}}, {"predicate": {"format": 99}}])
def test_what_is_not_a_certificate_is_refused(certified, document):
    assert verify(certified[0], document).code == 2


def test_an_unfinished_campaign_cannot_be_relabelled(project):
    path = Path(project.create(TODOS).run().json["certificate"])
    document = json.loads(path.read_text())
    assert verify(project, document).code == 0
    document["predicate"].update(outcome="converged", halting_certificate="EXACT")
    assert verify(project, document).code == 1


def test_a_signature_names_its_key_and_covers_the_content(project):
    key = project.base / "key"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    result = project.create(TODOS).run("--set", f"signing_key={key}")
    envelope = json.loads(Path(result.json["folder"], "certificate.dsse.json").read_text())
    assert verify(project, envelope).json["signer"].startswith("SHA256:")
    envelope["payload"] = "ICAg" + envelope["payload"]  # three more spaces
    assert verify(project, envelope).code == 1


STATEFUL = {
    "haltwright.toml": UNTIL_GREEN.replace("replays = 1", "replays = 2"),
    "store.py": "def load():\n    return 1\n\n\ndef size():\n    return 0\n",
    "test_store.py": """
        import store

        def test_load():
            assert store.load() == 1

        def test_size():
            assert store.size() == 1
    """,
}
LEANING = (
    "seen = []\ndef load():\n    seen.append(1)\n    return 1\ndef size():\n    return len(seen)\n"
)


def test_a_test_that_only_now_depends_on_order_reopens_the_campaign(project):
    project.create(STATEFUL)
    agent = project.agent(f"""
        if role == "solver":
            write("store.py", {LEANING!r})
            if turn > 1:
                replace("store.py", "len(seen)", "len({{load()}})")
    """)
    result = project.run("--agent", agent)
    assert result.json["outcome"] == "converged"
    assert "test_size passes in the usual order and not" in project.calls("solver")[1]["brief"]


def test_a_test_that_already_depended_on_order_is_reported_and_not_blamed(project):
    result = project.create(STATEFUL | {"store.py": LEANING}).run()
    assert result.json["outcome"] == "converged"
    assert "test_store.py::test_size" in " ".join(predicate(result)["unchecked"])
