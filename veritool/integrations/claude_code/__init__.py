"""The guard as a Claude Code hook: one short process for each event, over a durable store."""
