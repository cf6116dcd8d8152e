"""Individuals whose parameters differ, and parameters that depend on covariates, round any model of one individual.

Individual i has a vector of *coefficients* ηᵢ ~ Normal(Xᵢ·β, Σ): its parameters on their link scales, and the slope of
each covariate that changes within individuals. β and Σ are the *hyperparameters* φ. They maximise the marginal
log-likelihood Σᵢ log ∫ exp ℓᵢ(η)·Normal(η; Xᵢ·β, Σ) dη. docs/populations.md explains the method.

No normal distribution is like ℓᵢ, and a plan for every point would be too slow. So a search goes round this loop:

1. Match quadratics, the *sites*, to each integrand. They say where it lies, and make a `Proposal`.
2. Draw a large `Sample` from that, and weigh it by ℓᵢ, whose logits are polynomials.
3. Test the polynomials against exact plans where the weight is. If they fail, refit them and start again.
4. Thin the sample to a few points, a `Rule`, which move smoothly with φ. Those are the `Marginal` objective.
5. Climb it. If φ has moved far, start again.

The way in is `estimation`. The modules, from the bottom up:

    What is fitted     covariates, structure, panel
    ℓᵢ at many points  polynomials, logit_table, choices, emulator
    The integral       sites, sampling, matching, marginal
    Its maximum        effort, adaptation, problem
    Intervals, tests   calibration, sample_size, profile, intervals
    The individuals    individuals, prediction
"""
