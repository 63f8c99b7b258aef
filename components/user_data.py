"""The component for the user's own value."""

from dataclasses import dataclass
from typing import Any


@dataclass(slots=True, eq=False)
class UserData:
    """The component that holds any value of the user's. Bodies and hits offer the value as `user_data`."""

    value: Any
    """The user's own value."""
