# For 'promtool test rules', which AlertRulesIT runs. A series has a value for each minute.
rule_files: [../../../../../config/prometheus/weft-alerts.yml]
evaluation_interval: 1m

tests:
  - name: a takeover is silent, but not a group without a leader, or one that cannot be scraped
    interval: 1m
    input_series:
      - {series: 'weft_rm_active{instance="a", rm="rm1"}', values: 1 1 stale}
      - {series: 'weft_rm_active{instance="b", rm="rm2"}', values: 0 0 0 1 1 0 0 1 stale}
    alert_rule_test:
      - {alertname: WeftNoActiveResourceManager, eval_time: 2m, exp_alerts: []}
      - {alertname: WeftNoActiveResourceManager, eval_time: 4m, exp_alerts: []}
      - alertname: WeftNoActiveResourceManager
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "No ResourceManager is active, so nothing starts or is replaced. Run 'weft cluster', and start the members that are down. If one is active, check Prometheus's token."
      - {alertname: WeftNoActiveResourceManager, eval_time: 7m, exp_alerts: []}
      - alertname: WeftNoActiveResourceManager
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "No ResourceManager is active, so nothing starts or is replaced. Run 'weft cluster', and start the members that are down. If one is active, check Prometheus's token."

  - name: the active ResourceManager is believed, and a member that is cut off is not
    interval: 1m
    input_series:
      - {series: 'weft_rm_active{instance="a", rm="rm1"}', values: 1x40}
      - {series: 'weft_members{instance="a"}', values: 3x40}
      - {series: 'weft_can_take_over{instance="a"}', values: 1x19 0x20}
      - {series: 'weft_rm_active{instance="b", rm="rm2"}', values: 0x40}
      - {series: 'weft_members{instance="b"}', values: 3x40}
      - {series: 'weft_can_take_over{instance="b"}', values: 0x19 1x20}
    alert_rule_test:
      - {alertname: WeftNoStandby, eval_time: 19m, exp_alerts: []}
      - {alertname: WeftNoStandby, eval_time: 29m, exp_alerts: []}
      - alertname: WeftNoStandby
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "No standby could take over. Run 'weft cluster', which says why, and start the members that are down."

  - name: a lone ResourceManager needs no standby
    interval: 1m
    input_series:
      - {series: 'weft_rm_active{instance="a", rm="rm1"}', values: 1x40}
      - {series: 'weft_members{instance="a"}', values: 1x40}
      - {series: 'weft_can_take_over{instance="a"}', values: 0x40}
    alert_rule_test:
      - {alertname: WeftNoStandby, eval_time: 30m, exp_alerts: []}

  - name: lost and unhealthy nodes count through a takeover, and drained ones do not
    interval: 1m
    input_series:
      - {series: 'weft_nodes{instance="a", state="lost"}', values: 2x2 stale}
      - {series: 'weft_nodes{instance="b", state="lost"}', values: _x3 2x9}
      - {series: 'weft_nodes{instance="b", state="unhealthy"}', values: _x3 1x9}
      - {series: 'weft_nodes{instance="b", state="set-aside"}', values: _x3 0x9}
      - {series: 'weft_nodes{instance="b", state="drained"}', values: _x3 4x9}
    alert_rule_test:
      - {alertname: WeftNodeDown, eval_time: 4m, exp_alerts: []}
      - alertname: WeftNodeDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, state: lost}
            exp_annotations:
              summary: "2 node(s) are lost. Run 'weft nodes' for the reason, and repair each, or remove it with 'weft nodes forget'."
      - alertname: WeftNodeDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: warning, state: lost}
            exp_annotations:
              summary: "2 node(s) are lost. Run 'weft nodes' for the reason, and repair each, or remove it with 'weft nodes forget'."
          - exp_labels: {severity: warning, state: unhealthy}
            exp_annotations:
              summary: "1 node(s) are unhealthy. Run 'weft nodes' for the reason, and repair each, or remove it with 'weft nodes forget'."

  - name: each disk stands for itself
    interval: 1m
    input_series:
      - {series: 'weft_disk_room_bytes{instance="a"}', values: 2000000000x10}
      - {series: 'weft_disk_room_bytes{instance="b"}', values: 900000000x10}
    alert_rule_test:
      - {alertname: WeftDiskLow, eval_time: 4m, exp_alerts: []}
      - alertname: WeftDiskLow
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, instance: b}
            exp_annotations:
              summary: "The ResourceManager at b has less than 1 GiB left before it refuses new apps. Run 'weft storage' and delete ended apps, or enlarge its disk."

  - name: a queue that is only busy is silent
    interval: 1m
    input_series:
      - {series: 'weft_queue_wait_seconds{queue="root.stuck"}', values: 0+60x40}
      - {series: 'weft_queue_wait_seconds{queue="root.busy"}', values: 120x40}
    alert_rule_test:
      - {alertname: WeftWorkWaiting, eval_time: 35m, exp_alerts: []}
      - alertname: WeftWorkWaiting
        eval_time: 36m
        exp_alerts:
          - exp_labels: {severity: warning, queue: root.stuck}
            exp_annotations:
              summary: "An app in root.stuck has waited for over 30 minutes without getting a container. Find it with 'weft apps', and run 'weft why' on it."

  - name: ready instances of all versions count, and a sleeping service is silent
    interval: 1m
    input_series:
      - {series: 'weft_service_instances_wanted{user="ann", app="shop", service="short"}', values: 3x10}
      - {series: 'weft_service_instances_ready{user="ann", app="shop", service="short", version="1"}', values: 2x10}
      - {series: 'weft_service_instances_wanted{user="ann", app="shop", service="down"}', values: 1x10}
      - {series: 'weft_service_instances_wanted{user="ann", app="shop", service="asleep"}', values: 0x10}
      - {series: 'weft_service_instances_wanted{user="ann", app="shop", service="updating"}', values: 3x10}
      - {series: 'weft_service_instances_ready{user="ann", app="shop", service="updating", version="1"}', values: 2x10}
      - {series: 'weft_service_instances_ready{user="ann", app="shop", service="updating", version="2"}', values: 1x10}
    alert_rule_test:
      - {alertname: WeftServiceDegraded, eval_time: 9m, exp_alerts: []}
      - alertname: WeftServiceDegraded
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, user: ann, app: shop, service: short}
            exp_annotations:
              summary: "shop/short has fewer than its 3 instance(s) ready. Run 'weft status shop' and 'weft why shop'."
          - exp_labels: {severity: warning, user: ann, app: shop, service: down}
            exp_annotations:
              summary: "shop/down has fewer than its 1 instance(s) ready. Run 'weft status shop' and 'weft why shop'."

  - name: crashes add up through a takeover, and old ones are forgotten
    interval: 1m
    input_series:
      - {series: 'weft_service_crashes_total{user="ann", app="shop", service="web", instance="a"}', values: 0x14 1 2 2 stale}
      - {series: 'weft_service_crashes_total{user="ann", app="shop", service="web", instance="b"}', values: _x18 0 0 1 2x30}
      - {series: 'weft_service_crashes_total{user="ann", app="shop", service="once", instance="a"}', values: 50x14 51x2 stale}
    alert_rule_test:
      - {alertname: WeftServiceCrashing, eval_time: 17m, exp_alerts: []}
      - alertname: WeftServiceCrashing
        eval_time: 22m
        exp_alerts:
          - exp_labels: {severity: warning, user: ann, app: shop, service: web}
            exp_annotations:
              summary: "shop/web keeps crashing. Run 'weft status shop' for the causes, and 'weft logs shop'."
      - {alertname: WeftServiceCrashing, eval_time: 45m, exp_alerts: []}

  - name: a high share of errors counts over HTTP and on the bus, unless they are few
    interval: 1m
    input_series:
      - {series: 'weft_service_requests_total{user="ann", app="shop", service="web"}', values: 0+600x15}
      - {series: 'weft_service_errors_total{user="ann", app="shop", service="web"}', values: 0+120x15}
      - {series: 'weft_service_bus_messages_total{user="ann", app="shop", service="worker"}', values: 0+600x15}
      - {series: 'weft_service_bus_errors_total{user="ann", app="shop", service="worker"}', values: 0+60x15}
      - {series: 'weft_service_requests_total{user="ann", app="shop", service="good"}', values: 0+600x15}
      - {series: 'weft_service_errors_total{user="ann", app="shop", service="good"}', values: 0+24x15}
      - {series: 'weft_service_bus_messages_total{user="ann", app="shop", service="good"}', values: 0+600x15}
      - {series: 'weft_service_bus_errors_total{user="ann", app="shop", service="good"}', values: 0+24x15}
      - {series: 'weft_service_requests_total{user="ann", app="shop", service="quiet"}', values: 0+1x15}
      - {series: 'weft_service_errors_total{user="ann", app="shop", service="quiet"}', values: 0+0.5x15}
      - {series: 'weft_service_bus_messages_total{user="ann", app="shop", service="quiet"}', values: 0+1x15}
      - {series: 'weft_service_bus_errors_total{user="ann", app="shop", service="quiet"}', values: 0+0.5x15}
    alert_rule_test:
      - {alertname: WeftServiceErrors, eval_time: 5m, exp_alerts: []}
      - alertname: WeftServiceErrors
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, user: ann, app: shop, service: web}
            exp_annotations:
              summary: "shop/web fails 20% of its requests or messages. Read 'weft logs shop'. If an update began it, run 'weft rollback shop'."
          - exp_labels: {severity: critical, user: ann, app: shop, service: worker}
            exp_annotations:
              summary: "shop/worker fails 10% of its requests or messages. Read 'weft logs shop'. If an update began it, run 'weft rollback shop'."

  - name: a wake-up is silent, unless it lasts
    interval: 1m
    input_series:
      - {series: 'weft_service_waiting{user="ann", app="shop", service="stuck"}', values: 0 4 9 7}
      - {series: 'weft_service_waiting{user="ann", app="shop", service="waking"}', values: 0 4 0 4}
    alert_rule_test:
      - {alertname: WeftRequestsHeld, eval_time: 2m, exp_alerts: []}
      - alertname: WeftRequestsHeld
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, user: ann, app: shop, service: stuck}
            exp_annotations:
              summary: "Requests for shop/stuck keep waiting for an instance. Run 'weft why shop' and 'weft status shop'."

  - name: a service below its max is silent, as are a fixed one and one with a max of 1
    interval: 1m
    input_series:
      - {series: 'weft_service_instances_wanted{user="ann", app="shop", service="full"}', values: 8x30}
      - {series: 'weft_service_instances_max{user="ann", app="shop", service="full"}', values: 8x30}
      - {series: 'weft_service_instances_wanted{user="ann", app="shop", service="roomy"}', values: 7x30}
      - {series: 'weft_service_instances_max{user="ann", app="shop", service="roomy"}', values: 8x30}
      - {series: 'weft_service_instances_wanted{user="ann", app="shop", service="single"}', values: 1x30}
      - {series: 'weft_service_instances_max{user="ann", app="shop", service="single"}', values: 1x30}
      - {series: 'weft_service_instances_wanted{user="ann", app="shop", service="fixed"}', values: 3x30}
    alert_rule_test:
      - {alertname: WeftAutoscalerAtMax, eval_time: 29m, exp_alerts: []}
      - alertname: WeftAutoscalerAtMax
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, user: ann, app: shop, service: full}
            exp_annotations:
              summary: "shop/full has been at its limit of 8 instances for 30 minutes. If it is slow, raise 'max' under 'autoscale' in its spec."
