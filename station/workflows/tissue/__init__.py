"""The H&E workflow: nuclei, their features, a grade."""
