"""Suite files: TOML in, cases out."""
