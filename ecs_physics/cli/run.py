"""`ecs-physics run`: steps a scene file or a level."""

import contextlib
import time
from collections import Counter
from collections.abc import Iterable

from ecs_physics import InvalidValueError, Motion, SimulationError, World
from ecs_physics.cli.loading import load_world
from ecs_physics.cli.outputs import Output, output_for

MOST_STEPS = 1_000_000_000
BAR_DELAY = 1.0


def run(scene: str, seconds: float, out: str | None, level: str | None = None) -> None:
    """Take the whole number of steps that is nearest to `seconds`, write `out`, and print a summary."""
    kind = Output if out is None else output_for(out)
    with load_world(scene, level) as world:
        if seconds / world.dt > MOST_STEPS:
            allowed = f"at most {MOST_STEPS * world.dt:g}, which is {MOST_STEPS:,} of this scene's steps"
            raise InvalidValueError(f"--seconds must be {allowed}, got {seconds:g}")
        steps = round(seconds / world.dt)
        with contextlib.closing(kind(world, out or "", steps)) as output:
            started = time.perf_counter()
            try:
                events = _step(world, steps, output)
            except SimulationError as error:
                raise SimulationError(f"{scene}, at {world.time:g} s: {error}") from None
            spent = time.perf_counter() - started
            output.save()
        _summarise(scene, world, events, spent)
    if out is not None:
        print(f"Wrote {kind.content} to {out}")


def _step(world: World, steps: int, output: Output) -> Counter[str]:
    counts: Counter[str] = Counter()
    output.record()
    with _with_progress(range(steps)) as rounds:
        for _ in rounds:
            events = world.step()
            counts["began"] += len(events.began)
            counts["ended"] += len(events.ended)
            counts["broken"] += len(events.broken)
            output.record()
    return counts


def _with_progress(steps: range) -> contextlib.AbstractContextManager[Iterable[int]]:
    """Show a bar after a second, if standard error is a terminal and the `progress` extra is installed."""
    try:
        from tqdm import tqdm
    except ImportError:
        return contextlib.nullcontext(steps)
    bar: contextlib.AbstractContextManager[Iterable[int]] = tqdm(
        steps, unit="step", delay=BAR_DELAY, leave=False, disable=None
    )
    return bar


def _summarise(scene: str, world: World, events: Counter[str], spent: float) -> None:
    motions = Counter(body.motion for body in world.bodies)
    kinds = ", ".join(f"{motions[motion]:,} {motion}" for motion in Motion if motions[motion])
    print(f"{scene}: {world.time:g} s in {world.step_count:,} steps, which took {spent:.2f} s")
    print(f"  bodies    {len(world.bodies):,}" + (f" ({kinds})" if kinds else ""))
    print(f"  joints    {len(world.joints):,}" + (f" left, {events['broken']:,} broke" if events["broken"] else ""))
    print(f"  contacts  {events['began']:,} began, {events['ended']:,} ended")
    print(f"  hash      {world.state_hash()}")
