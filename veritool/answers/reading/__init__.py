"""A small reader of English. `facts` turns a text into facts, and `logic` and `clashes` compare two of them.

A sentence is cut into `tokens` and then `clauses`, each a subject, a verb group (`verbs`) and `phrases`.
`statements` makes facts of a clause, and `slots` gives one form to the common ways of saying one thing.
"""
