"""What every part uses: diagnostics, limits and source texts."""
