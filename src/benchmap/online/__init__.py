"""Choosing among learners while the datasets arrive one at a time, and the regret that this costs."""
