"""Knowledge bases: what linking needs to know of a Wikipedia, and how that is built."""
