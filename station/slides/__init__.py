"""The slide as a map: tracking the stage, placing fields, and whole-slide files. It knows no store."""
