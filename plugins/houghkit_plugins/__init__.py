"""The built-in components. They use only what a third party may use."""
