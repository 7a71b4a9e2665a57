"""Gets a class or a function out of a user's file, which may be a whole PyFlink job."""

from transom._loading.modules import LoadError, load, loaded_modules, prepare

__all__ = ["LoadError", "load", "loaded_modules", "prepare"]
