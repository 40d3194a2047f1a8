"""Daemons that are sent signals at random moments. See tests/README.md."""
