"""Maximum likelihood for any objective: estimates, statuses, profile intervals and tests.

Nothing here knows of decision processes. A caller describes its likelihood with `evaluation`, its parameters with
`space` and its independent units with `dependence`, and then uses `estimation`, `difference` or `precision`.
`combination` takes a difference from two results, without their likelihoods.

Beneath those, each module builds on the one before:

    line_search   how far to go in one direction
    step          which direction, damped where the problem is ill-posed
    ascent        a local maximum
    profile       the local maximum with one parameter held at each value
    scan          the global maximum of a profile
    maximum       the global maximum of the likelihood, judged by `status`, `identification` and `runaway`
    endpoints     where a profile meets the cutoff
    intervals     a parameter's confidence set
    zero          the test of a scanned parameter against 0

The values that are reported come from `penalised` if there is a `ridge`, and otherwise from `working_values`. Every
search sees its objective through `failure`, which turns a breakdown into a point that is rejected.
"""
