"""`foldgen tune`: times each unit's kernels in several ways on this machine's GPU."""
