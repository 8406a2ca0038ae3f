"""Reads an exposition with prometheus-client's own parser."""

from prometheus_client.parser import text_string_to_metric_families


class Series:
    def __init__(self, text):
        self.text = text if isinstance(text, str) else text.decode()
        self.samples = [sample for family in text_string_to_metric_families(self.text) for sample in family.samples]
        identities = {(sample.name, tuple(sorted(sample.labels.items()))) for sample in self.samples}
        assert len(identities) == len(self.samples), "a series appears twice"

    def select(self, name, /, **labels):
        """`name` may leave out `headroom_node_` or `headroom_`."""
        names = (name, f"headroom_{name}", f"headroom_node_{name}") if name != "ready" else ("headroom_node_ready",)
        return [each for each in self.samples if each.name in names and labels.items() <= each.labels.items()]

    def value(self, name, /, **labels):
        """The value of the one matching series, or None if there is none."""
        found = self.select(name, **labels)
        assert len(found) <= 1, f"{len(found)} series match {name} {labels}"
        return found[0].value if found else None

    def labels(self, name, label, /, **labels):
        return {each.labels[label] for each in self.select(name, **labels)}

    def of_node(self, node):
        return [each for each in self.samples if each.labels.get("node") == node]
