"""Wikipedia entities: linking texts to them, their vectors, and the edges between them."""
