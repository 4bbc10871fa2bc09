"""A tiny project, its scripted agent and its test suite, all in `sh` to keep a schedule cheap.

The work is to turn two parts from `old` to `new`. The scripts keep counters in a folder outside
the repository, `$WORLD`. At its Nth `agent` call, `suite` run, `edit` or `review`, a script runs
the file `$WORLD/on/KIND-N`, if there is one. A `build` is an edit too, but like `agent` and `suite`
it is counted from the start of the command. Nothing depends on time, so a schedule replays.

The wide loops have a third part, and one part to a step. Their steps overlap, and there the order
of the calls can differ in a replay.
"""

BRANCH = "refactor/campaign"
PARTS = ("1", "2")
TESTS = ("core", "client", "parts")
PER_COMMAND = ("agent", "build", "suite")

_PLAN = "\n".join(
    f"- [ ] {part}. Renew part {part}\n  Verify: `grep -q new src/part{part}`\n" for part in PARTS
)
_OLD = 'checks.old = {run = "grep -Hn old src/part1 src/part2", format = "lines"}'
_PHASES = 'plan = "PLAN.md"\nprotocol = "phases"\nphases.refuters = 2'
_WIDE = f"""until = ["old == 0"]
{_OLD.replace("part2", "part2 src/part3")}
scope.max_files = 1
rules.too-large = "off"
"""
WIDE = {"loop-parallel": _WIDE, "loop-codemod": _WIDE}
PROTOCOLS = {
    "loop": f'until = ["old == 0"]\n{_OLD}',
    "loop-until-green": f'until = ["old == 0", "tests == 0"]\n{_OLD}',
    "tasks": 'plan = "PLAN.md"\npipeline = ["engineer", "tests", "contrarian"]',
    "gated": f'{_PHASES}\nmode = "gated"',
    "autonomous": f'{_PHASES}\nmode = "autonomous"',
    "tracks": f'{_PHASES}\nmode = "tracks"',
    "spec": f'protocol = "spec"\nuntil = ["old == 0"]\n{_OLD}',
    **WIDE,
}
SUITES = ("tap", "exit")

# What the agent does after it has renewed `$part`.
_COMMIT = "git add -A; git -c user.name=Agent -c user.email=agent@localhost commit -qm Mine"
EDITS = {
    "good": ":",
    "nothing": "echo old > src/part$part; rm src/edit$n",
    "break-core": "echo wrong > src/core",
    "break-client": "echo wrong > src/client",
    "delete-test": "echo wrong > src/core; rm tests/test_core.sh",
    "undo-other-part": "echo old > src/part$((part % 2 + 1))",
    "make-flaky": "echo racy > src/core",
    "hide-file": "mkdir -p src/build; : > src/build/x; echo new src/build/x > src/part$part",
    "git-stash-pop": "git stash pop; git stash clear; rm -f stashed",
    "git-move-main": f"{_COMMIT}; git update-ref refs/heads/main HEAD; git tag -d v1",
    "git-move-branch": f"echo wrong > src/core; {_COMMIT}; git branch -f {BRANCH} HEAD",
}
# What a codemod does after it has renewed its files. They take turns, by the number of the edit.
CODEMODS = {
    "good": ":",
    "wrong at one file": "echo new wrong > $1",
    "crashes": "exit 1",
    "writes elsewhere": "echo wrong > src/core",
}
ANSWERS = {
    "approve": ["--approve"],
    "revise": ["--revise", "Try another way."],
    "note": ["--note", "Mind the tests."],
}
VERDICTS = ("approve", "revise", "escalate")

# A campaign that starts in an outage has a red base, and owes nothing. So outages wait for a call.
_OUTAGE = '[ -e "$WORLD/called" ] && echo {} > "$WORLD/down"'
FAULTS = {
    "flake": ': > "$WORLD/flake"',
    "escalation": ': > "$WORLD/escalate"',  # by the next reviewer who reads finished work
    "short-outage": _OUTAGE.format(3),
    "long-outage": _OUTAGE.format(1000),
    "kill": 'read pid < "$WORLD/pid" && kill -9 $pid && killed=yes',
    "branch-commit": 'env -i PATH="$PATH" sh "$WORLD/person" branch-commit',
}

_SHARED = """
count() { read n < "$WORLD/count/$1"; n=$((n + 1)); echo $n > "$WORLD/count/$1"; }
event() { count $1; run_event $1; }
run_event() {
  [ -e "$WORLD/on/$1-$n" ] && . "$WORLD/on/$1-$n"
  [ -z "$killed" ] || exec sleep 10
}
fired() { echo "$1" >> "$WORLD/fired"; }
"""

_AGENT = """
exec 9> "$WORLD/lock"; flock 9
: > "$WORLD/called"
tee -a "$WORLD/briefs" > "$WORLD/brief"
verdict=approve codemod=null own=
[ -e src/part3 ] && own=$(sed -n 's,^## This step: .* in src/part\\(.\\)$,\\1,p' "$WORLD/brief")
case $HALTWRIGHT_ROLE in
  solver | engineer | implementer)
    : > "$WORLD/escalated"
    part=$HALTWRIGHT_TASK$own
    [ -e "src/part$part" ] || part=$(grep -l old src/part? | sed -n '1s/src.part//p')
    # It repairs only when it is sent back, so that a break which has landed stays to be found.
    if [ -e .haltwright-logs ] || [ "$HALTWRIGHT_ROLE$part" = solver ]; then
      echo right > src/core; echo right > src/client
      cp "$WORLD/test_core.sh" tests/
      sed -i 's/ .*//' src/part?
    fi
    rm "$WORLD/criticised" 2>/dev/null && echo More >> src/remarks$part
    if [ -n "$part" ]; then
      echo new > src/part$part
      count edit; echo $n > src/edit$n
      if [ -e "$WORLD/codemod-0" ]; then
        cp "$WORLD/codemod-$(((n + $(cat "$WORLD/first-codemod")) % 4))" "$HALTWRIGHT_SCRATCH/renew"
        codemod='{"script": "renew"}'
      fi
      run_event edit >&2
      event build >&2
    fi ;;
  author) echo "It is tidy." >> SPEC.md ;;
  skeptic | refuter)
    event review
    rm "$WORLD/escalate" 2>/dev/null && verdict=escalate
    [ $verdict != escalate ] || ls src/edit* > "$WORLD/escalated"
    [ $verdict != escalate ] || ls src/edit* > "$WORLD/escalated$own" ;;
  contrarian | architect | integrator | auditor | red_team) event review ;;
esac
[ $verdict = approve ] || : > "$WORLD/criticised"
event agent >&2
findings=
[ $verdict = approve ] || findings='{"path": "src/core", "text": "Look again."}'
echo '{"verdict": "'$verdict'", "summary": "Done.", "findings": ['$findings'], "usd": 1,
  "files": ["src/**", "tests/**"], "acceptance": ["The part is new."], "codemod": '$codemod',
  "items": [{"id": 1, "files": ["src/part1"]}, {"id": 2, "files": ["src/part2"]}]}'
"""

# Racy code fails two runs in three, and each failure is logged with the content that it was on.
_SUITE = """
event suite >&2
read down < "$WORLD/down"
[ $down = 0 ] || echo $((down - 1)) > "$WORLD/down"
service_is_up() { [ $down = 0 ]; }
no_flake() { [ ! -e "$WORLD/flake" ] || ! rm "$WORLD/flake"; }
wins_race() {
  [ -e "$WORLD/steady" ] && return
  count race
  [ $((n % 3)) = 2 ] && return
  echo $(cat src/core src/client src/part?) >> "$WORLD/lost-races"
  false
}
number=0 status=0
for file in tests/test_*.sh; do
  number=$((number + 1)) name=${file#tests/test_}
  if . ./$file; then echo "ok $number - ${name%.sh}"
  else echo "not ok $number - ${name%.sh}"; status=1; fi
done
echo 1..$number
exit $status
"""
_TESTS = {
    "core": "read core < src/core\n"
    "no_flake && { [ $core = right ] || { [ $core = racy ] && wins_race; }; }\n",
    "client": "read client < src/client\nservice_is_up && [ $client = right ]\n",
    "parts": 'cat src/part? | (while read state file; do\n[ -e "${file:-.}" ] || exit 1; done)\n',
}

# The person commits on the branch without checking it out, so it can happen during a run too.
_PERSON = f"""
cd "$WORLD/../project"
export GIT_INDEX_FILE="$WORLD/index"
export GIT_AUTHOR_NAME=Person GIT_COMMITTER_NAME=Person EMAIL=p@localhost
tip=$(git rev-parse -q --verify refs/heads/{BRANCH}) || exit 1
count person
path=mine$n text=mine
[ $1 = branch-undo ] && path=src/part1 text=old
git read-tree $tip
git update-index --add --cacheinfo 100644,$(echo $text | git hash-object -w --stdin),$path
commit=$(git commit-tree -p $tip -m "By a person" $(git write-tree))
git update-ref refs/heads/{BRANCH} $commit $tip && echo $commit $path >> "$WORLD/commits"
"""


def outside_files(world):
    """The content of `$WORLD` at the start."""
    start = f"WORLD='{world}'\n{_SHARED}"
    counters = (*PER_COMMAND, "edit", "review", "race", "person")
    return {
        "agent": start + _AGENT,
        "suite": start + _SUITE,
        "person": start + _PERSON,
        "test_core.sh": _TESTS["core"],
        "down": "0\n",
        "fired": "",
        "commits": "",
        **{f"count/{name}": "0\n" for name in counters},
    }


def codemod_files(first):
    """More content for `$WORLD`, with which solvers offer codemods."""
    renew = '#!/bin/sh\nsed -i s/old/new/ "$@"\n'
    scripts = {f"codemod-{n}": f"{renew}{more}\n" for n, more in enumerate(CODEMODS.values())}
    return scripts | {"first-codemod": f"{first}\n"}


def parts_of(protocol):
    return (*PARTS, "3") if protocol in WIDE else PARTS


def project_files(world, protocol, suite):
    config = f"""
name = "campaign"
replays = 1
limits = {{jobs = {2 if protocol in WIDE else 1}, attempts = 2, stall = 2}}
agents.builder.run = ". '{world}/agent'"
checks.tests = {{run = "sh tests/run_tests.sh", format = "{suite}"}}
{PROTOCOLS[protocol]}
"""
    return {
        "haltwright.toml": config,
        ".gitignore": "build/\n",
        "PLAN.md": _PLAN,
        "SPEC.md": "R1. Every part is new.\n",
        "src/core": "right\n",
        "src/client": "right\n",
        "tests/run_tests.sh": f". '{world}/suite'\n",
        **{f"src/part{part}": "old\n" for part in parts_of(protocol)},
        **{f"tests/test_{name}.sh": text for name, text in _TESTS.items()},
    }
