"""The arrays that a user names: built in, or in a file with one layout or many."""
