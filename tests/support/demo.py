import pytest

from goldenapp.demo import agent, story


@pytest.fixture
def demo(transactional_db, serve_handler):
    """The demo's project on the test's own database. Ask for it before a browser, whose event loop is in its way."""
    story.tell(serve_handler(agent.Handler))
