"""What a kind of data needs around its models: building the graph, training and scoring, and predicting."""
