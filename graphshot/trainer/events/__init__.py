"""Finding events in long recordings, from examples given as time ranges."""
