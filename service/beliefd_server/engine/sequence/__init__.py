"""Dynamic networks, by the interface algorithm (Murphy): forward-backward on one plan for a step.

Steps touch each other only through the interface: the variables that a transition names as
previous. A message is a table over it. The forward message is the belief, which sums up the past.
The backward message, beta, is the likelihood of all later evidence.
"""
