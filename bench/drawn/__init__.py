"""Jobs drawn at random, each timed beside the peer that a user would otherwise write."""
