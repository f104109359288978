"""JSON values that refuse changes, for the parts that many records share in memory."""

from collections.abc import Mapping
from typing import Any, NoReturn, TypeVar, cast

_Json = TypeVar("_Json", bound=Mapping[str, Any])
_CONTAINERS = (dict, list)


def _refuse(*_: object, **__: object) -> NoReturn:
    raise TypeError("Other records share this value. Edit a copy.deepcopy, or a record from load_records.")


class _Dict(dict[str, Any]):
    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


class _List(list[Any]):
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = clear = extend = insert = pop = remove = reverse = sort = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


def read_only(value: Any) -> Any:
    """Return a copy that cannot be changed. Copies and pickles of it are plain dicts and lists again."""
    if isinstance(value, dict):
        return _Dict({key: read_only(item) for key, item in value.items()})
    return _List(map(read_only, value)) if isinstance(value, list) else value


def editable(value: _Json) -> _Json:
    """Return a copy of a record, or of a part of one, that shares nothing with any other."""
    return cast(_Json, _plain(value))


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) if isinstance(item, _CONTAINERS) else item for key, item in value.items()}
    return [_plain(item) if isinstance(item, _CONTAINERS) else item for item in value]
