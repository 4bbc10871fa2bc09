"""One small campaign of each protocol. Its scripted agent is committed, and each call costs $1."""

_AGENT = r"""
    #!/bin/sh
    cat >/dev/null
    case "$HALTWRIGHT_ROLE:$HALTWRIGHT_TASK" in
      solver: | implementer:) sed -i '0,/TODO/s//done/' notes.txt ;;
      engineer:* | implementer:*) echo done > "item-$HALTWRIGHT_TASK.txt" ;;
    esac
    printf '{"verdict": "approve", "usd": 1, "files": ["item-%s.txt"], ' "$HALTWRIGHT_TASK"
    echo '"acceptance": ["it exists"]}'
"""
_SHARED = """
[checks.todos]
run = "grep -Hn TODO notes.txt"
format = "lines"

[agents.builder]
run = "./agent"
"""
_PLAN = "".join(
    f"- [ ] {n}. Write item {n}\n  Files: item-{n}.txt\n  Parallel-safe: yes\n" for n in (1, 2, 3)
)
_KEYS = {
    "loop": 'until = ["todos == 0"]',
    "tasks": 'plan = "PLAN.md"',
    "phases": 'plan = "PLAN.md"\nprotocol = "phases"\nmode = "autonomous"',
    "spec": 'protocol = "spec"',
}
CAMPAIGNS = {
    protocol: {
        "agent": _AGENT,
        "haltwright.toml": f"{keys}\n{_SHARED}",
        "notes.txt": "TODO one\nTODO two\nTODO three\n",
        "PLAN.md": _PLAN,
        "SPEC.md": "R1. No note is left to do.\n",
    }
    for protocol, keys in _KEYS.items()
}

_WIDE_AGENT = r"""
    #!/bin/sh
    cat >/dev/null
    codemod=null
    if [ "$HALTWRIGHT_ROLE" = solver ]; then
      sed -i s/TODO/done/ $(grep -o 'notes/[0-9]*' "$HALTWRIGHT_FINDINGS" | sort -u)
      if [ -e codemod ]; then
        cp codemod "$HALTWRIGHT_SCRATCH"
        codemod='{"script": "codemod"}'
      fi
    fi
    echo '{"verdict": "approve", "usd": 1, "codemod": '"$codemod}"
"""
_WIDE = {
    "agent": _WIDE_AGENT,
    "haltwright.toml": _KEYS["loop"] + _SHARED.replace("notes.txt", "notes/*"),
    **{f"notes/{number}": "TODO one\n" for number in range(10, 33)},
    "notes/33": "TODO two\n",
}
# Loops of 24 files. In one, steps run side by side. In the other, a codemod skips the last file.
WIDE_CAMPAIGNS = {
    "loop-parallel": _WIDE,
    "loop-codemod": _WIDE | {"codemod": '#!/bin/sh\nsed -i "s/TODO one/made one/" "$@"\n'},
}
