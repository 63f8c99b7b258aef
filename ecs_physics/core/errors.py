"""Every exception that the library raises on purpose."""


class PhysicsError(Exception):
    """The base of this library's errors."""


class StaleHandleError(PhysicsError):
    """A body, layer, joint or group was used after it was destroyed, or after its world or batch was closed."""


class ForeignHandleError(PhysicsError):
    """A body, layer or joint was given to a world that it does not belong to."""


class LayerError(PhysicsError):
    """A new layer would be the 33rd or has a name that is in use, or a destroyed one's members have nowhere to go."""


class SimulationError(PhysicsError):
    """A body ran away and was put to rest, or a step with too many contacts was refused. The world can go on."""


class InvalidValueError(PhysicsError, ValueError):
    """An argument has the wrong type or is out of range."""


class FilterError(InvalidValueError):
    """A query filter has none of the accepted forms."""


class GeometryError(InvalidValueError):
    """A geometry has no area, crosses itself, is not finite or is too large."""


class SceneError(InvalidValueError):
    """A scene file cannot be read, written or added, or a level file or a snapshot's bytes cannot be read."""
