"""Individuals whose parameters differ, and parameters that depend on covariates, round any model of one individual.

Individual i has a vector of *coefficients* ηᵢ ~ Normal(Xᵢ·β, Σ): its parameters on their link scales, and the slope of
each covariate that changes within individuals. β and Σ are the *hyperparameters* φ. They maximise the marginal
log-likelihood Σᵢ log ∫ exp ℓᵢ(η)·Normal(η; Xᵢ·β, Σ) dη. docs/populations.md explains the method.

Each module builds on those before it:

    covariates    formulas, as columns of numbers
    structure     the hyperparameters, and the way from them to each trial's parameters
    panel         the decisions, counted for each individual
    emulator      the model's logits as polynomials, so that a few hundred plans serve for millions of points
    choices       ℓᵢ and its gradient at many points
    quadrature    where to put those points
    marginal      the integral, and its gradient
    adaptation    refitting the polynomials and the points as φ moves
    profile       intervals and tests
    conditional   each individual's own values
"""
