"""Finds what keeps each live tensor, by following references as the garbage collector does.

It collects nothing, and runs none of the program's code. A tensor is put down to the first of these
that reaches it: the program's own variables, its libraries' variables, an exception, and garbage.
"""

import gc
import re
import sys
from collections import Counter, deque
from types import FrameType, ModuleType, TracebackType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any

    Local = Callable[[FrameType, int], "int | None"]

_INSTALLED = re.compile(r"/(site|dist)-packages/|/lib/python3[.\dt]*/|^<frozen ")
_COLLECTIONS = (list, deque, set, dict)
_ERRORS = (BaseException, TracebackType, FrameType)
_WEIGHTS, _MODEL_ROLES = 1, (1, 2, 3)  # of vl_memory_role
_MODULE_TABLES = ("_modules", "_parameters", "_buffers")
_HAS_VARIABLES = 1  # CO_OPTIMIZED: the frame is a function's
_IS_A_CLASS = 1 << 9  # Py_TPFLAGS_HEAPTYPE: the type is not built in
_MOST_OBJECTS = 3_000_000
_MOST_FIELDS = 200  # a larger dictionary is not searched for a key
_MOST_ORIGINS, _MOST_KEEPERS, _LONGEST_NAME = 6, 60, 150
_UNEXPLAINED_SHARE = 1 / 100  # more is worth a search of every library's variables


class _Live:
    """A vl_listed_tensor, and what has been found of it."""

    def __init__(self, row: "tuple[int, ...]") -> None:
        self.address, self.bytes, self.serial, self.origin, self.module, self.node = row[:6]
        self.device, self.role = row[6:]
        self.holder: object = None  # a tensor of Python's
        self.shown = 0  # the bytes that Python's tensors show of it
        self.is_in_graph = False


def _of_type(objects: "list[Any]", kind: type) -> "list[Any]":
    return [one for one in objects if type(one) is kind]


def _fields(value: object) -> "dict[str, object]":
    try:
        fields = object.__getattribute__(value, "__dict__")
    except AttributeError:
        return {}
    return fields if type(fields) is dict else {}  # a class gives only a view


def _size(value: "Any") -> "int | None":
    """Of a collection that can grow."""
    kind: Any = next((kind for kind in _COLLECTIONS if issubclass(type(value), kind)), None)
    return kind and kind.__len__(value)  # type: ignore[no-any-return]


def _frames_of(traceback: "TracebackType | None") -> "Iterator[FrameType]":
    while traceback:
        yield traceback.tb_frame
        traceback = traceback.tb_next


def _unwound_frames(objects: "list[Any]") -> "list[FrameType]":
    """Those that the present error has left. Before 3.12, an error is made only when it is caught,
    and is not yet tied to its traceback."""
    tracebacks = [getattr(sys, "last_traceback", None)]
    if sys.version_info < (3, 12):
        errors = [one for one in objects if issubclass(type(one), BaseException)]
        every = _of_type(objects, TracebackType)
        tied = {id(one) for one in gc.get_referents(*errors, *every)}
        tracebacks += [one for one in every if id(one) not in tied]
    return [frame for traceback in tracebacks for frame in _frames_of(traceback)]


def _running_frames() -> "list[FrameType]":
    """Outermost first. A list of our own frames would be in a cycle with them."""
    frames = []
    frame: FrameType | None
    for frame in sys._current_frames().values():
        while frame:
            frames += [] if str(frame.f_globals.get("__name__")).startswith("vramlab.") else [frame]
            frame = frame.f_back
    return frames[::-1]


class _Search:
    def __init__(self, live: "dict[int, _Live]", frameworks: "list[Any]", local: "Local") -> None:
        self._live, self._frameworks, self._local = live, frameworks, local
        self._tensor_types = tuple(framework.tensor_type for framework in frameworks)
        self._owner_types = tuple(kind for framework in frameworks for kind in framework.owners)
        self._objects = gc.get_objects()
        self._by_id = dict(zip(map(id, self._objects), self._objects))  # noqa: B905 (3.9)
        self._parents: dict[int, object] = {id(self): None, id(vars(self)): None}
        self._roots: dict[int, tuple[str, str, int]] = {}  # how, name, and how far in its frame is
        self._put_off: deque[object] = deque()  # exceptions
        self._closed: deque[object] = deque()  # modules and classes
        self._own_depth = 0  # the variables of libraries' frames lie deeper
        self._graphs: list[tuple[int, int, int, Any, Any]] = []

    def _root_of(self, value: object) -> "tuple[str, str, int]":
        while id(value) not in self._roots:
            value = self._parents[id(value)]
        return self._roots[id(value)]

    def _found_tensor(self, tensor: "Any") -> None:
        framework = next(
            one for one in self._frameworks if issubclass(type(tensor), one.tensor_type)
        )
        address, shown = framework.extent(tensor)
        if live := self._live.get(address):
            live.holder = tensor if live.holder is None else live.holder
            is_a_base = issubclass(type(self._parents[id(tensor)]), self._tensor_types)
            live.shown += 0 if is_a_base else shown
        if (node := framework.graph_of(tensor)) is not None:
            depth = self._root_of(tensor)[2]
            self._graphs.append((depth, -node._sequence_nr(), len(self._graphs), node, tensor))

    def _follow(self, queue: "deque[object]", stop_at: "tuple[type, ...]") -> None:
        parents, by_id = self._parents, self._by_id
        while queue and len(parents) < _MOST_OBJECTS:
            value = queue.popleft()
            kind = type(value)
            if issubclass(kind, stop_at):
                (self._put_off if issubclass(kind, _ERRORS) else self._closed).append(value)
                continue
            if issubclass(kind, self._tensor_types):
                self._found_tensor(value)
            for child in gc.get_referents(value):
                if id(child) in by_id and id(child) not in parents:
                    parents[id(child)] = value
                    queue.append(child)

    def _start_from(
        self, how: str, variables: "Iterable[tuple[str, object, int]]", stop_at: "tuple[type, ...]"
    ) -> None:
        queue: deque[object] = deque()
        for name, value, depth in variables:
            if id(value) in self._by_id and id(value) not in self._parents:
                self._parents[id(value)], self._roots[id(value)] = None, (how, name, depth)
                queue.append(value)
        self._follow(queue, stop_at)

    def _locals(self, frames: "list[FrameType]") -> "Iterator[tuple[str, object, int]]":
        for depth, frame in enumerate(frames, 1):
            code = frame.f_code
            if not code.co_flags & _HAS_VARIABLES:
                continue
            cells = [name for name in code.co_cellvars if name not in code.co_varnames]
            cells = cells if sys.version_info >= (3, 11) else list(code.co_cellvars)
            for index, name in enumerate([*code.co_varnames, *cells, *code.co_freevars]):
                value = self._by_id.get(self._local(frame, index) or 0)
                yield f"{name}\0{code.co_name}", value, depth

    @staticmethod
    def _globals(spaces: "Iterable[dict[str, object]]") -> "Iterator[tuple[str, object, int]]":
        for space in spaces:
            module = space.get("__name__")
            prefix = "" if module == "__main__" else f"{module}."
            yield from ((f"{prefix}{name}", value, 0) for name, value in list(space.items()))

    def _is_explained(self) -> bool:
        rows = self._live.values()
        rest = sum(one.bytes for one in rows if one.holder is None and one.role not in _MODEL_ROLES)
        if rest <= sum(one.bytes for one in rows) * _UNEXPLAINED_SHARE:
            return True
        # What Python has no tensor for, such as a library's workspace, will not be found.
        unfound = {
            framework.extent(one)[0]
            for framework in self._frameworks
            for one in self._objects
            if issubclass(type(one), framework.tensor_type) and id(one) not in self._parents
        }
        return not any(
            one.holder is None and one.role not in _MODEL_ROLES and one.address in unfound
            for one in rows
        )

    def _follow_graphs(self) -> None:
        """The outermost variable with the newest graph gets all that its graph has saved."""
        saved: dict[int, list[_Live]] = {}
        for one in self._live.values():
            if one.node and one.holder is None:
                saved.setdefault(one.node - 1, []).append(one)
        seen = set()
        for *_, first, tensor in sorted(self._graphs):
            nodes = [first]
            while nodes and saved:
                node = nodes.pop()
                if node is None or (number := node._sequence_nr()) in seen:
                    continue
                seen.add(number)
                nodes += [edge[0] for edge in node.next_functions]
                for one in saved.pop(number, ()):
                    one.holder, one.is_in_graph = tensor, True
        self._graphs.clear()

    def _unreached(self) -> "tuple[list[Any], list[Any]]":
        """All that no variable reaches, and those of them that native code refers to."""
        rest = [one for one in self._objects if id(one) not in self._parents]
        probe: list[object] = []  # it has only the references that we give to all
        self._objects.append(probe)
        self._by_id[id(probe)] = probe
        rest.append(probe)
        del probe
        inner = Counter(map(id, gc.get_referents(*rest)))
        *counts, ours = map(sys.getrefcount, rest)
        pairs = zip(rest, counts)  # noqa: B905 (3.9)
        return rest, [one for one, count in pairs if count - ours > inner[id(one)]]

    def _search_the_rest(self, spaces: "list[dict[str, object]]") -> None:
        self._start_from("variable", self._globals(spaces), _ERRORS)
        self._follow(self._closed, _ERRORS)
        self._follow(self._put_off, ())
        self._follow_graphs()
        if self._is_explained() or len(self._parents) >= _MOST_OBJECTS:
            return
        rest, held = self._unreached()
        self._start_from("native", ((type(one).__name__, one, 0) for one in held), ())
        named = [
            one
            for one in rest
            if type(one).__flags__ & _IS_A_CLASS and not issubclass(type(one), self._tensor_types)
        ]
        for garbage in named, rest:
            self._start_from("garbage", ((type(one).__name__, one, 0) for one in garbage), ())
        self._follow_graphs()

    def run(self) -> None:
        frames = _running_frames() + _unwound_frames(self._objects)
        modules = _of_type(list(sys.modules.values()), ModuleType)
        spaces = {id(module.__dict__): module.__dict__ for module in modules}
        spaces.update((id(frame.f_globals), frame.f_globals) for frame in frames)
        self._parents.update(dict.fromkeys([*spaces, *map(id, frames)]))
        own = [
            space
            for space in spaces.values()
            if space.get("__name__") == "__main__"
            or not _INSTALLED.search(str(space.get("__file__") or "<frozen >"))
        ]
        own_frames = [one for one in frames if not _INSTALLED.search(one.f_code.co_filename)]
        self._own_depth = len(frames)
        narrow = (*_ERRORS, ModuleType, type)
        self._start_from("variable", [*self._globals(own), *self._locals(own_frames)], narrow)
        inner = ((name, value, len(frames) + depth) for name, value, depth in self._locals(frames))
        self._start_from("variable", inner, narrow)
        self._start_from("variable", [("", sys.exc_info()[1], 0)], narrow)
        self._follow_graphs()
        self._follow(self._put_off, (ModuleType, type))
        self._follow_graphs()
        if not self._is_explained():
            self._search_the_rest(list(spaces.values()))

    def _step(self, parent: "Any", child: object, are_fields: bool) -> str:
        """How `parent` refers to `child`, as Python would write it."""
        is_dict = issubclass(type(parent), dict)
        table = parent if is_dict else _fields(parent)
        if child is table:
            return ""
        if len(table) <= _MOST_FIELDS or not is_dict:
            key = next((key for key, value in dict.items(table) if value is child), None)
            if type(key) is str and key.isidentifier():
                return f".{key}" if are_fields or not is_dict else f"[{key!r}]"
        return "[*]" if _size(parent) is not None or type(parent) is tuple else ""

    def describe(self, live: _Live) -> "tuple[str, str, str, int]":
        """How it is kept; by what, in which function; and the length of that, if it has one."""
        if live.holder is None:
            return "model" if live.role in _MODEL_ROLES else "unknown", "", "", 0
        path = [live.holder]
        while id(path[-1]) not in self._roots:
            path.append(self._parents[id(path[-1])])
        path.reverse()
        how, root, depth = self._roots[id(path[0])]
        name, _, function = root.partition("\0")
        largest, are_fields = (0, ""), False
        for parent, child in zip(path, [*path[1:], None]):  # noqa: B905 (3.9)
            if issubclass(type(parent), _ERRORS):
                how = "exception" if how != "garbage" else how
                break
            if child is None or (
                live.role in _MODEL_ROLES and issubclass(type(parent), self._owner_types)
            ):
                break
            step = self._step(parent, child, are_fields)
            if step == "[*]" and (_size(parent) or 0) > largest[0]:
                largest = _size(parent) or 0, name
            is_class = issubclass(type(parent), type)
            are_fields = is_class or child is _fields(parent) or step[1:] in _MODULE_TABLES
            name += "" if step[1:] in _MODULE_TABLES else step
        is_a_librarys = depth > self._own_depth
        if how == "variable" and live.role in _MODEL_ROLES:
            if live.role != _WEIGHTS or is_a_librarys:  # its weight or its module has it too
                return "model", "", "", 0
            how = "model"
        elif how == "variable" and (
            function == "forward" or (is_a_librarys and (live.is_in_graph or not live.module))
        ):
            how = "working graph" if live.is_in_graph else "working"  # the present step needs it
        elif how == "variable" and live.is_in_graph:
            how = "graph"
        elif how == "variable" and 0 < 2 * live.shown <= live.bytes:
            how = "view"
        return how, (largest[1] or name)[-_LONGEST_NAME:], function, largest[0]


def _row(key: "tuple[Any, ...]", group: "list[_Live]", earlier_error: int) -> "dict[str, object]":
    held, older = Counter[int](), Counter[int]()
    for one in group:
        held[one.origin] += one.bytes
        older[one.origin] += one.bytes * (one.serial <= earlier_error)
    return {
        **dict(zip(("how", "name", "function", "length", "device"), key)),  # noqa: B905 (3.9)
        "bytes": sum(held.values()),
        "tensors": len(group),
        "shown": sum(min(one.shown, one.bytes) for one in group),
        "repeats": max(Counter((one.origin, one.module) for one in group).values()),
        "origins": [[origin, n, older[origin]] for origin, n in held.most_common(_MOST_ORIGINS)],
    }


def find_keepers(
    rows: "Iterable[tuple[int, ...]]", frameworks: "list[Any]", local: "Local", earlier_error: int
) -> "list[dict[str, object]]":
    """The largest first. `earlier_error` is the serial at the error before this one, or 0."""
    live = {row[0]: _Live(row) for row in rows}
    search = _Search(live, frameworks, local)
    groups: dict[tuple[Any, ...], list[_Live]] = {}
    try:
        search.run()
        for one in live.values():
            groups.setdefault((*search.describe(one), one.device), []).append(one)
    finally:
        vars(search).clear()  # it lists itself among the objects, and would be garbage
    largest = sorted(groups, key=lambda key: -sum(one.bytes for one in groups[key]))
    return [_row(key, groups[key], earlier_error) for key in largest[:_MOST_KEEPERS]]
