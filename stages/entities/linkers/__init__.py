"""The sources of links: TagMe's algorithm run here, its web service, and recorded files."""
