"""The rules that say whether a set of cases is still worth trusting."""
