"""What every service process needs: settings, logging and child processes."""
