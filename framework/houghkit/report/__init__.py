"""Drawings, plots and pages."""
