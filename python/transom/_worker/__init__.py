"""The process in which a Go host runs Python functions."""
