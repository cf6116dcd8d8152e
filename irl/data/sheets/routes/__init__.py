"""What the cells of a route say: platforms, states, ethograms and other codes."""
