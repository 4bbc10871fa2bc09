"""Starts, resumes, updates and stops a campaign."""
