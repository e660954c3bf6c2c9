"""The teacher of self-training: linear classifiers on plain and smoothed views, weighed by the given labels."""
