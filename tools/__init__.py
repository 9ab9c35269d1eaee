"""Scripts behind the Makefile. Nothing here ships in the wheel."""
