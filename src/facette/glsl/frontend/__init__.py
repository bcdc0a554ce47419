"""GLSL source to IR.

    tokens -> preprocessor -> parser -> declarations, statements, expressions -> program

The third step checks every function against GLSL's rules, called or not, and turns each piece of
syntax into a Python closure. `program` then runs the closures under the tracer, which inlines
calls and folds constants as it does for a Python shader.
"""
