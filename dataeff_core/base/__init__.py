"""What every other folder stands on: errors, limits, digests, seeding and the text form of an entry."""
