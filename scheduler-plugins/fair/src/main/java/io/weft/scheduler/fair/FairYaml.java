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

/** Reads the short form. */
final class FairYaml {
  private FairYaml() {}

  static Allocations read(Setting root) {
    CommonSettings common = CommonSettings.read(root, "order", "placement");
    Pool defaults = new Pool(root.find("order").map(Order::read).orElse(Order.DRF));
    Pool top = defaults.copy();
    top.parent = true;
    top.order = defaults.order == Order.FIFO ? Order.DRF : defaults.order;
    top.minimumTimeout = common.guaranteeTimeout().orElse(null);
    top.fairShareTimeout = common.fairShareTimeout().orElse(null);
    top.fairShareThreshold = common.fairShareThreshold();
    Map<String, Pool> declared = new LinkedHashMap<>(Map.of(QueueInfo.ROOT, top));
    readQueues(root, QueueInfo.ROOT, defaults, declared);
    List<Rule> rules =
        root.find("placement")
            .map(list -> list.items().stream().map(FairYaml::rule).toList())
            .orElseGet(() -> usualRules(declared));
    return new Allocations(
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
   * Once a file declares queues, a name that it does not declare is more likely a mistake than a
   * wish.
   */
  private static List<Rule> usualRules(Map<String, Pool> declared) {
    return List.of(
        Rule.of(Rule.Kind.SPECIFIED, declared.size() == 1),
        Rule.of(Rule.Kind.NONE_SPECIFIED, false),
        Rule.of(Rule.Kind.DEFAULT, false),
        Rule.of(Rule.Kind.USER, true));
  }

  private static void readQueues(
      Setting holder, String parent, Pool defaults, Map<String, Pool> declared) {
    for (Setting queue : holder.at("queues").entries()) {
      String path = QueuePaths.child(parent, queue.name(), queue);
      CommonSettings.checkQueueKeys(queue);
      Pool pool = defaults.copy();
      pool.parent = queue.find("queues").isPresent();
      queue
          .find("weight")
          .ifPresent(each -> pool.weight = each.number(0, CommonSettings.MAX_WEIGHT));
      queue.find("guarantee").ifPresent(each -> pool.minimum = ResourceAmount.ofYaml(each));
      queue.find("maximum").ifPresent(each -> pool.maximum = ResourceAmount.ofYaml(each));
      queue.find("order").ifPresent(each -> pool.order = Order.read(each));
      queue.find("maxRunningApps").ifPresent(each -> pool.maxRunningApps = each.count());
      queue.find("submit").ifPresent(each -> pool.submitters = AccessControlList.ofYaml(each));
      queue.find("preemptible").ifPresent(each -> pool.preemptible = each.flag());
      if (pool.parent && pool.order == Order.FIFO) {
        queue
            .find("order")
            .ifPresent(
                each -> {
                  throw each.refusal("fifo orders apps, and this queue holds queues");
                });
        pool.order = Order.DRF;
      }
      declared.put(path, pool);
      readQueues(queue, path, defaults, declared);
    }
  }

  private static Rule rule(Setting rule) {
    if (rule.children().isEmpty()) {
      return Rule.read(rule, rule, null);
    }
    rule.only("rule", "create", "queue", "under");
    return Rule.read(
        rule.require("rule"), rule, rule.find("under").map(FairYaml::rule).orElse(null));
  }
}
