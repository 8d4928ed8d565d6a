"""The frames whose swap is settled first, and guides the frames around them."""
