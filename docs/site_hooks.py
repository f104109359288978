"""Makes MkDocs read the pages as a git host does, where the two kinds of Markdown differ."""

import re
import string

from markdown import Extension


class EscapeAllPunctuation(Extension):
    """Generated tables escape signs such as `~`, before which MkDocs would show the backslash."""

    def extendMarkdown(self, md):
        md.ESCAPED_CHARS = list(string.punctuation)


def on_config(config):
    config.markdown_extensions.append(EscapeAllPunctuation())


def on_page_markdown(markdown, page, **_):
    """The API has both `plan` and `Plan`. A git host calls the second `#plan-1`, and MkDocs `#plan_1`."""
    return re.sub(r"\]\((#\w+)-1\)", r"](\1_1)", markdown) if page.file.src_uri == "api.md" else markdown
