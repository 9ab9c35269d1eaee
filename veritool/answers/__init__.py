"""Check what an agent says against memories, documents, tool results and its own deeds."""

from veritool.lazy import export_lazily

# The public names are in __init__.pyi. Some need NumPy or Z3, so none is loaded until it is used.
export_lazily(__name__)
