"""The steps and drifts in series, which alerts are made of."""
