"""The errors that a handler raises on purpose, and those that a client finds."""

from typing import ClassVar, Generic, Literal, Self, TypeVar, cast

from mcp import MCPError
from mcp_types import INTERNAL_ERROR, INVALID_PARAMS

from .table import ErrorDeclaration
from .validation import Issue
from .wire import to_wire

DataT_co = TypeVar("DataT_co", covariant=True)

Reason = Literal[
    "unsupported", "unknown-kind", "unresolved", "malformed", "overflow", "disconnected"
]


class _Copyable(Exception):
    """Pickle and copy call an exception's class with its `args`, which these constructors do not take."""

    def __reduce__(self) -> tuple[object, ...]:
        return _restore_error, (type(self), self.args), self.__dict__


def _restore_error(cls: type[Exception], args: tuple[object, ...]) -> Exception:
    return cls.__new__(cls, *args)


class DeclaredError(MCPError, _Copyable, Generic[DataT_co]):
    """One of the `errors` of a manifest. A handler raises it, and a client catches it."""

    declaration: ClassVar[ErrorDeclaration]

    def __init__(self, data: DataT_co, message: str) -> None:
        wire, schema = to_wire(data), self.declaration.data
        if schema is not None and (issues := schema.validate(wire)):
            raise ValueError(f"Invalid data for {type(self).__name__}: {issues[0]}")
        super().__init__(self.declaration.code, message, wire)
        self._data = data

    @property
    def data(self) -> DataT_co:
        """The error's data, as a model."""
        return self._data

    @classmethod
    def matching(cls, error: MCPError) -> Self | None:
        """An error from the server as this class, if it has this code and valid data."""
        schema = cls.declaration.data
        if error.code != cls.declaration.code or (
            schema and schema.validate(error.data)
        ):
            return None
        # Each subclass has a constructor of its own, made for handlers.
        declared = cls.__new__(cls)
        MCPError.__init__(declared, error.code, error.message, error.data)
        declared._data = cast(
            "DataT_co", schema.from_wire(error.data) if schema else None
        )
        return declared


class ExtensionError(_Copyable):
    """An error that the client found itself. What the server refuses is an `MCPError`."""

    def __init__(
        self,
        method: str,
        reason: Reason,
        message: str,
        *,
        path: tuple[str | int, ...] = (),
        result: object = None,
    ) -> None:
        super().__init__(f"{method}: {message}")
        self.method = method
        self.reason: Reason = reason
        self.path = path
        """Where a malformed message fails its schema."""
        self.result = result
        """The result: as a model if it is unresolved, and otherwise as it came."""


class _ParamsError(MCPError):
    """-32602 for a value that fails its schema."""


def make_params_error(method: str, issue: Issue) -> MCPError:
    """Makes the -32602 for some params, with the path of the issue."""
    message = f"Invalid params for {method}: {issue}"
    return _ParamsError(INVALID_PARAMS, message, {"path": list(issue.path)})


def is_deliberate(error: object) -> bool:
    """Whether an error is a declared one or a -32602 of these bindings, which a client must get as it is."""
    return isinstance(error, DeclaredError | _ParamsError)


def make_overflow_error() -> MCPError:
    """Makes the error that ends a subscription whose backlog has overflowed."""
    message = "The subscriber fell too far behind"
    return MCPError(INTERNAL_ERROR, message, {"reason": "overflow"})


def make_unsupported_error(method: str, identifier: str, cause: str) -> ExtensionError:
    """Makes the error for a message that a client does not send, because the server cannot take it."""
    return ExtensionError(method, "unsupported", f'cannot use "{identifier}": {cause}')


def make_malformed_error(
    method: str, what: str, issue: Issue, result: object = None
) -> ExtensionError:
    """Makes the error for a result or a notification that fails its schema."""
    message = f"the {what} is malformed: {issue}"
    return ExtensionError(method, "malformed", message, path=issue.path, result=result)
