"""Errors whose message is meant for the user: the command line prints them with no traceback."""


class HoughkitError(Exception):
    """Base of every error that houghkit raises on purpose."""


class DataError(HoughkitError, ValueError):
    """An image, annotation or dataset cannot be used."""


class ConfigError(HoughkitError, ValueError):
    """A config, preset or option is wrong."""


class ModelFileError(HoughkitError, ValueError):
    """A model file cannot be opened."""


class OutputError(HoughkitError):
    """A result cannot be written."""


class PluginError(HoughkitError):
    """A plugin failed, or broke its contract."""
