"""The suite `assess`: which learner suits a user's data, and what score to expect of it."""
