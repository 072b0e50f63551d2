# Several replicas give the same series, so each expression joins them into one alert.
groups:
  - name: kubectl-openstack
    rules:
      - alert: KubectlOpenStackError
        expr: max by (cluster, rule, kind, namespace, name) (kubectl_openstack_finding{severity="error", rule!="watch/repair-undone"})
        # With --apply, a repair follows the second check. A problem that is repaired so pages nobody.
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.kind }} {{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.name }} in cluster {{ $labels.cluster }} fails the rule {{ $labels.rule }}."
          description: "For the cause and the repair, run: kubectl openstack check --rule {{ $labels.rule }}"
      - alert: KubectlOpenStackWarning
        expr: max by (cluster, rule, kind, namespace, name) (kubectl_openstack_finding{severity="warning", rule!="watch/repair-undone"})
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }} {{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.name }} in cluster {{ $labels.cluster }} has a warning from the rule {{ $labels.rule }}."
          description: "For the cause and the repair, run: kubectl openstack check --rule {{ $labels.rule }}"
      - alert: KubectlOpenStackRepairUndone
        expr: max by (cluster, kind, namespace, name) (kubectl_openstack_finding{rule="watch/repair-undone"})
        labels: {severity: warning}
        annotations:
          summary: "The repair of {{ $labels.kind }} {{ $labels.name }} in cluster {{ $labels.cluster }} does not last, and is no longer made."
          description: Something else manages the resource. Make the change in that tool.
      - alert: KubectlOpenStackRepairFailed
        expr: sum by (cluster) (increase(kubectl_openstack_actions_total{status="failed"}[30m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "A repair in cluster {{ $labels.cluster }} failed."
          description: The log of watch gives the reason.
      - alert: KubectlOpenStackCheckIncomplete
        expr: min by (cluster) (kubectl_openstack_last_complete_check_age_seconds / ignoring (cluster) group_left clamp_min(3 * kubectl_openstack_interval_seconds, 900)) > 1
        labels: {severity: warning}
        annotations:
          summary: "Cluster {{ $labels.cluster }} has had no complete check for at least 15 minutes, so problems may be unseen."
          description: The log of watch names what cannot be read.
      - alert: KubectlOpenStackRuleSkipped
        expr: count by (cluster) (min by (cluster, rule) (kubectl_openstack_rule_skipped) == 1) and on (cluster) max by (cluster) (kubectl_openstack_check_complete) == 1
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "Some rules cannot judge cluster {{ $labels.cluster }}, and are skipped."
          description: "For the reasons, run: kubectl openstack check"
      - alert: KubectlOpenStackNoLeader
        expr: max by (cluster) (kubectl_openstack_leader) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "No replica holds the Lease of cluster {{ $labels.cluster }}, so nothing is repaired."
          description: The log of watch says why the Lease cannot be taken.
      - alert: KubectlOpenStackReloadFailed
        expr: max(kubectl_openstack_reload_failed) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The changed config or policies cannot be loaded. The last good ones are in use until the next restart, which will fail.
          description: The log of watch names the mistake.
      - alert: KubectlOpenStackFleetNotListed
        expr: max(kubectl_openstack_fleet_list_failed) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The fleet cannot be listed whole, so some clusters may not be watched.
          description: The log of watch gives the reason.
      - alert: KubectlOpenStackDown
        # The second part finds one replica that has stopped while the others still run.
        expr: |
          absent(kubectl_openstack_interval_seconds)
          or (up == 0 and on (job) max_over_time(kubectl_openstack_interval_seconds[1d]))
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Prometheus gets no metrics from kubectl openstack watch, so no other alert of it can fire.
          description: Check that its pods run, and that Prometheus can reach them.
