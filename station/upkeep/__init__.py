"""Administration: backups, health checks and systemd units."""
