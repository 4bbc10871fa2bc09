"""What differs between the forges' APIs for pull requests."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from haltwright.fleet.forges.http import Api
from haltwright.model.fleet import Proposal


@dataclass(frozen=True)
class Pull:
    number: int
    url: str
    body: str
    head: str
    open: bool


class Dialect(ABC):
    def __init__(self, api: Api, project: str) -> None:
        self.api = api
        self.project = project

    def create(self, proposal: Proposal, *, draft: bool) -> Pull:
        return self.pull(self.api.write("POST", self.path, self.fields(proposal, draft)))

    @property
    @abstractmethod
    def path(self) -> str: ...

    @abstractmethod
    def pulls(self, branch: str) -> Iterator[Pull]:
        """Those from this branch of the repository itself. Anyone can open one from a fork."""

    @abstractmethod
    def fields(self, proposal: Proposal, draft: bool) -> dict[str, object]: ...

    @abstractmethod
    def update(self, pull: Pull, body: str) -> None: ...

    @abstractmethod
    def pull(self, item: Any) -> Pull: ...


class GitHub(Dialect):
    @property
    def path(self) -> str:
        return f"/repos/{quote(self.project)}/pulls"

    def pulls(self, branch: str) -> Iterator[Pull]:
        query = {"state": "all", "head": f"{self.project.split('/')[0]}:{branch}", "per_page": 100}
        for item in self.api.pages(self.path, query):
            source = (item["head"].get("repo") or {}).get("id")
            if item["head"]["ref"] == branch and source == item["base"]["repo"]["id"]:
                yield self.pull(item)

    def fields(self, proposal: Proposal, draft: bool) -> dict[str, object]:
        branches = {"head": proposal.branch, "base": proposal.target}
        return {"title": proposal.title, "body": proposal.body, "draft": draft, **branches}

    def update(self, pull: Pull, body: str) -> None:
        self.api.write("PATCH", f"{self.path}/{pull.number}", {"body": body})

    def pull(self, item: Any) -> Pull:
        body, is_open = item["body"] or "", item["state"] == "open"
        return Pull(int(item["number"]), item["html_url"], body, item["head"]["sha"], is_open)


class Gitea(GitHub):
    """It cannot filter by branch, and its drafts are told by their titles."""

    def pulls(self, branch: str) -> Iterator[Pull]:
        for item in self.api.pages(self.path, {"state": "all", "limit": 50}):
            # `ref` changes when the branch is deleted, and `label` does not.
            if (
                item["head"]["label"] == branch
                and item["head"]["repo_id"] == item["base"]["repo_id"]
            ):
                yield self.pull(item)

    def fields(self, proposal: Proposal, draft: bool) -> dict[str, object]:
        title = f"WIP: {proposal.title}" if draft else proposal.title
        branches = {"head": proposal.branch, "base": proposal.target}
        return {"title": title, "body": proposal.body, **branches}


class GitLab(Dialect):
    @property
    def path(self) -> str:
        return f"/projects/{quote(self.project, safe='')}/merge_requests"

    def pulls(self, branch: str) -> Iterator[Pull]:
        for item in self.api.pages(self.path, {"source_branch": branch, "per_page": 100}):
            is_own = item["source_project_id"] == item["target_project_id"]
            if is_own and item["source_branch"] == branch:
                yield self.pull(item)

    def fields(self, proposal: Proposal, draft: bool) -> dict[str, object]:
        title = f"Draft: {proposal.title}" if draft else proposal.title
        branches = {"source_branch": proposal.branch, "target_branch": proposal.target}
        return {"title": title, "description": proposal.body, **branches}

    def update(self, pull: Pull, body: str) -> None:
        self.api.write("PUT", f"{self.path}/{pull.number}", {"description": body})

    def pull(self, item: Any) -> Pull:
        body, is_open = item["description"] or "", item["state"] in ("opened", "locked")
        return Pull(int(item["iid"]), item["web_url"], body, item["sha"], is_open)
