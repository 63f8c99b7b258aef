"""A property that reads and writes one field of a component's immutable options."""

from collections.abc import Callable
from typing import Any, Generic, Protocol, Self, TypeVar, overload

from ecs_physics.core.declarations import declarations_of

Value = TypeVar("Value")
Taken = TypeVar("Taken")


class HasOptions(Protocol):
    """If an option can be set, its owner also has a `_set_option(name, value)` that checks and applies the change."""

    def _get_option(self, name: str) -> Any: ...


class Option(Generic[Value]):
    """A documented property of a component, as in `mass = Option[float]("What it means.")`.

    In place of the text it may be given the record in which its name is declared.
    """

    def __init__(self, doc: str | type, *, settable: bool = True) -> None:
        self._doc, self._settable = doc, settable
        self._read: Callable[[Any], Value] | None = None

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name
        self.__doc__ = self._doc if isinstance(self._doc, str) else declarations_of(self._doc)[name].doc

    @overload
    def __get__(self, component: None, owner: type) -> Self: ...

    @overload
    def __get__(self, component: HasOptions, owner: type) -> Value: ...

    def __get__(self, component: HasOptions | None, owner: type) -> Any:
        if component is None:
            return self
        return self._read(component) if self._read else component._get_option(self._name)

    def __set__(self, component: Any, value: Value) -> None:
        if not self._settable:
            owner = type(component).__name__
            raise AttributeError(f"{owner}.{self._name} cannot be changed; give it when you make the {owner}")
        component._set_option(self._name, value)


class Converted(Option[Value], Generic[Value, Taken]):
    """An option that takes more than it reads as. `read` gives the value in use, as for a mass that was left out."""

    def __init__(self, doc: str | type, read: Callable[[Any], Value] | None = None) -> None:
        super().__init__(doc)
        self._read = read

    def __set__(self, component: Any, value: Value | Taken) -> None:
        component._set_option(self._name, value)
