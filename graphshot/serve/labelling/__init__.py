"""The page of ``graphshot label``, and the server behind it. See docs/labelling.md."""
