"""The training loop that every diffusion model shares. A model brings its networks, loss and sampler."""
