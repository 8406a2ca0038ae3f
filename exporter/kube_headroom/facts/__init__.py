"""What is known of nodes, pods, statistics, events and settings. A live cluster and saved files give the same facts."""
