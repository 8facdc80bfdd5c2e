from tests.support.stores import computed  # noqa: F401
