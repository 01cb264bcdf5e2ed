"""Generated scenes, and conformance checks for plugin authors."""
