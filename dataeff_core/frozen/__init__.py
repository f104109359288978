"""Toolkit for learners on fixed features."""
