"""The scenes are listed here by name. Each is a function whose defaults give the standard case.

Its variants are other values for its keywords, which show whether an engine is tuned to that one case. The pass marks
are our own. Where a variant is harder by nature, as a taller pyramid sags more, its marks grow in proportion.
"""

from benchmarks.gauntlet.scenes import closed_forms, joints, speed_and_seams, stacking

_LISTED = stacking.VARIANTS | closed_forms.VARIANTS | joints.VARIANTS | speed_and_seams.VARIANTS

SCENES = {make.__name__: make for make in _LISTED}
VARIANTS = {make.__name__: variants for make, variants in _LISTED.items()}
