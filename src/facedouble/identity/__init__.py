"""The face to put in: read from portraits, or made up."""
