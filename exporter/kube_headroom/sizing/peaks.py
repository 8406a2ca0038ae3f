"""PromQL over the exporter's sums. `advise` and the dashboards share it, so that their peaks agree."""


def summed(series: str, *by: str) -> str:
    """Replicas repeat a shard and shards add up. While their number changes, old and new shards are kept apart."""
    return f"max without (shards) (sum without (shard) (max by ({', '.join(('shards', 'shard', *by))}) ({series})))"


def peak(selector: str, span: str, *by: str, step: str = "1m") -> str:
    """The highest sum at any scrape. Shards are scraped at different moments, so each gives its highest in a step."""
    highest = summed(f"max_over_time({selector}[{step}])", *by)
    # A subquery stops at the last full step.
    now = f'label_replace({highest}, "at", "now", "", "")'
    return f"max without (at) (max_over_time({highest}[{span}:{step}]) or {now})"
