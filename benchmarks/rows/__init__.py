"""The rows, by short name. Each takes an `Effort`, checks the answers and returns lines of the table."""

from benchmarks.rows import games, queries, robot, scale, state, steps

ROWS = {
    "raycast": queries.raycast,
    "many": queries.raycast_many,
    "few": queries.few_rays,
    "scan": queries.scan,
    "tiles": queries.tiles,
    "cast": queries.box_cast,
    "pile": steps.pile,
    "bounce": steps.bounce,
    "small": steps.small,
    "transforms": steps.transforms,
    "frame": steps.frame,
    "sync": steps.sync,
    "characters": games.characters,
    "bullets": games.bullets,
    "cave": games.cave,
    "snapshot": state.snapshot,
    "lidar": robot.lidar,
    "spawn": scale.spawn,
    "growth": scale.growth,
    "memory": scale.memory,
    "load": state.load,
}
