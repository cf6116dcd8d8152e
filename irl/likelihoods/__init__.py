"""Parameters and data in; the log-likelihood and its derivatives out."""
