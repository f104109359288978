"""Records to ranked boards, comparisons and forecasts. It writes no text."""
