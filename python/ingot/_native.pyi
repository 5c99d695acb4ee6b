from collections.abc import Mapping, Sequence
from typing import Any

class ArrayRunner:
    def __init__(
        self,
        api: int,
        is_held: bool,
        module: object,
        device: object,
        names: Sequence[str],
        dtypes: Sequence[object],
        error: type[Exception],
        /,
    ) -> None: ...
    def run(
        self, context: int, inputs: Mapping[str, Any], outputs: Mapping[str, Any] | None, /
    ) -> dict[str, Any] | None: ...
