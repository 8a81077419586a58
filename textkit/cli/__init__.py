"""The `textkit` command. Each command imports what it needs only when it runs."""
