"""The one policy on what the PDF holds."""

from collections.abc import Sequence
from dataclasses import replace

from reportgen.document import Block, Details, Rank, Report, Section, Table

_ROWS = {Rank.KEY: 12, Rank.EVIDENCE: 6}


def printed(report: Report) -> Report:
    """Return the report with only what the PDF shows."""
    sections: list[Section] = []
    for section in report.sections:
        blocks = _down_to(Rank.EVIDENCE if section.leading else Rank.KEY, section.blocks)
        if blocks or section.in_brief or section.cautions:
            # Paper is read from the front, so each guide is given once.
            told = any(section.how_to_read == earlier.how_to_read for earlier in sections)
            guide = "" if told else section.how_to_read
            sections.append(replace(section, blocks=blocks, how_to_read=guide))
    return replace(report, sections=sections)


def printed_rows(table: Table) -> int:
    """Return how many rows to print. A table is not cut for the sake of two."""
    return _ROWS[table.rank] + 2 * (len(table.data) <= _ROWS[table.rank] + 2)


def _down_to(lowest: Rank, blocks: Sequence[Block]) -> list[Block]:
    kept: list[Block] = []
    for block in (block for block in blocks if block.rank <= lowest):
        if isinstance(block, Details):
            block = replace(block, blocks=_down_to(lowest, block.blocks))
        elif isinstance(block, Table):
            block = replace(block, columns=[c for c in block.columns if c.rank < Rank.DETAIL])
        kept.append(block)
    return kept
