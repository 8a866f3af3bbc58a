"""The child process of `embeddings`: for each line of JSON with texts, it answers a line with their vectors."""

import json
import logging
import os
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")


def _from_hub(model: str, name: str) -> str:
    """A copy that was downloaded before needs no network."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(model, name)
    if isinstance(cached, str):
        return cached
    _route_downloads()
    return str(hf_hub_download(model, name))


def _route_downloads() -> None:
    """Have the hub's client go the way of every outward call, for each host that a download is passed on to."""
    import httpx2
    from huggingface_hub import get_session, set_client_factory

    from triage.clients.network import proxy_for, tls_context

    class Outward(httpx2.BaseTransport):
        def handle_request(self, request: httpx2.Request) -> httpx2.Response:
            transport = httpx2.HTTPTransport(verify=tls_context(), proxy=proxy_for(str(request.url)))
            return transport.handle_request(request)

    hooks = get_session().event_hooks
    set_client_factory(lambda: httpx2.Client(transport=Outward(), event_hooks=hooks, follow_redirects=True, timeout=60))


def _from_folder(folder: str, *names: str) -> str:
    for name in names:
        if (path := Path(folder).expanduser() / name).is_file():
            return str(path)
    raise FileNotFoundError(f"{folder} has no {names[0]}")


class Encoder:
    def __init__(self, model: str, folder: str) -> None:
        vocabulary = _from_folder(folder, "tokenizer.json") if folder else _from_hub(model, "tokenizer.json")
        weights = _from_folder(folder, *_WEIGHTS) if folder else _from_hub(model, _WEIGHTS[0])

        import onnxruntime
        import tokenizers

        tokenizer = tokenizers.Tokenizer.from_file(vocabulary)
        tokenizer.padding = tokenizer.truncation = None
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3  # the other cores serve pages
        self._network = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])

    def vector(self, text: str, max_tokens: int) -> NDArray[np.float32]:
        """One text at a time: a quantised network scales by the whole batch, so batches would sway each other."""
        *tokens, end = self._tokenizer.encode(text).ids
        ids = np.array([[*tokens[: max_tokens - 1], end]], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = self._network.run(None, inputs)[0][0].mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean), np.float32)


def main(model: str, folder: str) -> None:
    answers, sys.stdout = sys.stdout, sys.stderr
    # Xet downloads by a client of its own, which knows nothing of the private CA.
    os.environ.update(HF_HUB_DISABLE_PROGRESS_BARS="1", HF_HUB_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_XET="1")
    logging.disable(logging.WARNING)
    try:
        encoder = Encoder(model, folder)
        for request in map(json.loads, sys.stdin):
            vectors = b"".join(encoder.vector(text, request["max_tokens"]).tobytes() for text in request["texts"])
            print(json.dumps({"vectors": vectors.hex()}), file=answers, flush=True)
    except KeyboardInterrupt:
        pass
    except Exception as error:  # the hub, the tokenizer and the runtime each have their own
        cause = str(error).strip().partition("\n")[0][:200].rstrip(".") or type(error).__name__
        print(json.dumps({"error": cause}), file=answers, flush=True)


if __name__ == "__main__":
    sys.path.append(str(Path(__file__).parents[2]))  # for a checkout that is not installed
    main(*sys.argv[1:])
