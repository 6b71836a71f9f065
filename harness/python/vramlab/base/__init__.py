"""Text, files and progress. Nothing here knows of GPUs."""
