"""The summary: what could overturn the findings, then the findings, in few enough words."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

from reportgen.document import Block, Digest, Figure, Rank, Section
from reportgen.wording import count, listing, quoted

# Two pages hold about 1,500 words, and the figures take half of that room.
_CAUTION_WORDS = 300
_FINDING_WORDS = 740
_MOST_FIGURES = 3


def summary_section(sections: Sequence[Section], *, ties: Sequence[str] = ()) -> Section:
    """Gather the cautions and the first findings of every section, in their order."""
    blocks: list[Block] = []
    if cautions := list(dict.fromkeys(text for part in sections for text in part.cautions)):
        blocks.append(Digest("Cautions", "", _cautions(cautions), tone="caution"))
    told = _findings([part for part in sections if part.findings and part.in_brief])
    last: list[str] = []  # several stages may be skipped for one reason
    for part, findings in told.items():
        if findings:
            repeats = "skipped" in part.headline and findings == last
            shown = ["Not run, for the same reason."] if repeats else findings
            blocks.append(Digest(part.title, part.id, shown))
            last = findings
    if ties:
        blocks.append(Digest("Together", "modules", ties))
    if caveats := dict.fromkeys(part.caveat for part in told if told[part] and part.caveat):
        blocks.append(Digest("Bear in mind", "", [" ".join(caveats)]))
    if untold := [part.title for part, findings in told.items() if not findings]:
        blocks.append(
            Digest(
                "Also",
                "",
                [f"For lack of room, this leaves out {listing(map(quoted, untold), len(untold))}."],
            )
        )
    return Section("summary", "Summary", [], blocks)


def brief_figures(sections: Sequence[Section]) -> list[Figure]:
    """Return the figures that show the findings: all of the first section's, then one of each."""
    key = (
        [_titled(b, part) for b in part.blocks if isinstance(b, Figure) and b.rank is Rank.KEY]
        for part in sorted(sections, key=lambda part: not part.leading)
    )
    first, *others = [*filter(None, key)] or [[]]
    in_turn = [figure for turn in zip_longest(*others) for figure in turn if figure]
    return [*first[:2], *in_turn][:_MOST_FIGURES]


def _titled(figure: Figure, section: Section) -> Figure:
    """Name the section, which the figure leaves behind."""
    if figure.title.startswith(section.title):
        return figure
    return replace(figure, title=f"{section.title}. {figure.title}")


def _words(text: str) -> int:
    return len(text.split())


def _cautions(cautions: list[str]) -> list[str]:
    room = _CAUTION_WORDS
    for n, caution in enumerate(cautions):
        if (room := room - _words(caution)) < 0 < n:
            rest = count(len(cautions) - n, "further caution")
            return [*cautions[:n], f"Read the full report's {rest} before relying on a finding."]
    return cautions


def _findings(sections: Sequence[Section]) -> dict[Section, list[str]]:
    """Share the words out: first to what the study is about, then to the rest in turn."""
    told: dict[Section, list[str]] = {part: [] for part in sections}
    firsts = sorted(sections, key=lambda part: not part.leading)
    wishes = [(part, n) for n in range(9) for part in firsts if part.leading]
    wishes += [(part, n) for n in range(9) for part in firsts if not part.leading]
    room = _FINDING_WORDS
    for part, n in wishes:
        if n == len(told[part]) < min(part.in_brief, len(part.findings)):
            finding = part.findings[n]
            if _words(finding) <= room or not any(told.values()):
                told[part].append(finding)
                room -= _words(finding)
    return told
