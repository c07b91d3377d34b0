"""Training the smear workflow's three networks. Run `python -m training.smear --help`."""
