# Several replicas give the same series, so each expression joins them into one alert.
groups:
  - name: kubectl-openstack
    rules:
      - alert: KubectlOpenStackError
        # One fault is one page: an effect is left out while the cluster has an error that nothing explains.
        expr: |
          max by (cluster, rule, kind, namespace, name, cause, command) (
            kubectl_openstack_finding{severity="error", effect="false", rule!="watch/repair-undone"}
            or kubectl_openstack_finding{severity="error", effect="true"}
              unless on (cluster) kubectl_openstack_finding{severity="error", effect="false", rule!="watch/repair-undone"})
        # With --apply, a repair follows the second check. A problem that is repaired so pages nobody.
        for: 5m
        labels: {severity: critical}
        annotations: &finding
          summary: "Cluster {{ $labels.cluster }}, {{ $labels.kind }} {{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.name }}: {{ $labels.cause }}."
          description: |-
            {{ if match "^kubectl openstack reconcile " $labels.command -}}
            To see the problem and the plan, run: {{ $labels.command }}
            {{ if match " --allow disruptive" $labels.command -}}
            Read that plan first, because the repair may cut traffic or lift a deliberate restriction.
            {{ end -}}
            To repair it, run: {{ $labels.command }} --apply
            {{- else -}}
            For the details and the next step, run: {{ $labels.command }}
            {{- end }}
      - alert: KubectlOpenStackWarning
        expr: |
          max by (cluster, rule, kind, namespace, name, cause, command) (
            kubectl_openstack_finding{severity="warning", effect="false", rule!="watch/repair-undone"})
        for: 1h
        labels: {severity: warning}
        annotations: *finding
      - alert: KubectlOpenStackRepairHeld
        expr: max by (cluster) (kubectl_openstack_held_actions) > 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "A repair in cluster {{ $labels.cluster }} waits for a person."
          description: The log of watch says why each action is held.
      - alert: KubectlOpenStackRepaired
        expr: sum by (cluster) (increase(kubectl_openstack_actions_total{status="done"}[30m])) > 0
        labels: {severity: info}
        annotations:
          summary: "watch has made a repair in cluster {{ $labels.cluster }}."
          description: The log of watch says what was changed.
      - alert: KubectlOpenStackRepairUndone
        expr: max by (cluster, kind, namespace, name) (kubectl_openstack_finding{rule="watch/repair-undone"})
        labels: {severity: warning}
        annotations:
          summary: "The repair of {{ $labels.kind }} {{ $labels.name }} in cluster {{ $labels.cluster }} does not last, and is no longer made."
          description: Someone has undone the repair, or something else manages the resource. The log of watch says which.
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
        # A replica that cannot check gives the Lease up, and that has an alert of its own.
        expr: max by (cluster) (kubectl_openstack_leader) == 0 unless max by (cluster) (kubectl_openstack_check_complete) == 0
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
