"""The tools of a Ruby project: RSpec or minitest, and RuboCop."""

import shutil
from collections.abc import Iterator

from haltwright.checks.toolchains import Tool, Toolchain
from haltwright.system.repository import Repository
from haltwright.system.tree import Tree

_LOAD_TESTS = (
    "ruby -Ilib -Itest -e "
    """'Dir["test/**/{test_*,*_test}.rb"].sort.each { |file| require "./#{file}" }'"""
)


def find(repository: Repository, tree: Tree) -> Iterator[Toolchain]:
    paths = [path for path in tree.files if path.endswith(".rb")]
    has_gemfile = "Gemfile" in tree.files
    bundled = "bundle exec " if has_gemfile else ""
    tools = {}
    if any(path.startswith("spec/") and path.endswith("_spec.rb") for path in paths):
        tools["tests"] = Tool(f"{bundled}rspec")
    elif any(path.startswith("test/") for path in paths):
        has_task = "test" in tree.text("Rakefile").lower() or "bin/rails" in tree.files
        tools["tests"] = Tool(bundled + ("rake test" if has_task else _LOAD_TESTS))
    is_bundled = "rubocop" in tree.text("Gemfile")
    if paths and (is_bundled or shutil.which("rubocop")):
        rubocop = f"{bundled if is_bundled else ''}rubocop"
        tools["lint"] = Tool(rubocop, f"{rubocop} -a", chosen=".rubocop.yml" in tree.files)
    if tools:
        yield Toolchain(
            "ruby", "bundler" if has_gemfile else "ruby", (".rb",), tools, has_manifest=has_gemfile
        )
