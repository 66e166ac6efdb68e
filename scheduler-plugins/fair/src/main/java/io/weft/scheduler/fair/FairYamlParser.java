package io.weft.scheduler.fair;

import io.weft.api.scheduler.AccessControlList;
import io.weft.api.scheduler.AllocationLimits;
import io.weft.api.scheduler.CommonSettings;
import io.weft.api.scheduler.QueueInfo;
import io.weft.api.scheduler.QueuePaths;
import io.weft.api.scheduler.ResourceAmount;
import io.weft.api.scheduler.Setting;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Reads the fair scheduler's YAML queue file. */
final class FairYamlParser {
  private FairYamlParser() {}

  static AllocationConfiguration read(Setting root) {
    CommonSettings common = CommonSettings.read(root, "order", "placement");
    FairQueueConfig defaults =
        new FairQueueConfig(
            root.find("order").map(OrderingPolicy::read).orElse(OrderingPolicy.DRF));
    FairQueueConfig rootConfig = defaults.copy();
    rootConfig.isParent = true;
    rootConfig.order = defaults.order == OrderingPolicy.FIFO ? OrderingPolicy.DRF : defaults.order;
    rootConfig.minShareTimeout = common.guaranteeTimeout().orElse(null);
    rootConfig.fairShareTimeout = common.fairShareTimeout().orElse(null);
    rootConfig.fairShareThreshold = common.fairShareThreshold();
    Map<String, FairQueueConfig> declared = new LinkedHashMap<>(Map.of(QueueInfo.ROOT, rootConfig));
    readQueues(root, QueueInfo.ROOT, defaults, declared);
    List<PlacementRule> rules =
        root.find("placement")
            .map(list -> list.items().stream().map(FairYamlParser::rule).toList())
            .orElseGet(() -> defaultRules(declared));
    return new AllocationConfiguration(
        declared,
        defaults,
        rules,
        common::maxRunningApps,
        AllocationLimits.NONE,
        common.tuning(),
        common.guaranteeTimeout().isPresent(),
        false,
        false);
  }

  /**
   * The placement rules for a file that has none. If the file declares queues, an app that names an
   * undeclared queue is refused, because that name is probably a mistake.
   */
  private static List<PlacementRule> defaultRules(Map<String, FairQueueConfig> declared) {
    return List.of(
        PlacementRule.of(PlacementRule.Kind.SPECIFIED, declared.size() == 1),
        PlacementRule.of(PlacementRule.Kind.REJECT_SPECIFIED, false),
        PlacementRule.of(PlacementRule.Kind.DEFAULT, false),
        PlacementRule.of(PlacementRule.Kind.USER, true));
  }

  private static void readQueues(
      Setting parentSetting,
      String parent,
      FairQueueConfig defaults,
      Map<String, FairQueueConfig> declared) {
    for (Setting queue : parentSetting.at("queues").entries()) {
      String path = QueuePaths.child(parent, queue.name(), queue);
      CommonSettings.checkQueueKeys(queue);
      FairQueueConfig config = defaults.copy();
      config.isParent = queue.find("queues").isPresent();
      queue
          .find("weight")
          .ifPresent(each -> config.weight = each.number(0, CommonSettings.MAX_WEIGHT));
      queue.find("guarantee").ifPresent(each -> config.minResources = ResourceAmount.ofYaml(each));
      queue.find("maximum").ifPresent(each -> config.maxResources = ResourceAmount.ofYaml(each));
      queue.find("order").ifPresent(each -> config.order = OrderingPolicy.read(each));
      queue.find("maxRunningApps").ifPresent(each -> config.maxRunningApps = each.count());
      queue.find("submit").ifPresent(each -> config.submitAcl = AccessControlList.ofYaml(each));
      queue.find("preemptible").ifPresent(each -> config.preemptible = each.flag());
      if (config.isParent && config.order == OrderingPolicy.FIFO) {
        queue
            .find("order")
            .ifPresent(
                each -> {
                  throw each.refusal("fifo orders apps, and this queue holds queues");
                });
        config.order = OrderingPolicy.DRF;
      }
      declared.put(path, config);
      readQueues(queue, path, defaults, declared);
    }
  }

  private static PlacementRule rule(Setting rule) {
    if (rule.children().isEmpty()) {
      return PlacementRule.read(rule, rule, null);
    }
    rule.only("rule", "create", "queue", "under");
    return PlacementRule.read(
        rule.require("rule"), rule, rule.find("under").map(FairYamlParser::rule).orElse(null));
  }
}
