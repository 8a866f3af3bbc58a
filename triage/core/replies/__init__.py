"""What an agent really did, as against what its reply says."""
