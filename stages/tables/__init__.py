"""Users' tables: reading them as people save them, and writing them so that text stays text."""
