package io.weft.scheduler.capacity;

import io.weft.api.scheduler.AccessControlList;
import io.weft.api.scheduler.AllocationLimits;
import io.weft.api.scheduler.CommonSettings;
import io.weft.api.scheduler.QueueInfo;
import io.weft.api.scheduler.QueuePaths;
import io.weft.api.scheduler.ResourceAmount;
import io.weft.api.scheduler.Setting;
import io.weft.api.scheduler.Submission;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Reads the short form. */
final class CapacityYaml {
  private static final int MAX_CREATED = 1000;
  private static final double ROUNDING = 0.0005;

  private CapacityYaml() {}

  static Setup read(Setting root) {
    CommonSettings common = CommonSettings.read(root, "mappings");
    Plan top = new Plan();
    top.honoursPriorities = true;
    Map<String, Plan> declared = new LinkedHashMap<>(Map.of(QueueInfo.ROOT, top));
    readQueues(root, QueueInfo.ROOT, top, declared);
    if (top.children.isEmpty()) {
      top.children.add(Mapping.DEFAULT_QUEUE);
      declared.put(Mapping.DEFAULT_QUEUE, new Plan());
    }
    Layout layout = new Layout(declared);
    List<Mapping> mappings =
        root.at("mappings").items().stream()
            .map(each -> mapping(each).checked(layout, each))
            .toList();
    return new Setup(
        layout,
        mappings,
        false,
        Integer.MAX_VALUE,
        0,
        Integer.MAX_VALUE,
        AllocationLimits.NONE,
        common.tuning(),
        common.guaranteeTimeout().orElse(null),
        common.fairShareTimeout().orElse(null),
        common.fairShareThreshold(),
        common::maxRunningApps,
        false);
  }

  private static void readQueues(
      Setting holder, String parent, Plan above, Map<String, Plan> declared) {
    double percentages = 0;
    for (Setting queue : holder.at("queues").entries()) {
      String path = QueuePaths.child(parent, queue.name(), queue);
      Plan plan = plan(queue, above);
      percentages += plan.capacity.fraction();
      if (percentages > 1 + ROUNDING) {
        throw queue
            .require("guarantee")
            .refusal(
                String.format(
                    Locale.ROOT,
                    "with this one, the guarantees in %s add up to %.1f%%",
                    parent,
                    100 * percentages));
      }
      above.children.add(path);
      declared.put(path, plan);
      readQueues(queue, path, plan, declared);
      queue
          .find("create")
          .map(template -> plan(template, plan))
          .ifPresent(leaf -> plan.templates = new Plan.Templates(leaf, null, leaf, 1, MAX_CREATED));
    }
  }

  private static Plan plan(Setting queue, Plan above) {
    CommonSettings.checkQueueKeys(
        queue, "create", "priority", "userLimitFactor", "userMinimum", "maxApps", "stopped");
    Plan plan = new Plan();
    if (queue.find("guarantee").isPresent() && queue.find("weight").isPresent()) {
      throw queue.require("weight").refusal("a queue has a guarantee or a weight, not both");
    }
    queue
        .find("guarantee")
        .ifPresent(
            each ->
                plan.capacity =
                    each.text().strip().endsWith("%")
                        ? new Capacity.Percent(each.fraction())
                        : new Capacity.Size(ResourceAmount.ofYaml(each)));
    queue
        .find("weight")
        .ifPresent(
            each -> plan.capacity = new Capacity.Weight(each.number(0, CommonSettings.MAX_WEIGHT)));
    queue.find("maximum").ifPresent(each -> plan.maximum = ResourceAmount.ofYaml(each));
    queue
        .find("order")
        .ifPresent(each -> plan.sharesFairly = each.oneOf("fifo", "fair").equals("fair"));
    queue
        .find("priority")
        .ifPresent(each -> plan.priority = each.integer(Integer.MIN_VALUE, Integer.MAX_VALUE));
    queue
        .find("userLimitFactor")
        .ifPresent(each -> plan.userLimitFactor = each.number(0.001, CommonSettings.MAX_WEIGHT));
    queue.find("userMinimum").ifPresent(each -> plan.userMinimum = each.fraction());
    queue.find("maxApps").ifPresent(each -> plan.maxApps = each.count());
    queue.find("maxRunningApps").ifPresent(each -> plan.maxRunningApps = each.count());
    queue.find("submit").ifPresent(each -> plan.submitters = AccessControlList.ofYaml(each));
    plan.honoursPriorities = true;
    plan.stopped = above.stopped || queue.find("stopped").map(Setting::flag).orElse(false);
    plan.preemptible = queue.find("preemptible").map(Setting::flag).orElse(above.preemptible);
    return plan;
  }

  private static Mapping mapping(Setting mapping) {
    mapping.only("user", "group", "queue");
    Predicate<Submission> matches =
        Stream.of("user", "group")
            .flatMap(
                type ->
                    mapping.find(type).map(name -> Mapping.matching(type, name.value())).stream())
            .reduce(app -> true, Predicate::and);
    return new Mapping(
        matches, Mapping.Action.PLACE, mapping.require("queue").value(), true, Mapping.Action.SKIP);
  }
}
