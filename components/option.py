"""A property that reads and writes one field of a component's immutable options."""

from typing import Any, Generic, Protocol, Self, TypeVar, overload

Value = TypeVar("Value")


class HasOptions(Protocol):
    """If an option can be set, its owner also has a `_set_option(name, value)` that checks and applies the change."""

    def _get_option(self, name: str) -> Any: ...


class Option(Generic[Value]):
    """A documented property of a component, declared as `mass = Option[float]("What it means.")`."""

    def __init__(self, doc: str, *, settable: bool = True) -> None:
        self.__doc__, self._settable = doc, settable

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    @overload
    def __get__(self, component: None, owner: type) -> Self: ...

    @overload
    def __get__(self, component: HasOptions, owner: type) -> Value: ...

    def __get__(self, component: HasOptions | None, owner: type) -> Any:
        return self if component is None else component._get_option(self._name)

    def __set__(self, component: Any, value: Value) -> None:
        if not self._settable:
            owner = type(component).__name__
            raise AttributeError(f"{owner}.{self._name} cannot be changed; give it when you make the {owner}")
        component._set_option(self._name, value)
