"""Two animals: level-k reasoning, the ladder of competitors, and the joint fit."""
