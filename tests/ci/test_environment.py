import pytest

from goldenapp.environment import url_of

pytestmark = pytest.mark.standalone


@pytest.mark.parametrize("password", ["hunter2/x", "hunter2#x", "[hunter2]"])
def test_a_url_that_cannot_be_read_is_not_quoted(password):
    with pytest.raises(ValueError, match="percent-encode") as refusal:
        url_of("postgres")(f"postgres://golden:{password}@db/golden")
    assert "hunter2" not in str(refusal.value)
