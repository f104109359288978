"""Turns boards into text, LaTeX, charts and the page. It computes no statistic."""
