"""The process that draws charts and sets the PDF, so that both run beside the analysis.

Requests and answers are pickles on its standard input and output. When its input closes it exits
at once, so it never outlives a build.
"""

import gc
import logging
import os
import pickle
import queue
import re
import sys
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from logging.handlers import BufferingHandler
from typing import Any


@dataclass(frozen=True)
class Pdf:
    content: bytes
    no_font: str  # the characters that no font on this machine has


def draw_chart(spec: dict[str, Any]) -> str:
    import vl_convert

    # A chart holds its own data, so nothing may be fetched. Version 2 moved that setting.
    if configure := getattr(vl_convert, "configure", None):
        configure(allowed_base_urls=[])
        return vl_convert.vegalite_to_svg(spec)
    return vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])


def set_pdf(pages: Sequence[str], most_pages: int | None) -> Pdf:
    from reportgen.render.typesetting import lay_out

    for page in pages:
        document = lay_out(page)
        if most_pages is None or len(document.pages) <= most_pages:
            break
    # WeasyPrint tells of a character that it cannot draw only in its log.
    log, logger = BufferingHandler(sys.maxsize), logging.getLogger("weasyprint")
    logger.addHandler(log)
    content = document.write_pdf()
    logger.removeHandler(log)
    said = " ".join(record.getMessage() for record in log.buffer)
    codes = sorted(set(re.findall(r"\(U\+([0-9A-F]+)\)", said)))
    return Pdf(content, "".join(chr(int(code, 16)) for code in codes))


def load_pdf_library() -> None:
    from reportgen.render.svg_text import set_labels_whole

    set_labels_whole()


def _listen(requests: queue.SimpleQueue) -> None:
    try:
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def main() -> None:
    # Layout makes many objects and frees few, so collecting them is wasted work.
    gc.disable()
    # WeasyPrint prints a banner when Pango is missing, which must not land among the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    requests: queue.SimpleQueue = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()
    while True:
        task, arguments = requests.get()
        try:
            answer = (task(*arguments), "")
        except BaseException as error:  # a refused address is not an Exception
            answer = (None, f"{type(error).__name__}: {error}")
        pickle.dump(answer, answers)
        answers.flush()
