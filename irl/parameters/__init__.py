"""What is fitted: each parameter's properties, and the values that users and fits give them."""
