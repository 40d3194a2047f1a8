"""What a release has stored, and its running jobs, under today's programs."""
