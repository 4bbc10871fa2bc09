"""Brings a campaign up to date with a base that has moved."""

from haltwright.campaign.campaign import Campaign
from haltwright.campaign.landing import count_tests
from haltwright.campaign.lifecycle.resume import land_external
from haltwright.checks.measures import code_read
from haltwright.checks.meter import metrics
from haltwright.judge.change import Change
from haltwright.judge.checks.flakes import confirm_failures, rerun_changed_tests
from haltwright.ledger.locations import Locations
from haltwright.ledger.state import State
from haltwright.model.errors import HaltwrightError
from haltwright.model.events.campaign import Rebased
from haltwright.model.observer import Observer
from haltwright.model.text import short_list
from haltwright.system.repository import Repository, merge_trees


def newer_base(
    locations: Locations, state: State, onto: str | None, observer: Observer
) -> str | None:
    """The commit to bring the campaign up to, or None if that is its base already."""
    name = onto or state.started.base_branch
    if not name:
        raise HaltwrightError("the campaign began on no branch, so name the new base with `--onto`")
    repository, old_base = locations.repository, state.started.base
    base = repository.require(name)
    is_newer = not repository.is_ancestor(base, old_base)
    if dropped := _dropped_commits(repository, state, base):
        problem = (
            f"{name} no longer holds {short_list(dropped)}, which {locations.branch} is built on"
        )
        unmatched = ("--right-only", "--cherry-pick", "--no-merges", f"{base}...{old_base}")
        only_rebased = set(dropped).isdisjoint(_commits(repository, *unmatched))
        merged_by_hand = is_newer and repository.is_ancestor(base, locations.branch_ref)
        if not (only_rebased or merged_by_hand):
            raise HaltwrightError(
                f"{problem}. Merging the branch would bring that back, so nothing was changed. "
                "To keep the work without it, "
                f"run `git branch rescued {locations.branch}` and `git "
                f"rebase --onto {name} {old_base[:12]} rescued`. Then forget this campaign with "
                "`haltwright clean --campaign`, and start a new one."
            )
        observer.on_message(f"warning: {problem}. Merging the branch puts that back in its history")
    return base if is_newer else None


def _dropped_commits(repository: Repository, state: State, new_base: str) -> list[str]:
    """The commits of the present base that are gone from the new one and from its own branch."""
    started = state.started
    own_branch = started.base_branch and repository.resolve(f"refs/heads/{started.base_branch}")
    return _commits(repository, started.base, "--not", new_base, own_branch or new_base)


def _commits(repository: Repository, *selection: str) -> list[str]:
    """The short id and subject of each selected commit."""
    listing = ("rev-list", "--no-commit-header", "--format=%h (%s)", *selection, "--")
    return repository.git(*listing).splitlines()


def update(campaign: Campaign, base: str) -> None:
    """Merge the new base into the branch. The next certificate checks the result."""
    meter, repository, head = campaign.meter, campaign.repository, campaign.state.head
    campaign.observer.on_activity("measuring the new base")
    merged, title = head, f"Merge the new base, {base[:7]}"
    if not repository.is_ancestor(base, head):
        merge = merge_trees(repository, head, base)
        if merge.conflicts:
            raise HaltwrightError(
                f"the new base conflicts with the campaign in {short_list(merge.conflicts)}. "
                "Merge it "
                f"into {campaign.locations.branch} yourself, switch away from that, "
                "and update again."
            )
        merged = repository.commit(merge.tree, [head, base], title)
        change = Change.between(repository, campaign.config, head, merged)
        for name in meter.names:  # an outage must not be recorded as the new base's own failures
            rerun_changed_tests(meter, change, name)
    for name in meter.names:
        confirm_failures(meter, base, name)
    followed = _followed_files(campaign, base)
    campaign.follow_code_from(base, followed)
    before = metrics(meter.require_all(base))
    if merged != head:
        land_external(campaign, merged, title, "update")
    campaign.record(
        Rebased(base=base, metrics=before, followed=followed, **count_tests(meter, base))
    )


def _followed_files(campaign: Campaign, base: str) -> dict[str, tuple[str, ...]]:
    """By check, the files outside its `paths` that hold its code in the new base.

    The new base may have moved that code, as when it took in a part of this very branch.
    """
    meter, followed = campaign.meter, dict(campaign.state.followed)
    old, new = map(campaign.repository.tree, (campaign.state.started.base, base))
    for name, check in meter.config.checks.items():
        if check.paths:
            faulty = {finding.path for finding in meter.require(base, name).findings}
            moved = code_read(new, check, old).moved
            if added := [path for path in moved if path in faulty or path not in old.files]:
                followed[name] = (*followed.get(name, ()), *added)
    return followed
