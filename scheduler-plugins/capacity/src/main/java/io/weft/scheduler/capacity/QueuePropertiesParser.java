package io.weft.scheduler.capacity;

import io.weft.api.Resources;
import io.weft.api.scheduler.AccessControlList;
import io.weft.api.scheduler.AllocationLimits;
import io.weft.api.scheduler.CommonSettings;
import io.weft.api.scheduler.HadoopProperties;
import io.weft.api.scheduler.ResourceAmount;
import io.weft.api.scheduler.Setting;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads the properties of one queue, or of one template, from {@code capacity-scheduler.xml}. */
final class QueuePropertiesParser {
  private static final double DEFAULT_MAX_MASTER_SHARE = 0.1;
  private static final String USER_SETTINGS = "user-settings.";
  private static final String USER_WEIGHT = ".weight";

  private final HadoopProperties properties;
  private final AllocationLimits allocationLimits;
  private final boolean aclsEnabled;

  QueuePropertiesParser(HadoopProperties properties, AllocationLimits allocationLimits) {
    this.properties = properties;
    this.allocationLimits = allocationLimits;
    this.aclsEnabled = properties.flag("yarn.acl.enable", false);
  }

  /**
   * Reads one queue or template.
   *
   * @param prefixes each key is looked up under these in order, and the first match counts
   * @param flexible whether this is a template for flexible queue creation, which has other
   *     defaults
   */
  CapacityQueueConfig read(
      List<String> prefixes,
      @Nullable CapacityQueueConfig parentConfig,
      boolean parent,
      boolean flexible) {
    QueueProperties keys = new QueueProperties(prefixes, properties);
    CapacityQueueConfig config = new CapacityQueueConfig();
    config.capacity =
        keys.find("capacity")
            .map(QueuePropertiesParser::capacity)
            .orElse(flexible ? new Capacity.Weight(1) : new Capacity.Percentage(0));
    keys.find("maximum-capacity")
        .ifPresent(each -> config.maximum = maximum(each, config, parentConfig));
    keys.number("priority")
        .ifPresent(each -> config.priority = each.integer(Integer.MIN_VALUE, Integer.MAX_VALUE));
    config.maxRunningApps =
        keys.numberOrGlobal("max-parallel-apps").map(Setting::count).orElse(Integer.MAX_VALUE);
    config.preemptible =
        keys.flag("disable_preemption")
            .map(disabled -> !disabled)
            .orElse(parentConfig == null || parentConfig.preemptible);
    config.stopped = isStopped(keys, parentConfig);
    config.maxAllocation =
        maxAllocation(
            keys, parentConfig == null ? ResourceAmount.UNSET : parentConfig.maxAllocation);
    AccessControlList defaultAcl =
        parentConfig == null ? AccessControlList.EVERYONE : AccessControlList.NO_ONE;
    AccessControlList acl =
        keys.acl("acl_submit_applications", defaultAcl)
            .union(keys.acl("acl_administer_queue", defaultAcl));
    config.submitAcl = aclsEnabled ? acl : null;
    readUserWeights(prefixes.get(0), parentConfig, config);
    if (parent) {
      config.priorityOrdering =
          keys.find("ordering-policy")
              .map(each -> each.oneOf("utilization", "priority-utilization").startsWith("priority"))
              .orElse(parentConfig != null && parentConfig.priorityOrdering);
    } else {
      readLeaf(keys, config, flexible);
    }
    return config;
  }

  private static void readLeaf(QueueProperties keys, CapacityQueueConfig config, boolean flexible) {
    config.fairOrdering =
        keys.find("ordering-policy")
            .map(
                each ->
                    each.value().endsWith(".FairOrderingPolicy")
                        || (!each.value().contains(".Fifo")
                            && each.oneOf(
                                    "fifo", "fair", "fifo-for-pending-apps", "fifo-with-partitions")
                                .equals("fair")))
            .orElse(false);
    config.sizeBasedWeight =
        keys.flag("ordering-policy.fair.enable-size-based-weight").orElse(false);
    config.defaultAppPriority =
        keys.number("default-application-priority")
            .map(each -> each.integer(Integer.MIN_VALUE, Integer.MAX_VALUE))
            .orElse(0);
    config.userLimitFactor =
        (flexible ? keys.number("user-limit-factor") : keys.numberOrGlobal("user-limit-factor"))
            .map(each -> each.number(-1, CommonSettings.MAX_WEIGHT))
            .orElse(flexible ? -1.0 : 1.0);
    config.minimumUserLimit =
        keys.numberOrGlobal("minimum-user-limit-percent")
            .map(each -> each.number(0, 100) / 100)
            .orElse(1.0);
    config.maxApps =
        keys.number("maximum-applications")
            .map(each -> each.integer(-1, Integer.MAX_VALUE))
            .orElse(-1);
    config.maxMasterShare =
        (flexible
                ? keys.number("maximum-am-resource-percent")
                : keys.numberOrGlobal("maximum-am-resource-percent"))
            .map(each -> Math.min(1, each.number(0, 100)))
            .orElse(flexible ? 1 : DEFAULT_MAX_MASTER_SHARE);
  }

  private static Capacity capacity(Setting capacity) {
    String text = capacity.value();
    if (text.startsWith("[")) {
      return new Capacity.Absolute(size(capacity));
    }
    return text.matches(".*[wW]")
        ? new Capacity.Weight(
            capacity.withText(text.substring(0, text.length() - 1)).number(0, 10_000))
        : new Capacity.Percentage(percent(capacity, 0) / 100);
  }

  private static ResourceAmount maximum(
      Setting maximum, CapacityQueueConfig config, @Nullable CapacityQueueConfig parentConfig) {
    if (!maximum.value().startsWith("[")) {
      double percent = percent(maximum, -1);
      return percent < 0 || parentConfig == null
          ? ResourceAmount.UNSET
          : ResourceAmount.ofFraction(percent / 100);
    }
    ResourceAmount amount = size(maximum);
    Resources unbounded = AllocationLimits.NONE.maximum();
    long memory = amount.asLimit(unbounded).memoryBytes();
    if (memory < config.capacity.size(Resources.NONE).memoryBytes()
        || (parentConfig != null
            && memory > parentConfig.maximum.asLimit(unbounded).memoryBytes())) {
      throw maximum.refusal("this is below the queue's capacity, or above its parent's maximum");
    }
    return amount;
  }

  private static double percent(Setting setting, double min) {
    return HadoopProperties.decimal(setting.withText(setting.value().replaceFirst("%$", "")))
        .number(min, 100);
  }

  private static ResourceAmount size(Setting size) {
    if (!size.value().matches("\\[.*=.*]")) {
      throw size.refusal(
          "expected a size such as [memory=10240,vcores=8], found '" + size.value() + "'");
    }
    return size.as(text -> ResourceAmount.ofHadoop(text.substring(1, text.length() - 1)));
  }

  private static boolean isStopped(
      QueueProperties keys, @Nullable CapacityQueueConfig parentConfig) {
    boolean inherited = parentConfig != null && parentConfig.stopped;
    return keys.find("state")
        .map(
            state -> {
              boolean stopped = state.oneOf("RUNNING", "STOPPED").equals("STOPPED");
              if (inherited && !stopped) {
                throw state.refusal("a queue cannot be running while its parent is stopped");
              }
              return stopped;
            })
        .orElse(inherited);
  }

  private ResourceAmount maxAllocation(QueueProperties keys, ResourceAmount inherited) {
    ResourceAmount result = inherited;
    for (String suffix : List.of("-mb", "-vcores", "")) {
      String resource = suffix.isEmpty() ? "" : suffix.equals("-mb") ? "memory=" : "vcores=";
      Optional<Setting> property =
          (suffix.isEmpty()
                  ? keys.find("maximum-allocation")
                  : keys.number("maximum-allocation" + suffix))
              .filter(each -> !each.value().equals("-1"));
      if (property.isPresent()) {
        ResourceAmount amount = property.get().as(text -> ResourceAmount.ofHadoop(resource + text));
        Resources size = amount.asGuarantee(Resources.NONE);
        Resources limit = allocationLimits.maximum();
        if (size.memoryBytes() > limit.memoryBytes() || size.milliCpus() > limit.milliCpus()) {
          throw property
              .get()
              .refusal("this is above the cluster's maximum allocation of " + limit);
        }
        result = result.overriddenBy(amount);
      }
    }
    return result;
  }

  private void readUserWeights(
      String prefix, @Nullable CapacityQueueConfig parentConfig, CapacityQueueConfig config) {
    if (parentConfig != null) {
      config.userWeights.putAll(parentConfig.userWeights);
    }
    for (String name : properties.namesUnder(prefix + USER_SETTINGS)) {
      String rest = name.substring((prefix + USER_SETTINGS).length());
      if (rest.endsWith(USER_WEIGHT)) {
        properties
            .find(name)
            .ifPresent(
                weight ->
                    config.userWeights.put(
                        rest.substring(0, rest.length() - USER_WEIGHT.length()),
                        HadoopProperties.decimal(weight).number(0, CommonSettings.MAX_WEIGHT)));
      }
    }
  }

  private record QueueProperties(List<String> prefixes, HadoopProperties properties) {
    Optional<Setting> find(String key) {
      return all(key).stream().filter(each -> !each.text().isBlank()).findFirst();
    }

    Optional<Setting> number(String key) {
      return find(key).map(HadoopProperties::decimal);
    }

    Optional<Boolean> flag(String key) {
      return find(key).flatMap(properties::flag);
    }

    /** Returns the queue's own property, or else the one that is set for all queues. */
    Optional<Setting> numberOrGlobal(String key) {
      Optional<Setting> global = properties.find(CapacityXmlParser.PREFIX + key);
      return find(key).or(() -> global).map(HadoopProperties::decimal);
    }

    AccessControlList acl(String key, AccessControlList defaultAcl) {
      return all(key).stream().findFirst().map(AccessControlList::ofHadoop).orElse(defaultAcl);
    }

    private List<Setting> all(String key) {
      return prefixes.stream()
          .flatMap(prefix -> properties.findIncludingBlank(prefix, key).stream())
          .toList();
    }
  }
}
