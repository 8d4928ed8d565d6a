"""LivingSwap: keyframe-guided video diffusion on Wan VACE. Only `engine` needs the media and tracking libraries."""
