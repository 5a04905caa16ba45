"""Each setting's help text, which is its docstring. Reading the source is too slow to do at every start."""

import ast
import inspect
from functools import cache
from itertools import pairwise

from pydantic import BaseModel


@cache
def help_texts(section: type[BaseModel]) -> dict[str, str]:
    """By attribute name, inherited settings included."""
    texts: dict[str, str] = {}
    for base in section.__bases__:
        if base is not BaseModel and issubclass(base, BaseModel):
            texts |= help_texts(base)
    (definition,) = ast.parse(inspect.getsource(section)).body
    for pair in pairwise(ast.iter_child_nodes(definition)):
        match pair:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                texts[name] = inspect.cleandoc(text)
    return texts
