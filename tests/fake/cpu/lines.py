"""Finds a line of C by the comment that names it."""


def line_of(path, name):
    lines = path.read_text().splitlines()
    (number,) = (number for number, line in enumerate(lines, 1) if f"/* {name} */" in line)
    return number
