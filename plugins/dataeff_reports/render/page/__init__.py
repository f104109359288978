"""The leaderboard as one web page that loads nothing from outside."""
