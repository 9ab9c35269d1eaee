"""Models behind their providers' own SDKs, which are loaded when a client is made."""
