"""Writes the files that follow from declarations in Python: the kernel's `layout.h` and the scene schema."""

from pathlib import Path

from ecs_physics.engine import access, layout, tables
from ecs_physics.persistence.scene.schema import schema_text

HEADER = Path(__file__).parents[1] / "ecs_physics" / "engine" / "kernel" / "layout.h"
SCHEMA = Path(__file__).parents[1] / "ecs_physics" / "persistence" / "scene.schema.json"
C_TYPES = {"f8": "double", "c16": "Vec", "i8": "int64_t", "i4": "int32_t"}


def header_text() -> str:
    """The whole of the header."""
    lines = [
        "/* Written by tools/write_generated.py. The engine's Python files explain every name. */",
        "#pragma once",
        "",
        '#include "vector.h"',
        "",
        f"#define LAYOUT_FINGERPRINT {tables.fingerprint()}ul",
        *(f"#define {name} ({value!r})" for name, value in tables.constants().items()),
    ]
    operands = repr([[tuple(operand) for operand in pair] for pair in access.OPERANDS]).replace("inf", "INFINITY")
    for name, table in (("EDIT_OPERANDS", operands), ("READING_WIDTHS", repr(access.WIDTHS))):
        lines.append(f"#define {name} {table.translate(str.maketrans('[]()', '{}{}'))}")
    for row in layout.ROWS:
        name, dtype = row.__name__, tables.dtype_of(row)
        fields = [f"    {C_TYPES[code[1:]]} {field};" for field, code, *_ in dtype.descr]
        check = f'_Static_assert(sizeof({name}) == {dtype.itemsize}, "a row must need no padding");'
        lines += ["", "typedef struct {", *fields, f"}} {name};", check]
    lines.append("")
    for kind, state in layout.STATE.items():
        lines.append(f"#define {kind.__name__.upper()}_STATE(X) " + " ".join(f"X({field})" for field in state))
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    HEADER.write_text(header_text())
    SCHEMA.write_text(schema_text())
