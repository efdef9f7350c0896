"""Many files at once: finding them, sharing them among workers, and keeping the results safe."""
