"""Estimators and transformers for spectra."""
