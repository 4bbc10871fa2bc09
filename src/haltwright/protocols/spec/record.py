"""What the certificate says of a spec campaign, however it ended."""

from collections import Counter
from dataclasses import replace

from haltwright.campaign.campaign import Campaign
from haltwright.campaign.ending import Ending
from haltwright.model.events.spec import Audited, SpecFrozen
from haltwright.protocols.spec.audits import waived_findings

_SAME_MODEL = (
    "The red team is the same tool and model as the auditor, so they may share blind spots. "
    "Set [agents.red_team] to another."
)


def ending(campaign: Campaign, plain: Ending) -> Ending:
    state, config = campaign.state, campaign.config
    passes, frozen, waived = state.all(Audited), state.all(SpecFrozen), waived_findings(campaign)
    sightings = Counter(finding.id for audited in passes for finding in audited.findings)
    same = config.same_model("auditor", "red_team")
    details = {
        "path": config.spec_path,
        "sha256": frozen[-1].sha256 if frozen else None,
        "amendments": [each.amendment for each in frozen[1:]],
        "cycles": Counter(audited.stage for audited in passes),
        "passes": [
            {
                "stage": each.stage,
                "defects": len(each.findings),
                "shards": each.shards,
                "usd": each.usd,
                "unpriced": each.unpriced,
            }
            for each in passes
        ],
        "repeated": sorted(name for name, times in sightings.items() if times > 1),
        "waived": [str(finding) for finding in waived],
        "red_team_is_independent": not same,
    }
    unchecked = (
        f"That the code meets {config.spec_path}: models judged that, and nothing measured it.",
        *([_SAME_MODEL] if same else []),
        *(f"A person waived this finding of an audit: {finding}" for finding in waived),
    )
    reason = f"{plain.reason} {_SAME_MODEL}" if same and plain.evidence else plain.reason
    return replace(plain, reason=reason, unchecked=unchecked, details={"spec": details})
