"""Decides what a certificate claims, writes it when a campaign ends, and verifies it later."""

from haltwright.campaign.certificate.conclusion import conclude, decide_claims

__all__ = ["conclude", "decide_claims"]
