"""PromQL over the exporter's sums. `advise` and the dashboards share it, so that their peaks agree."""


def summed(series: str, *by: str) -> str:
    """Replicas repeat a shard and shards add up. While their number changes, old and new shards are kept apart."""
    return f"max without (shards) (sum without (shard) (max by ({', '.join(('shards', 'shard', *by))}) ({series})))"


def peak(selector: str, span: str, *by: str) -> str:
    """The highest sum at any scrape. Shards are scraped at different moments, so each gives its highest in a minute."""
    minute = summed(f"max_over_time({selector}[1m])", *by)
    # A subquery stops at the last full minute.
    return f'max without (at) (max_over_time({minute}[{span}:1m]) or label_replace({minute}, "at", "now", "", ""))'
