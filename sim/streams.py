"""The two ends of a valid/ready stream, and the format of the example's packets."""

import random

SYNC = 0xA5


def packet(address, payload):
    body = [address, len(payload), *payload]
    return [SYNC, *body, -sum(body) % 256]


class Source:
    """Offers items at random times, and holds each until it is taken."""

    def __init__(self, items, eagerness):
        self.pending, self.eagerness, self.valid = list(items), eagerness, False

    def offer(self):
        """This cycle's valid and data; the data is noise while not valid."""
        self.valid |= bool(self.pending) and random.random() < self.eagerness
        return self.valid, self.pending[0] if self.valid else random.choice((SYNC, 0, 1, 0x42))

    def answered(self, ready):
        if self.valid and ready:
            self.pending.pop(0)
            self.valid = False


class Sink:
    """Takes items at random times, and checks that an offer is never changed or withdrawn."""

    def __init__(self, eagerness):
        self.taken, self.eagerness, self.refused = [], eagerness, None

    def ready(self):
        self.willing = random.random() < self.eagerness
        return self.willing

    def offered(self, valid, item):
        assert self.refused is None or (valid and item == self.refused)
        self.refused = item if valid and not self.willing else None
        if valid and self.willing:
            self.taken.append(item)
