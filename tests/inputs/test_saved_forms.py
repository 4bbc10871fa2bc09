"""Files as editors, Windows and other tools save them."""

import json
import subprocess

import pytest

from haltwright.checks.formats.base import NoMeasurement
from haltwright.model.errors import HaltwrightError
from tests.inputs.readers import READERS, RESULT, STORIES
from tests.support.project import HALTWRIGHT

FORMS = {
    "a mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "big-endian": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "blank lines": lambda text: f"\n\n{text}\n\n".encode(),
    "trailing spaces": lambda text: text.replace("\n", " \n").encode(),
    "no last line end": lambda text: text.rstrip().encode(),
}


def read(name, content):
    return READERS[name][1](content.encode() if isinstance(content, str) else content)


def edited(name, old, new):
    sample = READERS[name][0]
    assert old in sample
    return read(name, sample.replace(old, new))


@pytest.mark.parametrize("name", READERS)
def test_each_form_gives_the_same_result(name):
    sample = READERS[name][0]
    found = {form: read(name, save(sample)) for form, save in FORMS.items()}
    assert found == dict.fromkeys(FORMS, read(name, sample))


@pytest.mark.parametrize(
    ("encoding", "said"), [("cp1252", "line 1, is not UTF-8"), ("utf-32", "holds NUL bytes")]
)
def test_another_encoding_is_named_and_not_guessed(encoding, said):
    with pytest.raises(HaltwrightError, match=said):
        read("tasks.md", READERS["tasks.md"][0].encode(encoding))


def test_yaml_that_is_indented_with_tabs_says_so():
    with pytest.raises(HaltwrightError, match="line 3: indent with spaces, not tabs"):
        edited("openapi.yaml", "  /café", "\t/café")


def test_stories_may_spell_their_keys_otherwise_and_hold_lists_of_their_own():
    second, first = STORIES["userStories"]
    renamed = {key.replace("sOn", "s_on").title(): value for key, value in second.items()}
    stories = [{"steps": [{"passes": True}]} | renamed, first | {"priority": "1"}]
    text = json.dumps({"about": {"tasks": []}, "user_stories": stories})
    assert read("prd.json", text) == read("prd.json", READERS["prd.json"][0])
    with pytest.raises(HaltwrightError, match="line 13: `passes` must be true or false"):
        edited("prd.json", "true", '"true"')


def test_junit_may_be_joined_or_hold_colours_but_not_be_cut_short():
    sample = READERS["junit.xml"][0]
    assert read("junit.xml", f"Running\n{sample}{sample}Done & dusted")[0] == 2
    assert edited("junit.xml", "1 != 2", "&#27;[31m1\0 != \x1b[0m2") == read("junit.xml", sample)
    assert read("junit.xml", sample.replace("UTF-8", "ISO-8859-1").encode("latin-1"))[0] == 1
    assert "skipped" in edited("junit.xml", 'name="adds"', 'name="adds" status="notrun"')[1][0]
    for length in (55, 150):
        with pytest.raises(NoMeasurement):
            read("junit.xml", sample + sample[:length])


@pytest.mark.parametrize(
    ("keys", "count"),
    [
        ({"suppressions": [{"kind": "inSource"}]}, 0),
        ({"suppressions": [{"status": "rejected"}]}, 1),
        ({"suppressions": [{"status": "underReview"}]}, 1),
        ({"baselineState": "absent"}, 0),
        ({"kind": "pass"}, 0),
        ({"message": {"text": "half of \ud83d"}, "locations": None}, 1),
    ],
)
def test_what_counts_in_each_of_two_sarif_logs(keys, count):
    log = json.dumps({"runs": [{"results": [RESULT | keys]}]})
    assert read("sarif.json", f"Scanning {{src}}\n{log}\n{log}")[0] == 2 * count


@pytest.mark.parametrize(
    ("line", "number"),
    [
        *[("1e100", 1e100), ("\u22125", -5), ("9%\r50%", 50), ("v1.2.3: 7", 7)],
        *[("1,5", None), ("1_000", None), ("1e999", None), ("3 of 4", None), ("nan", None)],
    ],
)
def test_a_number_is_read_whole_or_not_at_all(line, number):
    if number is None:
        with pytest.raises(NoMeasurement, match="one number"):
            read("number.txt", line)
    else:
        assert read("number.txt", line)[0] == number


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le"])
def test_a_list_of_repositories_from_windows(tmp_path, encoding):
    (listing := tmp_path / "list").write_bytes("# Ours\r\na\r\n\r\nb\r\n".encode(encoding))
    fleet = f'recipe = "split"\ndiscover = "cat {listing}"'
    if encoding == "utf-16-le":  # with no byte order mark
        with pytest.raises(HaltwrightError, match="not UTF-8"):
            read("fleet.toml", fleet)
    else:
        assert read("fleet.toml", fleet)[1] == ["a", "b"]


def test_a_handoff_may_be_piped_in_as_utf_16(project):
    project.create({"a.txt": "a"})
    handoff = READERS["handoff.txt"][0].lower().encode("utf-16")
    command = [HALTWRIGHT, "run", "-"]
    done = subprocess.run(
        command, cwd=project.path, env=project.env, input=handoff, capture_output=True
    )
    assert done.returncode == 2
    assert b"refactor-orders/tasks.md" in done.stderr
