"""Tells griffe, which reads the source for mkdocstrings, what it cannot see there."""

import inspect
import pkgutil
import re

import griffe

EXAMPLE = re.compile(r"^>>> .*(?:\n.+)*", re.MULTILINE)


class Docstrings(griffe.Extension):
    """Shows a descriptor such as `Option` as a property, a doctest as code, and a private default by its value."""

    def on_instance(self, *, obj, **_):
        if obj.docstring:
            obj.docstring.value = EXAMPLE.sub(r"```pycon\n\g<0>\n```", obj.docstring.value)

    def on_function_instance(self, *, func, **_):
        for parameter in func.parameters:
            constant = func.module.members.get(str(parameter.default))
            if isinstance(constant, griffe.Attribute) and constant.is_private:
                parameter.default = constant.value

    def on_package(self, *, pkg, **_):
        package = pkgutil.resolve_name(pkg.path)
        kinds = [thing for name in package.__all__ if inspect.isclass(thing := getattr(package, name))]
        for owner in {each for kind in kinds for each in kind.__mro__ if each.__module__.startswith(f"{pkg.path}.")}:
            described = pkg.modules_collection[f"{owner.__module__}.{owner.__qualname__}"]
            for name, value in vars(owner).items():
                if not name.startswith("_"):
                    _describe(described, name, value)


def _describe(owner, name, value):
    """Give a member that is made by an assignment the docstring that it has when the library runs."""
    if name not in owner.members:
        owner.set_member(name, griffe.Attribute(name))
    member = owner.members[name]
    if member.docstring or not hasattr(value, "__get__") or inspect.ismemberdescriptor(value) or not value.__doc__:
        return
    member.docstring = griffe.Docstring(value.__doc__, parent=member)
    if inspect.isdatadescriptor(value):
        is_settable = value.fset is not None if isinstance(value, property) else getattr(value, "_settable", True)
        member.labels = {"property", "writable"} if is_settable else {"property"}
        made_by = getattr(member.value, "function", None)
        if isinstance(made_by, griffe.ExprSubscript):  # As in `Option[float](...)`.
            is_pair = isinstance(made_by.slice, griffe.ExprTuple)
            member.annotation = made_by.slice.elements[0] if is_pair else made_by.slice
