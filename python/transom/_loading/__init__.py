"""Gets a class or a function out of a user's file, which may be a whole PyFlink job."""

from transom._loading.modules import LoadError, load, prepare

__all__ = ["LoadError", "load", "prepare"]
