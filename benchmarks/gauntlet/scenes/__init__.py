"""The scenes are listed here by name. Each is a function whose defaults give the standard case, as a `Scene` or as a
`Series` of them. The first paragraph of its docstring describes it in the manual.

Its variants are other values for its keywords, which show whether an engine is tuned to that one case. A series
needs none, since it tries many cases itself. The pass marks are our own. Where a variant is harder by nature, as a
taller pyramid sags more, its marks grow in proportion.
"""

from benchmarks.gauntlet.scenes import closed_forms, forces, joints, shots, sleep, speed_and_seams, stacking

_MODULES = {
    "Stacking": stacking,
    "Motion with a known answer": closed_forms,
    "Forces": forces,
    "Joints": joints,
    "Speed, seams and crowds": speed_and_seams,
    "Shots": shots,
    "Sleep": sleep,
}
_LISTED = {make: variants for module in _MODULES.values() for make, variants in module.VARIANTS.items()}

SCENES = {make.__name__: make for make in _LISTED}
VARIANTS = {make.__name__: variants for make, variants in _LISTED.items()}
SECTIONS = {title: [make.__name__ for make in module.VARIANTS] for title, module in _MODULES.items()}
