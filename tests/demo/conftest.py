from tests.browser import browser, playground, stage, visitor  # noqa: F401  (fixtures)
