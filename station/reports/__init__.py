"""Cases and validations as pages, tables and files for other programs."""
