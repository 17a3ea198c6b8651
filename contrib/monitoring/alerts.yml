# Prometheus alert rules for slurm-slices; see MONITORING in sliced(8). The thresholds are examples.
groups:
  - name: slurm-slices
    rules:
      # The metrics vanish with sliced if they come over HTTP, and go stale if they come from a file.
      - alert: SlicedSilent
        expr: >-
          time() - max by (cluster, instance) (max_over_time(slices_last_round_timestamp_seconds[7d]))
          > 120
        labels:
          severity: critical
        annotations:
          summary: sliced of {{ $labels.cluster }} on {{ $labels.instance }} has stopped
          action: Run `systemctl status sliced` on the controller.

      # On a backup controller that stands by, sliced always has trouble with slurmctld.
      - alert: SlicedInTrouble
        expr: >-
          max by (cluster, subject) (slices_trouble{subject!="slurmctld"}) == 1
          or min by (cluster, subject) (slices_trouble{subject="slurmctld"}) == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: sliced of {{ $labels.cluster }} has trouble with {{ $labels.subject }}
          action: Run `sslice status` for the cause.

      - alert: SlicesSpendHasDoubled
        expr: >-
          sum by (cluster) (increase(slices_cost_total[1d]))
          > 2 * sum by (cluster) (increase(slices_cost_total[7d] offset 1d)) / 7
          and on (cluster) sum by (cluster) (slices_cost_total offset 8d)
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: The last day of {{ $labels.cluster }} cost over twice a day of the week before
          action: Run `sslice usage --since DAY` to see who spent it.

      # To leave out a static set that may idle, add node_set!="NAME" to both sides.
      - alert: SlicesChipsIdle
        expr: >-
          sum by (cluster, node_set) (rate(slices_chip_seconds_total{use="idle"}[1h]))
          > sum by (cluster, node_set) (rate(slices_chip_seconds_total{use="busy"}[1h]))
        for: 3h
        labels:
          severity: warning
        annotations:
          summary: Most chips that are up in {{ $labels.node_set }} have had no job for hours
          action: Lower KeepWarm, Spares or a static set's Hosts, or run `sslice pause {{ $labels.node_set }}`.

      - alert: SlicesJobLeavesChipsIdle
        expr: max by (cluster, node_set) (slices_chips_idle) > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: A job in {{ $labels.node_set }} was told that its chips are idle, and they still are
          action: Run `sslice status` to see which job it is.

      - alert: SlicesBudgetNearlySpent
        expr: max by (cluster, budget) (slices_budget_spent / slices_budget_limit) > 0.9
        labels:
          severity: warning
        annotations:
          summary: Budget {{ $labels.budget }} has spent over 90% of its limit
          action: Run `sslice usage` to see who spent it.

      - alert: SlicesLongWait
        expr: max by (cluster, node_set) (slices_longest_wait_seconds) > 3600
        labels:
          severity: warning
        annotations:
          summary: A job has waited over an hour for a slice of {{ $labels.node_set }}
          action: Run `sslice status` to see what it waits for.

      - alert: SlicesSoldOut
        expr: >-
          sum by (cluster, node_set) (increase(slices_stockouts_total[2h])) > 0
          and max by (cluster, node_set) (slices_longest_wait_seconds) > 1800
        labels:
          severity: info
        annotations:
          summary: A job has waited half an hour for {{ $labels.node_set }}, which is sold out
          action: Add zones or kinds of capacity; see slices-capacity(7).

      - alert: SlicesFaults
        expr: sum by (cluster, node_set) (increase(slices_faults_total{kind!="notice"}[1h])) >= 3
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.node_set }} has lost three slices in an hour without notice'
          action: Run `journalctl -u sliced` for their causes.
