"""HiFiVFS: identity-conditioned video diffusion on SVD. Only `engine` needs the media and tracking libraries."""
