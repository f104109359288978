"""Numbers to text, LaTeX, charts and the page. It computes no statistic."""
