from matplotlib.figure import Figure

from xcskit.exporters.html import render_image_tag, render_page, render_png


def test_render_png_returns_a_png_file():
    assert render_png(Figure(figsize=(0.1, 0.1))).startswith(b"\x89PNG")


def test_image_tag_embeds_the_content_and_escapes_the_description():
    expected = '<img alt="&quot;a&quot;" src="data:image/png;base64,YWJj">'
    assert render_image_tag(b"abc", '"a"') == expected


def test_page_escapes_the_title_and_not_the_body():
    assert render_page("<i>", ["<p>"]).endswith("<h1>&lt;i&gt;</h1>\n<p>")
