"""Parameters that describe themselves, so that controls, CLI options and links derive from them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

from featcore.base.errors import InputError

type Value = bool | int | float | str | tuple[str, ...]

_SWITCH_WORDS = {
    **dict.fromkeys(("on", "true", "yes", "1"), True),
    **dict.fromkeys(("off", "false", "no", "0"), False),
}


@dataclass(frozen=True)
class Parameter:
    """What one parameter means and which values it takes. Its type is that of its default."""

    default: Value
    label: str
    help: str
    between: tuple[float, float] | None = None
    step: float | None = None
    choices: tuple[Value, ...] = ()
    limit: int = 20
    """How many of the choices may be taken, where the default is a tuple."""

    @property
    def allowed(self) -> str:
        if self.choices:
            how_many = f"up to {self.limit}" if isinstance(self.default, tuple) else "one"
            return f"{how_many} of {', '.join(map(spell, self.choices))}"
        if self.between:
            kind = "a whole number" if isinstance(self.default, int) else "a number"
            return f"{kind} from {self.between[0]:g} to {self.between[1]:g}"
        return "on or off"

    def read(self, name: str, raw: object) -> Value:
        """The value meant by `raw`, which may be text from a command line or a link."""
        try:
            value = self._convert(spell(raw).strip().lower())
        except KeyError, ValueError:
            pass
        else:
            if self._permits(value):
                return value
        raise InputError(f"{name} must be {self.allowed}, not {str(raw)[:40]!r}.")

    def _convert(self, text: str) -> Value:
        if isinstance(self.default, bool):
            return _SWITCH_WORDS[text]
        if isinstance(self.default, tuple):
            return tuple(dict.fromkeys(filter(None, text.split(","))))
        return type(self.default)(text)

    def _permits(self, value: Value) -> bool:
        if isinstance(value, tuple):
            return set(value) <= set(self.choices) and len(value) <= self.limit
        if self.between and not isinstance(value, str):
            return self.between[0] <= value <= self.between[1]
        return not self.choices or value in self.choices


def parameter[V: (bool, int, float, str)](
    default: V,
    label: str,
    help: str,
    *,
    between: tuple[float, float] | None = None,
    step: float | None = None,
    choices: tuple[V, ...] = (),
) -> V:
    """Declare a field of a `Parameters` dataclass."""
    description = Parameter(default, label, help, between, step, choices)
    return field(default=default, metadata={"parameter": description})


@dataclass(frozen=True)
class Parameters:
    """A hashable set of `parameter` fields, checked when it is made."""

    def __post_init__(self) -> None:
        for name, description in self.described().items():
            object.__setattr__(self, name, description.read(name, getattr(self, name)))

    @classmethod
    def described(cls) -> dict[str, Parameter]:
        return {each.name: each.metadata["parameter"] for each in fields(cls) if each.metadata}

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> Self:
        """From those of a call's arguments that it has. None stands for the default."""
        return cls(**{n: arguments[n] for n in cls.described() if arguments.get(n) is not None})

    def named(self, prefix: str) -> dict[str, Parameter]:
        """The parameters under names such as `sift.threshold`, with these values as defaults."""
        return {
            f"{prefix}.{name}": replace(description, default=getattr(self, name))
            for name, description in self.described().items()
        }

    def changed(self, prefix: str, values: Mapping[str, object]) -> Self:
        """A copy with those of the `values` whose names are among `named(prefix)`."""
        changes = {
            name.removeprefix(f"{prefix}."): description.read(name, values[name])
            for name, description in self.named(prefix).items()
            if name in values
        }
        return replace(self, **changes) if changes else self


def spell(value: Any) -> str:
    """A value as `Parameter.read` takes it back."""
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, tuple | list):
        return ",".join(map(str, value))
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
