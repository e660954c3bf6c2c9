"""Choosing which texts to label, and reading the filled-in sheets."""
