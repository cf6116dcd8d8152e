"""Every speed and memory target, as a ratio measured side by side on one core."""
