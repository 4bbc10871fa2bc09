import pytest

from haltwright.judge.change import Change
from haltwright.model.config import Config
from haltwright.system.repository import Repository


@pytest.fixture
def change(project):
    """Makes the change from some files to the same with edits: text, `(old, new)` or None."""

    def make(files, edits, **config):
        base = project.create(files).git("rev-parse", "HEAD")
        for path, edit in edits.items():
            if isinstance(edit, tuple):
                text = (project.path / path).read_text()
                assert edit[0] in text
                edit = text.replace(*edit).encode()
            project.write({path: edit})
        repository = Repository.discover(project.path)
        return Change.between(repository, Config.parse(config), base, project.commit())

    return make
