"""Zbb and Zbs, which Unicorn lacks, modelled on strings of bits as the RISC-V manual words them."""


def _number(bits):
    return int(bits, 2) - (int(bits[0]) << len(bits))


def _left(bits, by):
    by = int(by, 2) % len(bits)
    return bits[by:] + bits[:by]


def _right(bits, by):
    return _left(bits[::-1], by)[::-1]


def _with_bit(change):
    def operation(bits, index):
        at = 63 - int(index[-6:], 2)
        return bits[:at] + change[int(bits[at])] + bits[at + 1 :]

    return operation


def _pairwise(truth):
    return lambda a, b: "".join(truth[int(x + y, 2)] for x, y in zip(a, b, strict=True))


def _bytes(bits):
    return [bits[at : at + 8] for at in range(0, 64, 8)]


_BY_FUNCT7 = {
    (0x20, 4): _pairwise("1001"),
    (0x20, 6): _pairwise("1011"),
    (0x20, 7): _pairwise("0010"),
    (0x05, 4): lambda a, b: min(a, b, key=_number),
    (0x05, 5): min,
    (0x05, 6): lambda a, b: max(a, b, key=_number),
    (0x05, 7): max,
    (0x30, 1): _left,
    (0x30, 5): _right,
    (0x24, 1): _with_bit("00"),
    (0x14, 1): _with_bit("11"),
    (0x34, 1): _with_bit("10"),
    (0x24, 5): lambda a, b: "0" + a[63 - int(b[-6:], 2)],
}
_BY_IMMEDIATE = {
    (0x600, 1): lambda a, _: f"0{(a + '1').index('1'):b}",
    (0x601, 1): lambda a, _: f"0{(a[::-1] + '1').index('1'):b}",
    (0x602, 1): lambda a, _: f"0{a.count('1'):b}",
    (0x604, 1): lambda a, _: a[-8:],
    (0x605, 1): lambda a, _: a[-16:],
    (0x287, 5): lambda a, _: "".join(max(byte) * 8 for byte in _bytes(a)),
    (0x6B8, 5): lambda a, _: "".join(reversed(_bytes(a))),
}


def model(word):
    """For a Zbb or Zbs word, a function from the values of rs1 and rs2 to that of rd."""
    opcode, funct3, top = word & 0x7F, word >> 12 & 7, word >> 20
    immediate = opcode in (0x13, 0x1B)
    operation = None
    if immediate and funct3 in (1, 5):
        operation = _BY_IMMEDIATE.get((top, funct3)) or _BY_FUNCT7.get((top >> 5 & ~1, funct3))
    elif (opcode, funct3, top) == (0x3B, 4, 0x080):
        return lambda a, _: a % 65536
    elif opcode in (0x33, 0x3B):
        operation = _BY_FUNCT7.get((top >> 5, funct3))
    width = 32 if opcode in (0x1B, 0x3B) else 64

    def function(a, b):
        operands = [f"{value:064b}"[-width:] for value in (a, top & 63 if immediate else b)]
        return _number(operation(*operands)) % (1 << 64)

    return function if operation else None
