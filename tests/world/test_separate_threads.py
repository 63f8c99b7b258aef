import sys
from concurrent.futures import ThreadPoolExecutor

import esper
from playground import history, playground


def test_separate_worlds_on_threads_do_not_disturb_each_other():
    def play(_):
        with playground(loose=4) as world:
            return [(world.restore(world.snapshot()), history(world, 1)) for _ in range(8)]

    interval, context = sys.getswitchinterval(), esper.current_world
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            results = list(pool.map(play, range(4)))
    finally:
        sys.setswitchinterval(interval)
    assert results == [play(0)] * 4 and esper.current_world == context
