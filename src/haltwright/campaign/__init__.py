"""The engine under every protocol: steps, questions, the merge queue, fixers and certificates."""
