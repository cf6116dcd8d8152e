"""Pictures, and the report that gathers them."""
