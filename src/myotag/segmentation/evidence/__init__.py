"""From images to the log-likelihood maps that the MRF integrates."""
