"""Seeded random RV64 programs that end, and that stay inside their memory.

The encodings here are taken from the RISC-V manual, not from the decoder.
"""

from tests.fake.cpu.rig import RET, addi, branch, i_type, jal, load, r_type, store

DATA_SIZE = 4096
BASE = 3  # holds the middle of the data
SCRATCH = 4  # for addresses
COUNTERS = (26, 27)
POINTERS = (28, 29, 30, 31)

# (funct7, the funct3 values that exist)
OP = [(0, range(8)), (1, range(8)), (0x20, (0, 4, 5, 6, 7)), (5, (4, 5, 6, 7)), (0x30, (1, 5))]
OP += [(0x24, (1, 5)), (0x14, (1,)), (0x34, (1,))]
OP_32 = [(0, (0, 1, 5)), (1, (0, 4, 5, 6, 7)), (0x20, (0, 5)), (0x30, (1, 5))]
THREE_REGISTERS = [
    (opcode, funct3, funct7)
    for opcode, rows in ((0x33, OP), (0x3B, OP_32))
    for funct7, row in rows
    for funct3 in row
]
IMMEDIATES = [(0x13, funct3) for funct3 in (0, 2, 3, 4, 6, 7)] + [(0x1B, 0)]
SHIFTS = [(0x13, 1, top, 64) for top in (0, 0x280, 0x480, 0x680)]
SHIFTS += [(0x13, 5, top, 64) for top in (0, 0x400, 0x480, 0x600)]
SHIFTS += [(0x1B, 1, 0, 32), (0x1B, 5, 0, 32), (0x1B, 5, 0x400, 32), (0x1B, 5, 0x600, 32)]
UNARY = [(0x13, 1, 0x600 + n) for n in (0, 1, 2, 4, 5)] + [(0x1B, 1, 0x600 + n) for n in range(3)]
UNARY += [(0x13, 5, 0x287), (0x13, 5, 0x6B8), (0x3B, 4, 0x080)]
AMOS = (0, 1, 4, 8, 12, 16, 20, 24, 28)
CONDITIONS = (0, 1, 4, 5, 6, 7)


def edgy(random):
    """A 64-bit value, often at the edge of some width."""
    if random.random() < 0.3:
        return random.getrandbits(random.choice((8, 32, 64, 64)))
    edge = random.choice((0, 0, 1 << 7, 1 << 15, 1 << 31, 1 << 32, 1 << 63, -(1 << 31)))
    return (edge + random.choice((-2, -1, -1, 0, 0, 0, 1, 2, 31, 32, 64))) % (1 << 64)


class Generator:
    def __init__(self, random):
        self.random = random
        # Few registers, so that results feed each other.
        self.pool = random.sample(range(5, 26), random.choice((3, 5, 9)))

    def target(self):
        return 0 if self.random.random() < 0.02 else self.random.choice(self.pool)

    def source(self):
        return 0 if self.random.random() < 0.08 else self.random.choice(self.pool)

    def arithmetic(self):
        random, rd, rs1 = self.random, self.target(), self.source()
        roll = random.random()
        if roll < 0.5:
            opcode, funct3, funct7 = random.choice(THREE_REGISTERS)
            return [r_type(opcode, rd, funct3, rs1, self.source(), funct7)]
        if roll < 0.68:
            opcode, funct3 = random.choice(IMMEDIATES)
            imm = random.choice((0, 1, -1, 255, 2047, -2048, random.getrandbits(12)))
            return [i_type(opcode, rd, funct3, rs1, imm)]
        if roll < 0.85:
            opcode, funct3, top, width = random.choice(SHIFTS)
            amount = random.choice((0, 1, 31, 32, 63, random.randrange(64))) % width
            return [i_type(opcode, rd, funct3, rs1, top | amount)]
        if roll < 0.94:
            opcode, funct3, top = random.choice(UNARY)
            return [i_type(opcode, rd, funct3, rs1, top)]
        upper = random.choice((0, 0x80000, 0x7FFFF, 0xFFFFF, random.getrandbits(20)))
        return [upper << 12 | rd << 7 | random.choice((0x37, 0x37, 0x17))]

    def load_or_store(self, width, base, offset):
        if self.random.random() < 0.5:
            return store(width, self.source(), base, offset)
        unsigned = 4 * (width < 3 and self.random.random() < 0.5)
        return load(width + unsigned, self.target(), base, offset)

    def memory(self):
        random, roll = self.random, self.random.random()
        width = random.randrange(4)
        offset = random.randrange(8) << width
        if roll < 0.5:
            return [self.load_or_store(width, random.choice((BASE, 2)), offset)]
        address = [i_type(0x13, SCRATCH, 7, self.source(), 0x38)]
        address += [r_type(0x33, SCRATCH, 0, SCRATCH, BASE, 0)]
        if roll < 0.75:
            return [*address, self.load_or_store(width, SCRATCH, -offset)]
        funct7, funct3 = random.choice(AMOS) << 2 | random.randrange(4), random.choice((2, 3))
        return [*address, r_type(0x2F, self.target(), funct3, SCRATCH, self.source(), funct7)]

    def choice(self, depth):
        then, otherwise = self.sequence(depth + 1, 3), self.sequence(depth + 1, 3)
        test = (self.random.choice(CONDITIONS), self.source(), self.source())
        if self.random.random() < 0.5:
            return [branch(*test, len(then) + 1), *then]
        return [branch(*test, len(then) + 2), *then, jal(0, len(otherwise) + 1), *otherwise]

    def loop(self, depth):
        counter, body = COUNTERS[depth], self.sequence(depth + 1, 5)
        # A jump into the middle makes a loop with two ways in.
        way_in = [branch(4, self.source(), self.source(), len(body) + 1)] * self.random.randrange(2)
        head = [addi(counter, 0, self.random.randint(1, 5)), *way_in]
        return [*head, *body, addi(counter, counter, -1), branch(4, 0, counter, -len(body) - 1)]

    def call(self):
        body = self.arithmetic() + self.arithmetic()
        frame = [addi(2, 2, -16), store(3, self.source(), 2, 8), load(3, self.target(), 2, 8)]
        body += [*frame, addi(2, 2, 16), i_type(0x67, 0, 0, SCRATCH, 0)]
        return [jal(SCRATCH, 2), jal(0, len(body) + 1), *body]

    def counted_loop(self):
        """A straight loop over arrays that may overlap, in a shape that compilers give."""
        random, turns = self.random, self.random.randint(20, 90)
        counter, bound = COUNTERS
        head, body, tail = [], [], []
        for pointer in POINTERS[: random.randint(0, 4)]:
            width = random.randrange(4)
            stride = random.choice((-2, -1, 0, 1, 1, 1, 2)) << width
            head += [addi(pointer, BASE, random.randrange(-3, 3) * 8)]
            body += [[self.load_or_store(width, pointer, 0)] for _ in range(random.randint(1, 2))]
            random.choice((body, tail)).append([addi(pointer, pointer, stride)])
        body += [self.arithmetic() for _ in range(random.randrange(4))]
        body += [[r_type(0x33, self.target(), 0, self.source(), counter, 0)]]
        if random.random() < 0.6:
            body += [self.indexed(counter)]
        random.shuffle(body)
        step = random.choice((1, 1, 2, -1, -3))
        start = random.choice((0, 5, -40, 100))
        head += [addi(counter, 0, start), addi(bound, 0, start + turns * step)]
        end = [i_type(random.choice((0x13, 0x1B)), counter, 0, counter, step)]
        if random.random() < 0.2:  # the bound is in memory
            head += [store(2, bound, 2, 120)]
            end += [load(2, bound, 2, 120)]
        low, high = (counter, bound) if step > 0 else (bound, counter)
        tests = [(1, low, high), (4, low, high), (5, high, low)]
        if min(start, start + (turns + 1) * step) >= 0:
            tests += [(6, low, high), (7, high, low)]
        words = [word for part in (*body, *tail, end) for word in part]
        return [*head, *words, branch(*random.choice(tests), -len(words))]

    def indexed(self, counter):
        """An access at an index made from the counter, which may wrap on the way."""
        index = self.random.choice(
            (
                [i_type(0x13, SCRATCH, 7, counter, 63), i_type(0x13, SCRATCH, 1, SCRATCH, 2)],
                [i_type(0x13, SCRATCH, 1, counter, 56), i_type(0x13, SCRATCH, 5, SCRATCH, 54)],
                [i_type(0x13, SCRATCH, 1, counter, 32), i_type(0x13, SCRATCH, 5, SCRATCH, 0x41E)],
                [i_type(0x13, SCRATCH, 1, counter, 0x604), i_type(0x1B, SCRATCH, 1, SCRATCH, 2)],
                [addi(SCRATCH, 0, -4), r_type(0x33, SCRATCH, 0, SCRATCH, counter, 1)],
                [i_type(0x13, SCRATCH, 5, counter, 0x401), i_type(0x13, SCRATCH, 1, SCRATCH, 2)],
            )
        )
        add = r_type(0x33, SCRATCH, 0, SCRATCH, BASE, 0)
        return [*index, add, self.load_or_store(2, SCRATCH, 0)]

    def sequence(self, depth, length):
        words = []
        for _ in range(self.random.randint(1, length)):
            roll = self.random.random()
            if roll < 0.08 and depth < 4:
                words += self.choice(depth)
            elif roll < 0.13 and depth < len(COUNTERS):
                words += self.loop(depth)
            elif roll < 0.15:
                words += self.call()
            else:
                words += self.memory() if roll < 0.3 else self.arithmetic()
        return words


def _framed(words):
    return [addi(2, 2, -128), *words, addi(2, 2, 128), RET]


def mixed(random):
    return _framed(Generator(random).sequence(0, 60))


def counted(random):
    generator = Generator(random)
    return _framed(generator.counted_loop() + generator.counted_loop())


def arithmetic(random):
    """Straight code that stores each result, so that no wrong one is lost to a later write."""
    generator, words = Generator(random), []
    for index in range(40):
        words += generator.arithmetic() + generator.arithmetic()
        words += [store(3, words[-1] >> 7 & 31, BASE, index * 8)]
        if index % 4 == 3:
            words += [load(random.randrange(7), generator.target(), BASE, -8 * index)]
    return _framed(words)
