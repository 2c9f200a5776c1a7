"""What each word after `foldgen` does."""
