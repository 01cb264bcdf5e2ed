"""Training, detection and evaluation; presets and the model file."""
