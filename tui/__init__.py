"""The command line and the dashboard: both are disposable clients."""
