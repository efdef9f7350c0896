"""What a model is made of: a predictor, a legend and settings. How it is fitted and stored."""
