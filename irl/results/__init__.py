"""What a fit holds, how it is put into words, and how it is saved."""
