"""Neighbourhood dependency (gamma), the criterion of K-OFSD, OFS-A3M and OFS-Density.

A row's score is the fraction of its neighbours that have its label, and gamma is the mean score. The methods compare
gammas exactly, so every distance and sum that affects the selection is rounded as in the authors' code.
"""
