"""Each function returns a Matplotlib figure that reads in greyscale. Users' names are drawn as typed."""

from irl.reporting.plots.estimates import groups, profile
from irl.reporting.plots.foraging import moves, routes
from irl.reporting.plots.grids import maps
from irl.reporting.plots.populations import distribution, effects, individuals

__all__ = ["distribution", "effects", "groups", "individuals", "maps", "moves", "profile", "routes"]
