"""The engine that every protocol runs on: ask, step, fixers, budget and certificate."""
