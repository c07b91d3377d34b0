"""Cases, references and results in SQLite, and pictures beside it."""
