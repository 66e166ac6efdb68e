# Alert rules for one Weft cluster. The cluster's figures come from whichever ResourceManager is
# active, so the rules drop the label 'instance', and an alert stays the same through a takeover.
groups:
  - name: weft-cluster
    rules:
      - alert: WeftNoActiveResourceManager
        expr: absent(weft_rm_active == 1)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: >-
            No ResourceManager is active, so nothing starts or is replaced. Run 'weft cluster', and start
            the members that are down. If one is active, check Prometheus's token.

      # Only the active one is asked, since a member that is cut off knows nothing of the others.
      - alert: WeftNoStandby
        expr: max(weft_can_take_over and on (instance) weft_rm_active == 1 and on (instance) weft_members > 1) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: No standby could take over. Run 'weft cluster', which says why, and start the members that are down.

      - alert: WeftNodeDown
        expr: max by (state) (weft_nodes{state=~"lost|unhealthy|set-aside"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $value }} node(s) are {{ $labels.state }}. Run 'weft nodes' for the reason, and repair each,
            or remove it with 'weft nodes forget'.

      # A node whose disk is low is unhealthy, which the rule above reports.
      - alert: WeftDiskLow
        expr: min by (instance) (weft_disk_room_bytes) < 1024 * 1024 * 1024
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            The ResourceManager at {{ $labels.instance }} has less than 1 GiB left before it refuses new apps.
            Run 'weft storage' and delete ended apps, or enlarge its disk.

      - alert: WeftWorkWaiting
        expr: max by (queue) (weft_queue_wait_seconds) > 30 * 60
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            An app in {{ $labels.queue }} has waited for over 30 minutes without getting a container.
            Find it with 'weft apps', and run 'weft why' on it.

  - name: weft-services
    rules:
      # A sleeping service wants no instance. One without any instance may have no series of ready ones.
      - alert: WeftServiceDegraded
        expr: |
          max by (user, app, service) (weft_service_instances_wanted) > 0
          unless
          max by (user, app, service) (weft_service_instances_wanted)
            <= sum by (user, app, service) (weft_service_instances_ready)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.app }}/{{ $labels.service }} has fewer than its {{ $value }} instance(s) ready.
            Run 'weft status {{ $labels.app }}' and 'weft why {{ $labels.app }}'.

      - alert: WeftServiceCrashing
        expr: sum by (user, app, service) (increase(weft_service_crashes_total[15m])) >= 3
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.app }}/{{ $labels.service }} keeps crashing. Run 'weft status {{ $labels.app }}' for the
            causes, and 'weft logs {{ $labels.app }}'.

      # It takes more than one failure a minute, so that a few requests to a quiet service wake nobody.
      - alert: WeftServiceErrors
        expr: |
          (sum by (user, app, service) (rate(weft_service_errors_total[5m])) > 1 / 60)
            / sum by (user, app, service) (rate(weft_service_requests_total[5m])) > 0.05
          or
          (sum by (user, app, service) (rate(weft_service_bus_errors_total[5m])) > 1 / 60)
            / sum by (user, app, service) (rate(weft_service_bus_messages_total[5m])) > 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: >-
            {{ $labels.app }}/{{ $labels.service }} fails {{ $value | humanizePercentage }} of its requests or messages.
            Read 'weft logs {{ $labels.app }}'. If an update began it, run 'weft rollback {{ $labels.app }}'.

      - alert: WeftRequestsHeld
        expr: max by (user, app, service) (weft_service_waiting) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: >-
            Requests for {{ $labels.app }}/{{ $labels.service }} keep waiting for an instance.
            Run 'weft why {{ $labels.app }}' and 'weft status {{ $labels.app }}'.

      # With a max of 1, a service is at its max whenever it is awake.
      - alert: WeftAutoscalerAtMax
        expr: |
          max by (user, app, service) (weft_service_instances_wanted)
            >= (max by (user, app, service) (weft_service_instances_max) > 1)
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.app }}/{{ $labels.service }} has been at its limit of {{ $value }} instances for 30 minutes.
            If it is slow, raise 'max' under 'autoscale' in its spec.
