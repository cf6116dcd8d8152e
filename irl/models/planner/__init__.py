"""The base model: one animal that plans softly, under the causal or the trajectory likelihood."""
