"""The one record of a case, and the wording of what it says. Clients lay it out and derive nothing."""
