"""Self-contained HTML pages, with an inline style sheet and embedded images."""

import base64
import html
import io
from collections.abc import Iterable

from matplotlib.figure import Figure

# The classes agrees, differs, not and fitted are the verdicts of the reproduction report.
_STYLE_SHEET = """
body { font: 15px/1.45 system-ui, sans-serif; max-width: 70rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse }
img { max-width: 100% }
th, td { text-align: left; padding: .25rem .7rem; border-bottom: 1px solid #ddd }
pre { background: #f6f6f6; padding: .6rem; overflow-x: auto }
.wide { overflow-x: auto }
.agrees { color: #06702c }
.differs { color: #b3261e; font-weight: bold }
.not, .fitted, .statistics { color: #666 }
.term { width: 28rem }
"""


def render_png(figure: Figure) -> bytes:
    """Return `figure` as the content of a PNG file."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png")
    return buffer.getvalue()


def render_image_tag(png: bytes, description: str) -> str:
    """Return an <img> tag that embeds the image `png`, with `description` as its alt text."""
    encoded_png = base64.b64encode(png).decode()
    return f'<img alt="{html.escape(description)}" src="data:image/png;base64,{encoded_png}">'


def render_page(title: str, body: Iterable[str]) -> str:
    """Return a page headed by the text `title`. The lines of `body` must already be HTML."""
    escaped_title = html.escape(title)
    head = f'<meta charset="utf-8"><title>{escaped_title}</title><style>{_STYLE_SHEET}</style>'
    return "\n".join([f'<!doctype html><html lang="en">{head}', f"<h1>{escaped_title}</h1>", *body])
