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

/** Reads the capacity scheduler's YAML queue file. */
final class CapacityYamlParser {

  private CapacityYamlParser() {}

  static CapacityConfiguration read(Setting root) {
    CommonSettings common = CommonSettings.read(root, "mappings");
    CapacityQueueConfig rootConfig = new CapacityQueueConfig();
    rootConfig.priorityOrdering = true;
    Map<String, CapacityQueueConfig> declared =
        new LinkedHashMap<>(Map.of(QueueInfo.ROOT, rootConfig));
    readQueues(root, QueueInfo.ROOT, rootConfig, declared);
    if (rootConfig.children.isEmpty()) {
      rootConfig.children.add(MappingRule.DEFAULT_QUEUE);
      declared.put(MappingRule.DEFAULT_QUEUE, new CapacityQueueConfig());
    }
    QueueHierarchy hierarchy = new QueueHierarchy(declared);
    List<MappingRule> mappings =
        root.at("mappings").items().stream()
            .map(each -> mapping(each).validate(hierarchy, each))
            .toList();
    return new CapacityConfiguration(
        hierarchy,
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
      Setting parentSetting,
      String parent,
      CapacityQueueConfig parentConfig,
      Map<String, CapacityQueueConfig> declared) {
    double percentages = 0;
    for (Setting queue : parentSetting.at("queues").entries()) {
      String path = QueuePaths.child(parent, queue.name(), queue);
      CapacityQueueConfig config = config(queue, parentConfig);
      percentages += config.capacity.fraction();
      if (percentages > 1 + Capacity.TOLERANCE) {
        throw queue
            .require("guarantee")
            .refusal(
                String.format(
                    Locale.ROOT,
                    "with this one, the guarantees in %s add up to %.1f%%",
                    parent,
                    100 * percentages));
      }
      parentConfig.children.add(path);
      declared.put(path, config);
      readQueues(queue, path, config, declared);
      queue
          .find("create")
          .map(template -> config(template, config))
          .ifPresent(
              leaf ->
                  config.templates =
                      new CapacityQueueConfig.AutoCreationTemplates(
                          leaf, null, leaf, 1, CapacityQueueConfig.DEFAULT_MAX_QUEUES));
    }
  }

  private static CapacityQueueConfig config(Setting queue, CapacityQueueConfig parentConfig) {
    CommonSettings.checkQueueKeys(
        queue, "create", "priority", "userLimitFactor", "userMinimum", "maxApps", "stopped");
    CapacityQueueConfig config = new CapacityQueueConfig();
    if (queue.find("guarantee").isPresent() && queue.find("weight").isPresent()) {
      throw queue.require("weight").refusal("a queue has a guarantee or a weight, not both");
    }
    queue
        .find("guarantee")
        .ifPresent(
            each ->
                config.capacity =
                    each.text().strip().endsWith("%")
                        ? new Capacity.Percentage(each.fraction())
                        : new Capacity.Absolute(ResourceAmount.ofYaml(each)));
    queue
        .find("weight")
        .ifPresent(
            each ->
                config.capacity = new Capacity.Weight(each.number(0, CommonSettings.MAX_WEIGHT)));
    queue.find("maximum").ifPresent(each -> config.maximum = ResourceAmount.ofYaml(each));
    queue
        .find("order")
        .ifPresent(each -> config.fairOrdering = each.oneOf("fifo", "fair").equals("fair"));
    queue
        .find("priority")
        .ifPresent(each -> config.priority = each.integer(Integer.MIN_VALUE, Integer.MAX_VALUE));
    queue
        .find("userLimitFactor")
        .ifPresent(each -> config.userLimitFactor = each.number(0.001, CommonSettings.MAX_WEIGHT));
    queue.find("userMinimum").ifPresent(each -> config.minimumUserLimit = each.fraction());
    queue.find("maxApps").ifPresent(each -> config.maxApps = each.count());
    queue.find("maxRunningApps").ifPresent(each -> config.maxRunningApps = each.count());
    queue.find("submit").ifPresent(each -> config.submitAcl = AccessControlList.ofYaml(each));
    config.priorityOrdering = true;
    config.stopped = parentConfig.stopped || queue.find("stopped").map(Setting::flag).orElse(false);
    config.preemptible =
        queue.find("preemptible").map(Setting::flag).orElse(parentConfig.preemptible);
    return config;
  }

  private static MappingRule mapping(Setting mapping) {
    mapping.only("user", "group", "queue");
    Predicate<Submission> matches =
        Stream.of("user", "group")
            .flatMap(
                type ->
                    mapping
                        .find(type)
                        .map(name -> MappingRule.matching(type, name.value()))
                        .stream())
            .reduce(app -> true, Predicate::and);
    return new MappingRule(
        matches,
        MappingRule.Action.PLACE,
        mapping.require("queue").value(),
        true,
        MappingRule.Action.SKIP);
  }
}
