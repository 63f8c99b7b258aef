"""A lost robot finds itself on a map. A particle filter scans from every guess at its pose in one call."""

import argparse
from itertools import islice
from pathlib import Path

import numpy as np

from ecs_physics import World
from ecs_physics.levels import read_level

BEAMS, RANGE = np.linspace(-np.pi, np.pi, 60, endpoint=False), 10.0
FIRST_PARTICLES, PARTICLES, MOVES, STRIDE = 30_000, 2000, 80, 0.2
LIDAR_NOISE, WHEEL_NOISE = 0.05, (0.02, 0.02)
"""Standard deviations: of a beam in metres, and of a move in metres and radians."""


def read_map():
    """Return a world of walls from a ROS map, its (left, bottom, right, top), and the robot's first pose."""
    world, level = World(gravity=(0, 0)), read_level(Path(__file__).parent / "scenes" / "office.yaml")
    level.spawn(world, "occupied")
    return world, (0, 0, *level.size), (1.5, 6, 0)


def moved(poses, odometry):
    """Turn and then advance. A pose is x, y and heading, and odometry is a distance and a turn."""
    distance, heading = odometry[..., 0], poses[..., 2] + odometry[..., 1]
    x, y = poses[..., 0] + distance * np.cos(heading), poses[..., 1] + distance * np.sin(heading)
    return np.stack([x, y, heading], axis=-1)


def wander(world, pose, random):
    """Yield the robot's true pose, and the noisy odometry and scan that it reports. It steers towards open space."""
    while True:
        scan = world.scan(pose[:2], pose[2] + BEAMS, RANGE).distance
        pull = np.minimum(scan, 2) ** 2 * (np.abs(BEAMS) < 1.5)
        odometry = np.array([STRIDE, np.clip(pull @ BEAMS / pull.sum(), -0.4, 0.4)])
        if scan[np.abs(BEAMS) < 0.8].min() < 0.5:
            odometry = np.array([0, 0.4])
        pose = moved(pose, odometry)
        scan = world.scan(pose[:2], pose[2] + BEAMS, RANGE).distance
        yield pose, random.normal(odometry, WHEEL_NOISE), random.normal(scan, LIDAR_NOISE)


def update(world, particles, odometry, scan, random):
    """Move the particles, and draw new ones in proportion to how well each explains the scan."""
    particles = moved(particles, random.normal(odometry, WHEEL_NOISE, (len(particles), 2)))
    expected = world.scan_many(particles[:, :2], particles[:, 2], BEAMS, RANGE)
    # Neighbouring beams are far from independent, so the whole scan counts as only a few. No beam can veto a particle.
    weights = np.exp(-6 * np.minimum(np.abs(expected - scan), 1.5).mean(axis=1))
    count = max(PARTICLES, len(particles) * 2 // 3)  # Following a robot takes fewer particles than finding it.
    chosen = random.choice(len(particles), count, p=weights / weights.sum())
    return random.normal(particles[chosen], (0.05, 0.05, 0.03))


def localise(world, bounds, start, seed):
    """Yield the true pose and the particles after each move. At first the particles are anywhere."""
    random, (left, bottom, right, top) = np.random.default_rng(seed), bounds
    particles = random.uniform((left, bottom, -np.pi), (right, top, np.pi), (FIRST_PARTICLES, 3))
    for pose, odometry, scan in islice(wander(world, np.array(start), random), MOVES):
        particles = update(world, particles, odometry, scan, random)
        yield pose, particles


def error(pose, particles):
    return np.linalg.norm(np.median(particles[:, :2], axis=0) - pose[:2])


def save_gif(world, bounds, history, path):
    """The particles are orange, and the robot is a white ring."""
    from PIL import ImageDraw

    from ecs_physics.draw import View, render

    view, frames = View(bounds, size=(640, 400)), []
    floor = render(world, (640, 400), view, legend=False)
    for pose, particles in history:
        frames.append(floor.copy())
        pen, (x, y) = ImageDraw.Draw(frames[-1]), view.to_screen(pose[:2])
        for u, v in map(view.to_screen, particles[:, :2].tolist()):
            pen.rectangle((u, v, u + 1, v + 1), "orange")
        pen.ellipse((x - 9, y - 9, x + 9, y + 9), outline="white", width=2)
    frames[0].save(path, save_all=True, append_images=frames[1:], duration=120, loop=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--gif", default="particles.gif", help="where to save the run (default: %(default)s)")
    parser.add_argument("--headless", action="store_true", help="changes nothing, since no window is opened")
    options, (world, bounds, start) = parser.parse_args(), read_map()
    history = list(localise(world, bounds, start, options.seed))
    for move in (1, 5, 10, 20, MOVES):
        print(f"After move {move}, the estimate is {error(*history[move - 1]):.2f} m off.")
    save_gif(world, bounds, history, options.gif)
    print(f"Saved {options.gif}.")


if __name__ == "__main__":
    main()
