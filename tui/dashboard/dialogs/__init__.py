"""Questions that come over the page. Escape answers each with None."""
