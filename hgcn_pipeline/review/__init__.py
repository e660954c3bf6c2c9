"""Judging a run: its likely accuracy, the reasons for an answer, and the report."""
