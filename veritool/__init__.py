"""Check what an LLM agent does and says before it takes effect."""
