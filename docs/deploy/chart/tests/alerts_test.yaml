# promtool test rules docs/deploy/chart/tests/alerts_test.yaml
rule_files: [../files/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: two replicas give one alert for the cause and none for its effect, and a quick repair gives none
    interval: 1m
    input_series:
      - series: kubectl_openstack_finding{instance="a", cluster="prod", rule="routes/missing-route", severity="error", kind="Node", name="worker-2", effect="false", cause="A route is missing", command="kubectl openstack reconcile node/worker-2 --context prod"}
        values: 1x9 stale
      - series: kubectl_openstack_finding{instance="b", cluster="prod", rule="routes/missing-route", severity="error", kind="Node", name="worker-2", effect="false", cause="A route is missing", command="kubectl openstack reconcile node/worker-2 --context prod"}
        values: 1x9 stale
      - series: kubectl_openstack_finding{instance="a", cluster="prod", rule="nodes/not-ready", severity="error", kind="Node", name="worker-2", effect="true"}
        values: 1x9 stale
      - series: kubectl_openstack_finding{instance="a", cluster="prod", rule="routes/missing-route", severity="error", kind="Node", name="repaired", effect="false"}
        values: _x3 1 1 stale
      - series: kubectl_openstack_finding{instance="a", cluster="prod", rule="acme/ssh", severity="warning", kind="Service", namespace="shop", name="web", effect="false", cause="SSH is open", command="CMD"}
        values: 1x70
      - series: kubectl_openstack_finding{instance="a", cluster="edge", rule="acme/down", severity="error", kind="Node", name="a", effect="true", cause="It is down", command="CMD"}
        values: _x20 1x20
    alert_rule_test:
      - {eval_time: 4m, alertname: KubectlOpenStackError}
      - eval_time: 9m
        alertname: KubectlOpenStackError
        exp_alerts:
          - exp_labels:
              {severity: critical, cluster: prod, rule: routes/missing-route, kind: Node, name: worker-2,
               cause: A route is missing, command: kubectl openstack reconcile node/worker-2 --context prod}
            exp_annotations:
              summary: "Cluster prod, Node worker-2: A route is missing."
              description: |-
                To see the problem and the plan, run: kubectl openstack reconcile node/worker-2 --context prod
                To repair it, run: kubectl openstack reconcile node/worker-2 --context prod --apply
      - {eval_time: 11m, alertname: KubectlOpenStackError}
      # An error whose cause is only a warning still pages.
      - eval_time: 30m
        alertname: KubectlOpenStackError
        exp_alerts:
          - exp_labels: {severity: critical, cluster: edge, rule: acme/down, kind: Node, name: a, cause: It is down, command: CMD}
            exp_annotations: {summary: "Cluster edge, Node a: It is down.", description: "For the details and the next step, run: CMD"}
      - eval_time: 61m
        alertname: KubectlOpenStackWarning
        exp_alerts:
          - exp_labels: {severity: warning, cluster: prod, rule: acme/ssh, kind: Service, namespace: shop, name: web, cause: SSH is open, command: CMD}
            exp_annotations: {summary: "Cluster prod, Service shop/web: SSH is open.", description: "For the details and the next step, run: CMD"}

  - name: repairs that wait or were made
    interval: 1m
    input_series:
      - {series: 'kubectl_openstack_held_actions{instance="a", cluster="prod"}', values: 2x70}
      - {series: 'kubectl_openstack_held_actions{instance="b", cluster="prod"}', values: 0x70}
      - {series: 'kubectl_openstack_actions_total{cluster="prod", status="done"}', values: 0 0 1x60}
    alert_rule_test:
      - eval_time: 61m
        alertname: KubectlOpenStackRepairHeld
        exp_alerts:
          - exp_labels: {severity: info, cluster: prod}
            exp_annotations: {summary: A repair in cluster prod waits for a person., description: The log of watch says why each action is held.}
      - eval_time: 5m
        alertname: KubectlOpenStackRepaired
        exp_alerts:
          - exp_labels: {severity: info, cluster: prod}
            exp_annotations: {summary: watch has made a repair in cluster prod., description: The log of watch says what was changed.}

  - name: repairs that fail or do not last
    interval: 1m
    input_series:
      - series: kubectl_openstack_finding{cluster="prod", rule="watch/repair-undone", severity="error", effect="false", kind="Node", name="worker-2"}
        values: 1x20
      - {series: 'kubectl_openstack_actions_total{cluster="prod", status="failed"}', values: 0 0 1x60}
      - {series: 'kubectl_openstack_leader{instance="a", cluster="prod"}', values: 0x20}
      - {series: 'kubectl_openstack_leader{instance="b", cluster="prod"}', values: 1x20}
      - {series: 'kubectl_openstack_leader{instance="a", cluster="edge"}', values: 0x20}
    alert_rule_test:
      - {eval_time: 10m, alertname: KubectlOpenStackError}
      - eval_time: 1m
        alertname: KubectlOpenStackRepairUndone
        exp_alerts:
          - exp_labels: {severity: warning, cluster: prod, kind: Node, name: worker-2}
            exp_annotations:
              summary: The repair of Node worker-2 in cluster prod does not last, and is no longer made.
              description: Someone has undone the repair, or something else manages the resource. The log of watch says which.
      - eval_time: 5m
        alertname: KubectlOpenStackRepairFailed
        exp_alerts:
          - exp_labels: {severity: warning, cluster: prod}
            exp_annotations: {summary: A repair in cluster prod failed., description: The log of watch gives the reason.}
      - {eval_time: 40m, alertname: KubectlOpenStackRepairFailed}
      - eval_time: 11m
        alertname: KubectlOpenStackNoLeader
        exp_alerts:
          - exp_labels: {severity: warning, cluster: edge}
            exp_annotations:
              summary: No replica holds the Lease of cluster edge, so nothing is repaired.
              description: The log of watch says why the Lease cannot be taken.

  - name: an incomplete check is an alert, and a long interval is not
    interval: 1m
    input_series:
      - {series: 'kubectl_openstack_interval_seconds{instance="a"}', values: 60x70}
      - {series: 'kubectl_openstack_last_complete_check_age_seconds{instance="a", cluster="prod"}', values: 0+60x70}
      - {series: 'kubectl_openstack_check_complete{instance="a", cluster="prod"}', values: 0x70}
      - {series: 'kubectl_openstack_rule_skipped{instance="a", cluster="prod", rule="routes/missing-route"}', values: 1x70}
      - {series: 'kubectl_openstack_interval_seconds{instance="b"}', values: 3600x70}
      - {series: 'kubectl_openstack_last_complete_check_age_seconds{instance="b", cluster="hourly"}', values: 0+60x70}
      - {series: 'kubectl_openstack_check_complete{instance="b", cluster="hourly"}', values: 1x70}
      - {series: 'kubectl_openstack_rule_skipped{instance="b", cluster="hourly", rule="routes/missing-route"}', values: 1x70}
    alert_rule_test:
      - {eval_time: 14m, alertname: KubectlOpenStackCheckIncomplete}
      - eval_time: 16m
        alertname: KubectlOpenStackCheckIncomplete
        exp_alerts:
          - exp_labels: {severity: warning, cluster: prod}
            exp_annotations:
              summary: Cluster prod has had no complete check for at least 15 minutes, so problems may be unseen.
              description: The log of watch names what cannot be read.
      - eval_time: 61m
        alertname: KubectlOpenStackRuleSkipped
        exp_alerts:
          - exp_labels: {severity: info, cluster: hourly}
            exp_annotations: {summary: "Some rules cannot judge cluster hourly, and are skipped.", description: "For the reasons, run: kubectl openstack check"}

  - name: watch itself is not well
    interval: 1m
    input_series:
      - {series: 'kubectl_openstack_interval_seconds{job="watch", instance="a"}', values: 60x40}
      - {series: 'kubectl_openstack_reload_failed{job="watch", instance="a"}', values: 1x40}
      - {series: 'kubectl_openstack_fleet_list_failed{job="watch", instance="a"}', values: 1x40}
      - {series: 'up{job="watch", instance="b"}', values: 1 0x20 1x20}
      - {series: 'up{job="other", instance="c"}', values: 0x40}
    alert_rule_test:
      - eval_time: 11m
        alertname: KubectlOpenStackReloadFailed
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The changed config or policies cannot be loaded. The last good ones are in use until the next restart, which will fail.
              description: The log of watch names the mistake.
      - eval_time: 16m
        alertname: KubectlOpenStackFleetNotListed
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The fleet cannot be listed whole, so some clusters may not be watched.
              description: The log of watch gives the reason.
      - eval_time: 15m
        alertname: KubectlOpenStackDown
        exp_alerts:
          - exp_labels: {severity: warning, job: watch, instance: b}
            exp_annotations: &down
              summary: Prometheus gets no metrics from kubectl openstack watch, so no other alert of it can fire.
              description: Check that its pods run, and that Prometheus can reach them.
      - {eval_time: 30m, alertname: KubectlOpenStackDown}
      - eval_time: 60m
        alertname: KubectlOpenStackDown
        exp_alerts:
          - {exp_labels: {severity: warning}, exp_annotations: *down}
