import subprocess
import sys

import numpy as np
import pytest

from tests.support.processes import environment
from tests.support.shared import unavailable
from triage.clients.embeddings import FOLDER_VARIABLE, EmbeddingsUnavailable, embed

pytestmark = pytest.mark.standalone


@pytest.fixture
def model():
    try:
        embed(["Hello"])
    except EmbeddingsUnavailable as error:
        unavailable(str(error))


def test_texts_of_one_meaning_lie_close_whatever_else_is_in_the_batch(model):
    texts = ["I want my money back", "Please refund me", "Where is the nearest airport?", "", "\ud800\x00\n"]
    vectors = embed(texts)
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.3
    assert (embed(texts[1:2])[0] == vectors[1]).all()


def test_only_the_first_tokens_count(model):
    first, second = embed(["please refund my order now", "please refund my parcel " * 5000], max_tokens=5)
    assert (first == second).all()


def test_the_calling_process_never_loads_the_model(model):
    code = "import sys; from triage.clients.embeddings import embed; embed(['a']); print('onnxruntime' in sys.modules)"
    ran = subprocess.run([sys.executable, "-c", code], env=environment(), capture_output=True, text=True)
    assert (ran.stdout.strip(), ran.stderr) == ("False", "")


def test_a_folder_without_the_model_is_named_in_the_error(tmp_path, monkeypatch):
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    assert embed([]).shape == (0, 384)
    with pytest.raises(EmbeddingsUnavailable, match=f"{tmp_path} has no tokenizer.json"):
        embed(["Hello"])
