"""Gives every test in the tree the fixtures of runtime/testing."""

import pytest

pytest.register_assert_rewrite("runtime.testing.programs")
pytest_plugins = ["runtime.testing.fixtures"]
