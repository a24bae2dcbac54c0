"""What a step has to tell the reader, as data."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Remarks:
    """What a step did, as sentences for the reader. They name files without their folders."""

    notes: tuple[str, ...] = ()  # routine: shown in the data section
    cautions: tuple[str, ...] = ()  # may change a conclusion: shown in the summary too
    advice: tuple[str, ...] = ()  # what to change in the spec: never in the summary

    def __add__(self, other: "Remarks") -> "Remarks":
        return Remarks(
            self.notes + other.notes, self.cautions + other.cautions, self.advice + other.advice
        )


@dataclass(frozen=True)
class Skipped:
    """A stage that did not run."""

    reason: str  # sentences for the report: why not, and what would let it run
