"""Decides what a certificate claims, writes it when a campaign ends, and verifies it later."""

from haltwright.campaign.certificate.conclusion import conclude, examine

__all__ = ["conclude", "examine"]
