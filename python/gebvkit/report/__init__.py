"""Plots, the figures of the studies, and the HTML report."""
