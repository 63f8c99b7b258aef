"""Every exception that the library raises on purpose."""


class PhysicsError(Exception):
    """The base of this library's errors."""


class StaleHandleError(PhysicsError):
    """A body, layer or joint was used after it was destroyed."""


class ForeignHandleError(PhysicsError):
    """A body, layer or joint was given to a world that it does not belong to."""


class LayerError(PhysicsError):
    """A layer could not be created or destroyed."""


class SimulationError(PhysicsError):
    """A body ran away and was put to rest, or a step with too many contacts was refused. The world can go on."""


class InvalidValueError(PhysicsError, ValueError):
    """An argument has the wrong type or is out of range."""


class FilterError(InvalidValueError):
    """A query filter has none of the accepted forms."""


class GeometryError(InvalidValueError):
    """A geometry has no area, crosses itself, is not finite or is too large."""


class SceneError(InvalidValueError):
    """A scene file cannot be read, written or added, or a snapshot's bytes cannot be read."""
