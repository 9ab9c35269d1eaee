"""A model that says what it is told to, and keeps what it was asked."""


class Scripted:
    def __init__(self, *replies):
        self.replies, self.asked = list(replies), []

    def __call__(self, asked):
        self.asked.append(asked)
        return self.replies[min(len(self.asked), len(self.replies)) - 1]
