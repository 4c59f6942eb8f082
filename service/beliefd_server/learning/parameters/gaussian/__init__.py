"""Learning the regressions of continuous variables, as part of the one EM."""
