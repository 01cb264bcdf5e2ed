"""The stages of training. Each reads only the results of earlier ones."""
