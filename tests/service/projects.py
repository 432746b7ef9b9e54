"""A project of many units whose routines can be edited one by one."""

import random
from dataclasses import dataclass, field


@dataclass
class Routine:
    """Too long to be inlined, and called twice."""

    seed: int
    extra: str = ""

    def source(self, name: str) -> str:
        a, b, c = (random.Random(self.seed * 3 + n).randrange(1, 200) for n in range(3))
        return (
            f"procedure {name}(Step: byte);\nvar I: byte;\nbegin\n"
            f"  for I := 0 to 3 do\n"
            f"    if Cells[I] > {a} then Cells[I] := Cells[I] - Step else inc(Cells[I], {b});\n"
            f"  {self.extra}\n  Total := Total + {c + self.seed % 50}\nend;\n"
        )


@dataclass
class Unit:
    name: str
    routines: list[Routine]
    before: "Unit | None"  # the unit that it uses
    gain: int = 1  # a constant that the next unit reads
    offset: int = 1  # in a function that the next unit may inline
    total_type: str = "byte"
    preamble: str = ""
    variables: list[str] = field(default_factory=list)

    def source(self) -> str:
        name, before = self.name, self.before and self.before.name
        steps = [f"Step{number}" for number in range(len(self.routines))]
        calls = "".join(f"  {step}(Speed); {step}(Cells[1]);\n" for step in steps)
        speed = (
            f"{before}.Shift{before}(Cells[0]) + {before}.Gain{before}" if before else "Cells[0]"
        )
        return (
            f"{self.preamble}unit {name};\ninterface\n{f'uses {before};' if before else ''}\n"
            f"const Gain{name} = {self.gain};\n"
            f"function Shift{name}(Value: byte): byte;\nprocedure Update{name};\n"
            f"implementation\nvar Cells: array[0..3] of byte; Total: {self.total_type} = 0;\n"
            + "".join(f"  {variable}: byte = 0;\n" for variable in self.variables)
            + f"function Shift{name}(Value: byte): byte;\n"
            f"begin Shift{name} := Value + {self.offset} end;\n"
            + "".join(r.source(step) for r, step in zip(self.routines, steps, strict=True))
            + f"procedure Update{name};\nvar Speed: byte;\n"
            f"begin\n  Speed := {speed};\n{calls}end;\nend.\n"
        )


class Project:
    def __init__(self, unit_count: int, routine_count: int, seed: int = 0) -> None:
        self.units: list[Unit] = []
        self.statements = ""
        for number in range(unit_count):
            first = seed * 10_000 + number * routine_count
            routines = [Routine(first + n) for n in range(routine_count)]
            self.units.append(Unit(f"Part{number}", routines, self.units[-1] if number else None))

    def files(self) -> dict[str, str]:
        names = [unit.name for unit in self.units]
        calls = "".join(f"  Update{name};\n" for name in names)
        main = (
            f"program Game;\nuses {', '.join(names)};\nbegin\n{calls}"
            f"  nes.set_background_color($21);\n  nes.run;\n{self.statements}{calls}end.\n"
        )
        return {"main.nsp": main} | {f"{u.name.lower()}.nsp": u.source() for u in self.units}
