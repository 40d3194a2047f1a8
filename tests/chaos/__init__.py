"""Three real sites under a mixed workload, while their processes and links fail. See tests/README.md."""
