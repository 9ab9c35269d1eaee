"""Does this claim follow from the facts?"""
