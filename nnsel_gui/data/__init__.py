"""Tables, the user's edits to them, row selection and the expression language."""
