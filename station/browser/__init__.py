"""The browser view: a page on loopback that reads the store and sends the one table's commands."""
