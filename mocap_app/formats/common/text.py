"""Keeps what users typed as plain text in the files that it goes into."""


def one_line(text: str) -> str:
    """Without line breaks, tabs or anything else that cannot be printed."""
    return " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())


def csv_cell(text: str) -> str:
    """Quoted, and led by an apostrophe if a spreadsheet would take it for a formula."""
    # A spreadsheet that splits at semicolons starts a new cell after each, whatever the quotes say.
    parts = [f"'{part}" if part.lstrip(' "').startswith(tuple("=+-@")) else part for part in one_line(text).split(";")]
    return '"' + ";".join(parts).replace('"', '""') + '"'
