"""Reading files as people save them. Every reader in veritool starts here."""
