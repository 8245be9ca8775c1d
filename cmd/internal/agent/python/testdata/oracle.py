"""Prints, one JSON line a file, what Python's own parser finds in its library.

Usage: oracle.py STEP FILE...  reads every STEP-th file of the library, and the FILEs.
"""
import ast
import hashlib
import json
import os
import sys
import sysconfig
import warnings

warnings.simplefilter("ignore")


def text(value):
    return hashlib.sha256(value.encode("utf-8", "surrogatepass")).hexdigest()[:12]


def fold(node):
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return node.value
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        left, right = fold(node.left), fold(node.right)
        if left is not None and right is not None:
            return left + right
    return None


def source(node):
    if node is None:
        return "-"
    # Versions quote f-strings differently, so their literal parts stand for them.
    if any(isinstance(inner, ast.JoinedStr) for inner in ast.walk(node)):
        parts = node.values if isinstance(node, ast.JoinedStr) else []
        return "template " + text("".join(p.value if isinstance(p, ast.Constant) else "{}" for p in parts))
    return ast.unparse(node)


def facts(tree):
    assignments, functions = [], []
    for node in sorted(ast.walk(tree), key=lambda node: getattr(node, "lineno", 0)):
        if isinstance(node, (ast.Assign, ast.AugAssign)):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            if len(targets) == 1 and isinstance(targets[0], ast.Name):
                folded = fold(node.value)
                value = source(node.value) if folded is None else "folds " + text(folded)
                assignments.append((node.lineno, node.col_offset, f"{node.lineno} {targets[0].id} = {value}"))
        elif isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            called = [d.func if isinstance(d, ast.Call) else d for d in node.decorator_list]
            names = [d.id if isinstance(d, ast.Name) else d.attr for d in called if isinstance(d, (ast.Name, ast.Attribute))]
            doc = (ast.get_docstring(node) or "").strip()
            functions.append(f"{node.lineno} def {node.name} [{' '.join(names)}] {text(doc)}")
            args = node.args.args
            defaults = ([None] * len(args) + node.args.defaults)[-len(args):]
            functions += [f"{a.arg}: {source(a.annotation)} = {source(d)}" for a, d in zip(args, defaults)]
    return [fact for _, _, fact in sorted(assignments)] + functions


def library():
    for folder, folders, files in os.walk(sysconfig.get_path("stdlib")):
        folders[:] = sorted(f for f in folders if not f.endswith("-packages"))
        yield from (os.path.join(folder, f) for f in sorted(files) if f.endswith(".py"))


for path in sys.argv[2:] + list(library())[:: int(sys.argv[1])]:
    try:
        with open(path, "rb") as file:
            data = file.read()
        data.decode("utf-8")  # doorman reads no other encoding
        found = facts(ast.parse(data.removeprefix(b"\xef\xbb\xbf")))
    except (SyntaxError, ValueError, RecursionError):
        continue
    print(json.dumps({"path": path, "facts": found}))
