"""The command line and the window loop that the examples share. It is plain pygame, with no physics in it."""

import argparse
import os
import sys

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")


def main(description, play, run_headless):
    """Call `play`, or with --headless `run_headless`."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--headless", action="store_true", help="run a script with no window, and print the outcome")
    if parser.parse_args().headless:
        run_headless()
    else:
        play()


class Window:
    """`for elapsed in window.frames():` draws a frame each time round, until it is closed or Escape is pressed."""

    def __init__(self, title, size=(960, 600)):
        no_display = "There is no display to open a window on; run this with --headless."
        if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
            sys.exit(no_display)
        try:
            import pygame
        except ImportError:
            sys.exit('The window needs pygame-ce: pip install "ecs-physics[draw]", or run this with --headless.')
        try:
            pygame.display.init()
        except pygame.error:
            sys.exit(no_display)
        if pygame.display.get_driver() in ("dummy", "offscreen"):  # What SDL falls back on.
            sys.exit(no_display)
        pygame.font.init()
        pygame.display.set_caption(title)
        self.pygame, self.screen, self._font = pygame, pygame.display.set_mode(size), pygame.font.Font(None, 24)
        self.pressed = set()
        """The keys that went down since the last frame, by name, and "click" and "right click"."""
        self.mouse = (0, 0)

    def frames(self, most_fps=144):
        """The seconds since the frame before."""
        pygame, clock = self.pygame, self.pygame.time.Clock()
        while True:
            self.pressed = set()
            for event in pygame.event.get():
                if event.type == pygame.QUIT or (event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE):
                    return
                if event.type == pygame.KEYDOWN:
                    self.pressed.add(pygame.key.name(event.key))
                elif event.type == pygame.MOUSEBUTTONDOWN:
                    self.pressed.add({1: "click", 3: "right click"}.get(event.button))
            self.mouse = pygame.mouse.get_pos()
            yield clock.tick(most_fps) / 1000
            pygame.display.flip()

    def held(self, *names):
        """Whether any of these keys is down."""
        keys = self.pygame.key.get_pressed()
        return any(keys[self.pygame.key.key_code(name)] for name in names)

    def stick(self, *layouts):
        """x and y from -1 to 1, with y up, from the "arrows", from "wasd" or by default from both."""
        keys = {"arrows": ("up", "left", "down", "right"), "wasd": "wasd"}
        ways = zip(*(keys[layout] for layout in layouts or keys), strict=True)
        up, left, down, right = (self.held(*names) for names in ways)
        return right - left, up - down

    def say(self, text, **place):
        """A line of text, placed as a `pygame.Rect` is, and by default at the bottom."""
        label = self._font.render(f" {text} ", True, "white", (30, 34, 48))
        place = place or {"midbottom": (self.screen.width // 2, self.screen.height - 8)}
        self.screen.blit(label, label.get_rect(**place))
