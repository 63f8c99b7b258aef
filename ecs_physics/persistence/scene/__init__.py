"""Scene files: a world as JSON that people can write by hand.

Loading goes from the disk (`disk`) to plain JSON values (`text`), to the format's types (`types`, `decode`), and to a
world (`build`). Saving goes back by `describe` and `layout`. `files` has the calls that `World` makes.
"""
