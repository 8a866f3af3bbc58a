"""What Golden is measured beside: `python peers.py NAME [ARGUMENTS]`. Each imports only its own library."""

import asyncio
import json
import sys
import time

TRIALS, CONCURRENCY = 1000, 32


def bare(url: str, trials: int | str = TRIALS, lanes: int | str = CONCURRENCY) -> None:
    """The least that any runner must do: post each trial, read the reply."""
    import aiohttp

    async def main() -> None:
        remaining = iter(range(int(trials)))

        async def lane(session: aiohttp.ClientSession) -> None:
            for number in remaining:
                async with session.post(url, json={"input": f"Refund order {number}."}) as response:
                    assert "old" in (await response.json())["final"]

        async with aiohttp.ClientSession() as session:
            await asyncio.gather(*(lane(session) for _ in range(int(lanes))))

    asyncio.run(main())


def pydantic_evals(url: str) -> None:
    import aiohttp
    from pydantic_evals import Case, Dataset
    from pydantic_evals.evaluators import Contains

    async def main() -> None:
        cases = [Case(name=f"case-{n}", inputs=f"Refund order {n}.") for n in range(TRIALS)]
        async with aiohttp.ClientSession() as session:

            async def task(text: str) -> str:
                async with session.post(url, json={"input": text}) as response:
                    return str((await response.json())["final"])

            dataset = Dataset(name="bench", cases=cases, evaluators=[Contains("old")])
            report = await dataset.evaluate(task, max_concurrency=CONCURRENCY, progress=False)
        assert len(report.cases) == TRIALS

    asyncio.run(main())


def agentevals() -> None:
    """Prints how many 10-call trajectories its superset match grades in a second."""
    from agentevals.trajectory.match import create_trajectory_match_evaluator

    match = create_trajectory_match_evaluator(trajectory_match_mode="superset")
    pairs = [(trajectory(n), trajectory(n)) for n in range(500)]
    match(outputs=pairs[0][0], reference_outputs=pairs[0][1])
    began = time.perf_counter()
    assert all(match(outputs=did, reference_outputs=wanted)["score"] for did, wanted in pairs)
    print(len(pairs) / (time.perf_counter() - began))


def phoenix() -> None:
    """`phoenix serve`, less its gRPC receiver, which listens on every interface whatever host it is given."""
    from phoenix.server.grpc_server import GrpcServer
    from phoenix.server.main import main

    GrpcServer.__aenter__ = lambda _: asyncio.sleep(0)
    sys.argv = ["phoenix", "serve"]
    main()


def trajectory(number: int) -> list[dict[str, object]]:
    calls = ({"name": f"tool_{n}", "arguments": json.dumps({"id": number, "step": f"s{n}"})} for n in range(10))
    steps = [{"role": "assistant", "content": "", "tool_calls": [{"function": call}]} for call in calls]
    return [{"role": "user", "content": "Help."}, *steps, {"role": "assistant", "content": "Done."}]


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
