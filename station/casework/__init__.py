"""What happens to a case: capture, edits, assessment and signing."""
