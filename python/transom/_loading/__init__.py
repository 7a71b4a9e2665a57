"""Gets a class or a function out of a user's file, which may be a whole PyFlink job."""

from transom._loading.modules import LoadError, announced, began, load, loaded_modules, peek, prepare

__all__ = ["LoadError", "announced", "began", "load", "loaded_modules", "peek", "prepare"]
