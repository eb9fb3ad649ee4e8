"""What a worker's child process runs. It holds one instance at a time."""

from greedyq.models.device import Device, resolve_device
from greedyq.problems.problem import Instance
from greedyq.problems.registry import PROBLEMS
from greedyq.problems.source import Labels
from greedyq.service.stored import Outcome, Solution, Spec, unpack_instance
from greedyq.solvers import warm
from greedyq.solvers.compare import compare
from greedyq.solvers.registry import Queue
from greedyq.solvers.solver import Options

_device: Device = "cpu"
_held: tuple[Instance, Labels] | None = None


def warm_up(queue: Queue, device: Device) -> None:
    global _device
    _device = resolve_device(device) if queue == "policy" else "cpu"
    warm.warm_up(queue, _device)


def solve(spec: Spec, solver: str, packed: bytes | None) -> tuple[Outcome, str]:
    """The outcome, and the solution as stored. Without `packed`, the instance is that of the call before."""
    global _held
    if packed is not None:
        _held = unpack_instance(packed)
    assert _held is not None
    problem, (instance, labels) = PROBLEMS[spec.reading.problem], _held
    (result,) = compare(problem, instance, [solver], Options(spec.time_limit, spec.seed, _device))
    outcome = Outcome.model_validate(result, from_attributes=True)
    if result.solution is None:
        return outcome, ""
    walk = problem.walk(instance, result.solution)
    solution = Solution(nodes=labels[result.solution].tolist(), walk=None if walk is None else labels[walk].tolist())
    return outcome, solution.model_dump_json()
