"""What graphshot does, as typed functions. ``import graphshot`` re-exports them."""
