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

/** Reads the properties of one queue, or of one template. */
final class PlanXml {
  private static final double DEFAULT_MASTER_SHARE = 0.1;
  private static final String USER_SETTINGS = "user-settings.";
  private static final String USER_WEIGHT = ".weight";

  private final HadoopProperties properties;
  private final AllocationLimits allocationLimits;
  private final boolean checksAccess;

  PlanXml(HadoopProperties properties, AllocationLimits allocationLimits) {
    this.properties = properties;
    this.allocationLimits = allocationLimits;
    this.checksAccess = properties.flag("yarn.acl.enable", false);
  }

  /**
   * The first of {@code prefixes} that has a key gives it. A {@code flexible} template has defaults
   * of its own.
   */
  Plan read(List<String> prefixes, @Nullable Plan above, boolean parent, boolean flexible) {
    Keys keys = new Keys(prefixes, properties);
    Plan plan = new Plan();
    plan.capacity =
        keys.find("capacity")
            .map(PlanXml::capacity)
            .orElse(flexible ? new Capacity.Weight(1) : new Capacity.Percent(0));
    keys.find("maximum-capacity").ifPresent(each -> plan.maximum = maximum(each, plan, above));
    keys.number("priority")
        .ifPresent(each -> plan.priority = each.integer(Integer.MIN_VALUE, Integer.MAX_VALUE));
    plan.maxRunningApps =
        keys.numberOrCommon("max-parallel-apps").map(Setting::count).orElse(Integer.MAX_VALUE);
    plan.preemptible =
        keys.flag("disable_preemption")
            .map(disabled -> !disabled)
            .orElse(above == null || above.preemptible);
    plan.stopped = isStopped(keys, above);
    plan.largestContainer =
        largestContainer(keys, above == null ? ResourceAmount.UNSET : above.largestContainer);
    AccessControlList unlisted =
        above == null ? AccessControlList.EVERYONE : AccessControlList.NO_ONE;
    AccessControlList listed =
        keys.access("acl_submit_applications", unlisted)
            .union(keys.access("acl_administer_queue", unlisted));
    plan.submitters = checksAccess ? listed : null;
    readUserWeights(prefixes.get(0), above, plan);
    if (parent) {
      plan.honoursPriorities =
          keys.find("ordering-policy")
              .map(each -> each.oneOf("utilization", "priority-utilization").startsWith("priority"))
              .orElse(above != null && above.honoursPriorities);
    } else {
      readLeaf(keys, plan, flexible);
    }
    return plan;
  }

  private static void readLeaf(Keys keys, Plan plan, boolean flexible) {
    plan.sharesFairly =
        keys.find("ordering-policy")
            .map(
                each ->
                    each.value().endsWith(".FairOrderingPolicy")
                        || (!each.value().contains(".Fifo")
                            && each.oneOf(
                                    "fifo", "fair", "fifo-for-pending-apps", "fifo-with-partitions")
                                .equals("fair")))
            .orElse(false);
    plan.weighsAppsBySize =
        keys.flag("ordering-policy.fair.enable-size-based-weight").orElse(false);
    plan.defaultAppPriority =
        keys.number("default-application-priority")
            .map(each -> each.integer(Integer.MIN_VALUE, Integer.MAX_VALUE))
            .orElse(0);
    plan.userLimitFactor =
        (flexible ? keys.number("user-limit-factor") : keys.numberOrCommon("user-limit-factor"))
            .map(each -> each.number(-1, CommonSettings.MAX_WEIGHT))
            .orElse(flexible ? -1.0 : 1.0);
    plan.userMinimum =
        keys.numberOrCommon("minimum-user-limit-percent")
            .map(each -> each.number(0, 100) / 100)
            .orElse(1.0);
    plan.maxApps =
        keys.number("maximum-applications")
            .map(each -> each.integer(-1, Integer.MAX_VALUE))
            .orElse(-1);
    plan.masterShare =
        (flexible
                ? keys.number("maximum-am-resource-percent")
                : keys.numberOrCommon("maximum-am-resource-percent"))
            .map(each -> Math.min(1, each.number(0, 100)))
            .orElse(flexible ? 1 : DEFAULT_MASTER_SHARE);
  }

  private static Capacity capacity(Setting capacity) {
    String text = capacity.value();
    if (text.startsWith("[")) {
      return new Capacity.Size(size(capacity));
    }
    return text.matches(".*[wW]")
        ? new Capacity.Weight(
            capacity.withText(text.substring(0, text.length() - 1)).number(0, 10_000))
        : new Capacity.Percent(percent(capacity, 0) / 100);
  }

  private static ResourceAmount maximum(Setting maximum, Plan plan, @Nullable Plan above) {
    if (!maximum.value().startsWith("[")) {
      double percent = percent(maximum, -1);
      return percent < 0 || above == null
          ? ResourceAmount.UNSET
          : ResourceAmount.ofFraction(percent / 100);
    }
    ResourceAmount amount = size(maximum);
    Resources unbounded = AllocationLimits.NONE.maximum();
    long memory = amount.asLimit(unbounded).memoryBytes();
    if (memory < plan.capacity.size(Resources.NONE).memoryBytes()
        || (above != null && memory > above.maximum.asLimit(unbounded).memoryBytes())) {
      throw maximum.refusal("this is below the queue's capacity, or above its parent's maximum");
    }
    return amount;
  }

  private static double percent(Setting setting, double least) {
    return HadoopProperties.decimal(setting.withText(setting.value().replaceFirst("%$", "")))
        .number(least, 100);
  }

  private static ResourceAmount size(Setting size) {
    if (!size.value().matches("\\[.*=.*]")) {
      throw size.refusal(
          "expected a size such as [memory=10240,vcores=8], found '" + size.value() + "'");
    }
    return size.as(text -> ResourceAmount.ofHadoop(text.substring(1, text.length() - 1)));
  }

  private static boolean isStopped(Keys keys, @Nullable Plan above) {
    boolean inherited = above != null && above.stopped;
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

  private ResourceAmount largestContainer(Keys keys, ResourceAmount inherited) {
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

  private void readUserWeights(String prefix, @Nullable Plan above, Plan plan) {
    if (above != null) {
      plan.userWeights.putAll(above.userWeights);
    }
    for (String name : properties.namesUnder(prefix + USER_SETTINGS)) {
      String rest = name.substring((prefix + USER_SETTINGS).length());
      if (rest.endsWith(USER_WEIGHT)) {
        properties
            .find(name)
            .ifPresent(
                weight ->
                    plan.userWeights.put(
                        rest.substring(0, rest.length() - USER_WEIGHT.length()),
                        HadoopProperties.decimal(weight).number(0, CommonSettings.MAX_WEIGHT)));
      }
    }
  }

  private record Keys(List<String> prefixes, HadoopProperties properties) {
    Optional<Setting> find(String key) {
      return all(key).stream().filter(each -> !each.text().isBlank()).findFirst();
    }

    Optional<Setting> number(String key) {
      return find(key).map(HadoopProperties::decimal);
    }

    Optional<Boolean> flag(String key) {
      return find(key).flatMap(properties::flag);
    }

    /** Or else the one for all queues. */
    Optional<Setting> numberOrCommon(String key) {
      Optional<Setting> common = properties.find(CapacityXml.PREFIX + key);
      return find(key).or(() -> common).map(HadoopProperties::decimal);
    }

    AccessControlList access(String key, AccessControlList unlisted) {
      return all(key).stream().findFirst().map(AccessControlList::ofHadoop).orElse(unlisted);
    }

    private List<Setting> all(String key) {
      return prefixes.stream()
          .flatMap(prefix -> properties.findIncludingBlank(prefix, key).stream())
          .toList();
    }
  }
}
