"""A codemod that worked in one repository is offered to the others."""

import pytest

from tests.fleet.shop import by_name

CAMPAIGN = """
name = "tidy"
until = ["todos == 0"]

[checks.todos]
run = "grep -rHn TODO notes"
format = "lines"
"""
AGENT = r"""
service = Path("notes.txt").read_text().split()[0]
if role == "solver":
    for site in json.loads(Path(os.environ["HALTWRIGHT_FINDINGS"]).read_text()):
        replace(site["path"], "TODO", "done")
    script = f'#!/bin/sh\nhead -1 notes.txt >> {OUTSIDE}/runs\nsed -i s/TODO/done/ "$@"\n'
    write(Path(os.environ["HALTWRIGHT_SCRATCH"], "fix"), script)
    reply(summary=f"Do some in {service}", codemod={"script": "fix"} if service == "a" else None)
elif service == "c" and "offers it to this one" in brief:
    reply(verdict="revise", summary="Not here.")
"""


def plan_three_services(shop, **keys):
    for name, files in (("a", 14), ("b", 3), ("c", 1)):
        shop.service(name, files={f"notes/{n}.txt": "TODO\n" for n in range(files)})
    return shop.plan(AGENT, CAMPAIGN, jobs=1, **keys)


@pytest.mark.slow
def test_it_is_read_and_judged_again_in_each_repository(shop):
    result = plan_three_services(shop).fleet()
    assert by_name(result) == dict.fromkeys("abc", "converged")
    assert (shop.base / "runs").read_text().split() == ["a", "b"]
    assert [subject[:13] for subject in shop.landed("b")] == ["Apply codemod"]
    assert shop.landed("c") == ["Do some in c"]
