"""Each manifest's reader finds the dependencies, and nothing else."""

import pytest

from haltwright.source.manifests import dependencies
from tests.judge.guards.snippets import changed, rules

MANIFESTS = {
    "package.json": """{
        "dependencies": {"one": "^1", "own": "workspace:*"}, "devDependencies": {"two": "2"},
        "jest": {"dependencies": {"no": "1"}}}""",
    "pyproject.toml": """
        [project]
        dependencies = ["One[extra]>=1; python_version < '3.12'"]
        [tool.poetry.group.dev.dependencies]
        two = "^2"
        own = {path = "../own"}
        [tool.setuptools.packages.find]
        where = ["no"]
        [tool.other]
        requires = ["no"]
    """,
    "requirements.txt": "-r no.txt\none==1 \\\n  --hash=sha256:0\n# no\ntwo>dev  # no\n-e ./own\n",
    "Pipfile": '[packages]\none = "*"\n[dev-packages]\ntwo = "*"\n[requires]\nno = "3"\n',
    "setup.cfg": "[options]\ninstall_requires = one\n[options.extras_require]\nno = two\n",
    "setup.py": """
        print "Python 2"
        requirements = ["one>=1"]  # "no"
        setup(packages=["no"], python_requires=">=3", extras_require={"no": ["two"]})
    """,
    "Cargo.toml": """
        [dependencies]
        alias = {package = "one", version = "1"}
        own = {path = "own"}
        [target.'cfg(unix)'.dev-dependencies]
        two = "2"
        [package.metadata.deb.dependencies]
        no = "1"
    """,
    "go.mod": """
        module a.test/own
        require (
            a.test/one v1.0.0 // a reason
            a.test/no v1.0.0 // indirect
        )
        replace a.test/one => a.test/two v1.0.0
        exclude a.test/no v0.9.0
    """,
    "pom.xml": """
        <project xmlns="urn:pom"><dependencies>
          <dependency><groupId>a</groupId><artifactId>one</artifactId></dependency>
          <!-- <dependency><groupId>a</groupId><artifactId>no</artifactId></dependency> -->
          <dependency>
            <exclusions><exclusion><artifactId>no</artifactId></exclusion></exclusions>
            <groupId>a</groupId><artifactId>two</artifactId>
          </dependency>
        </dependencies></project>
    """,
    "build.gradle": "dependencies {\n  api 'a:one:1'\n  testImplementation(\"a:two:2\")\n}\n",
    "Gemfile": "gem 'one', '~> 1'\n# gem 'no'\ngroup :test do\n  gem \"two\"\nend\n",
}


@pytest.mark.parametrize("path", MANIFESTS)
def test_a_reader_finds_only_the_dependencies(stage, path):
    tree = changed(stage, MANIFESTS, {"notes.txt": "x"}).head
    names = {dependency.name for dependency in dependencies(tree, path)}
    assert {name.removeprefix("a:").removeprefix("a.test/") for name in names} == {"one", "two"}


def test_a_first_dependency_called_find_root_hides_no_other(stage):
    manifest = '{"dependencies": {"find-root": "^1.1.0"%s}}\n'
    edits = {"package.json": manifest % ', "left-pad": "^1.3.0"'}
    assert rules(stage, {"package.json": manifest % ""}, edits) == {"new-dependency"}
