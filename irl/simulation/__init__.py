"""From parameters to behaviour: policies, simulated trials, running episodes and simulated sheets."""
