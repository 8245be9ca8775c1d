"""Forms that are rare in the standard library. Python 3.11 parses all of them."""
a = "\N{EM DASH}\N{bullet} \101\7\x41\u00e9\U0001F600 \q \ud83d\
 joined" r'\n\'' '''
'''
ｐ = "look-alike name"; b = "x" + ("y" + 'z');
c = f"{{}} {a!r:>{b}} {a = } {'q':{b}.2f} {a != b} {(lambda: 1)()} {(n := 1)}" "tail" rf"\{a}\d"
d = [0x10, 0O17, 0b1_1, 1_000, 00, 1e3, 1e16, 1e15, .0001, .00001, 1., 1e999, 2j, 1.50J, 1 .real, 1if a else 2]
e = [b"\xff\n'" B'\777', u"it's", 'both \' "', "\x7f\xa0\u200b", ..., (), (1,), {}, {*a}, {**a, 1: 2,}]
f = -a ** -b, (-a) ** b, (a ** b) ** c, not a == b, (not a) == b, a - (b - c), a or b and c or not d, a is not b not in c
g = [x async for x, (y, *z) in a if x if y for w in (x or y)], {k: v for k, v in a}, f(x for x in a), f(k=1, *a, **b)
h = a[1:2, ::3, ...], a[*b], a[()], a[(1, 2)], a[x := 1], a[1,], lambda x, /, y=1, *, z, **k: (yield), lambda: (a, b)
if a: i = "inline"
match = type = case = 1
match(a)
match a, b:
    case [1, *rest] | (2 as rest) if rest:
        def in_case(): ...
    case {"k": P(x=-1 as y), **more} as whole: j = "case"
with (open(a) as b, open(c) as (d, e),): pass
try:
    def in_try(): ...
except* (A, B) as error:
    def in_except(): ...
else:
    def in_else(): ...
finally:
    from .. import (a as b, c,)
if a:
    pass
elif b:
    def in_elif(): ...
else:
    def after_elif(): ...


@plain
@x.y.dotted(name="z")
@table[0]
async def tool(first, /, self, n: "int" | None = 0x10, s: list[ str ]=("a" "b"), *rest: *Ts, key: int = 1, **more) -> None:
	"""  First line.

	Tabbed	text.
	    Deeper.
	"""
	k = await a, await (b + c), (yield), (yield a, b)
