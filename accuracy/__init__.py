"""The known-answer benchmark behind `make accuracy`."""
