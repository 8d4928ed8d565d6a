"""What the diffusion engines share: hardware checks, backbones, checkpoints and steady square crops."""
