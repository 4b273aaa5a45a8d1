"""Typed results to pages: tables, figures and sentences."""
