"""Counterfactual advice: what an athlete could still change to earn a better score."""
