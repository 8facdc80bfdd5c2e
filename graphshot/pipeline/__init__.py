"""From files to stored features: datasets, decoding, backbones and the store."""
