"""Values at a path of keys in plain YAML."""

from typing import Any

KeyPath = tuple[str, ...]
Tree = dict[str, Any]


def value_at(tree: object, path: KeyPath) -> Any:
    """None if any step is missing."""
    for key in path:
        tree = tree.get(key) if isinstance(tree, dict) else None
    return tree


def put(tree: Tree, path: KeyPath, value: object) -> None:
    for key in path[:-1]:
        tree = tree.setdefault(key, {})
    tree[path[-1]] = value


def split(dotted: str) -> KeyPath:
    return tuple(dotted.split(".")) if dotted else ()
