"""The IR as LLVM assembly, with explicit vectors: nothing is left to an auto-vectorizer."""
