"""How much one call of `run_python` may use."""

from dataclasses import dataclass

MAX_CODE_CHARACTERS = 100_000
MAX_PRINTED_BYTES = 1_000_000
MAX_WRITTEN_BYTES = 20_000_000
MAX_FILE_OPERATIONS = 20_000


@dataclass(frozen=True)
class Limits:
    seconds: float
    megabytes: float  # of memory
    characters: int  # of the output, and of the error, that a model is shown

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            is_a_number = isinstance(value, int | float) and not isinstance(value, bool)
            if not (is_a_number and 0 < value <= 100_000):
                raise ValueError(f"{name} must be over 0 and at most 100,000, not {value!r:.60}.")
