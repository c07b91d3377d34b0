"""Cases and validations as HTML, CSV, JSON and GeoJSON."""
