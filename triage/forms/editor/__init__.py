"""The case editor's form: a tree of controls that shows any case, and reads it back unchanged.

Django's formsets do not nest, and a case does: a step has conditions, whose values have fields of their own.
"""
