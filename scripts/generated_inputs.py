"""Large inputs for the benchmark and the tests, made around a small trigger."""

import random
import re


def large_ptx(trigger: str, entries: int = 40, length: int = 500) -> str:
    """Many long entries, with the trigger's instructions in the middle of one."""
    heading, entry = trigger.split(".visible", 1)
    signature, body = entry.split("{", 1)
    lines = [line for line in body.splitlines() if line.strip() not in ("", "ret;", "}")]
    registers = [line for line in lines if ".reg" in line]
    instructions = [line for line in lines if ".reg" not in line]
    chance = random.Random(1)
    text = [heading]
    for number in range(entries):
        text.append(".visible" + re.sub(r"entry \w+", f"entry filler{number}", signature) + "{")
        text += [*registers, f"  .reg .b32 %r<{length + 1}>;", "  .reg .b64 %out;", "  .reg .pred %p1;"]
        text += ["  ld.param.u64 %out, [dst];", "  mov.u32 %r0, %tid.x;"]
        for at in range(1, length):
            operation = chance.choice(["add.s32", "xor.b32", "mul.lo.s32"])
            text.append(f"  {operation} %r{at}, %r{at - 1}, %r{chance.randrange(at)};")
            if at % 100 == 0:
                text += [f"  setp.eq.s32 %p1, %r{at}, 7;", f"  @%p1 bra SKIP{at};"]
                text += [f"  st.global.u32 [%out+{at * 4}], %r{at};", f"SKIP{at}:"]
            if number == entries // 2 and at == length // 2:
                text += instructions
        text += ["  ret;", "}"]
    return "\n".join(text) + "\n"


def longer_polynomial(source: str, factor: int) -> str:
    """The long-polynomial case with its straight-line code `factor` times as long."""
    lines = source.splitlines()
    statements = [line for line in lines if line.startswith("  const double t")]
    end = max(at for at, line in enumerate(lines) if line.startswith("  const double t")) + 1
    extra = []
    for copy in range(1, factor):
        extra += [re.sub(r"\bt(\d+)", rf"t{copy}_\1", line) for line in statements]
        extra.append(f"  c[{50 + copy}] = t{copy}_{len(statements) - 1};")
    return "\n".join(lines[:end] + extra + lines[end:]) + "\n"
