"""What every component has in common."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, TypeAlias

import attrs

from houghkit.errors import HoughkitError, PluginError

#: The version of the interfaces in this package.
API_VERSION = 1

#: Named arrays and JSON values.
State: TypeAlias = dict[str, Any]


@attrs.frozen
class Component:
    """A frozen attrs class whose fields are its config.

    The first line of its docstring is the purpose that `houghkit plugins list` shows.
    """

    kind: ClassVar[str]
    name: ClassVar[str]
    #: Set this to the number that the component was written for, to be refused by any other.
    api_version: ClassVar[int] = API_VERSION

    def __str__(self) -> str:
        return f"{self.kind} '{self.name}'"


@attrs.frozen(eq=False)
class Fitted:
    """What a component learned: an attrs class whose init fields are arrays or JSON values.

    A model file stores those fields, and loading passes them back to the constructor, which
    must raise `ValueError` for any that would make a compiled kernel leave its arrays.
    """

    def state(self) -> State:
        fields = attrs.fields(type(self))
        return {field.alias: getattr(self, field.name) for field in fields if field.init}


@attrs.frozen
class Learner(Component):
    """A component whose `fit` returns an instance of its `fitted` class."""

    fitted: ClassVar[type[Fitted]]
    state_version: ClassVar[int] = 1

    def migrate(self, state: State, version: int) -> State:
        """Turn a state saved under an older `state_version` into today's."""
        raise ValueError(f"it cannot read its state of version {version}")


@contextmanager
def blame(component: Component) -> Iterator[None]:
    """Name the component in any error that it did not word for users itself."""
    try:
        yield
    except (HoughkitError, MemoryError):
        raise
    except Exception as error:
        raise PluginError(f"{component} failed: {type(error).__name__}: {error}") from error
