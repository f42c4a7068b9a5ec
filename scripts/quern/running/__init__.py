"""Launches cases, and fills a results folder."""
