"""Each command has `configure(parser)` and `main(args)`, which gives the exit status."""
