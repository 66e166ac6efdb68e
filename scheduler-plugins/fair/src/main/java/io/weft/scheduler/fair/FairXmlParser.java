package io.weft.scheduler.fair;

import io.weft.api.scheduler.AccessControlList;
import io.weft.api.scheduler.AllocationLimits;
import io.weft.api.scheduler.CommonSettings;
import io.weft.api.scheduler.HadoopProperties;
import io.weft.api.scheduler.QueueFile;
import io.weft.api.scheduler.QueueInfo;
import io.weft.api.scheduler.QueuePaths;
import io.weft.api.scheduler.ResourceAmount;
import io.weft.api.scheduler.Setting;
import io.weft.api.scheduler.Tuning;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;

/** Reads Hadoop's {@code fair-scheduler.xml}, with Hadoop's defaults. */
final class FairXmlParser {
  private static final String SITE = "yarn.scheduler.fair.";
  private static final double DEFAULT_MAX_MASTER_SHARE = 0.5;
  private static final int DEFAULT_GRACE_MILLIS = 15_000;

  private final Map<String, FairQueueConfig> declared = new LinkedHashMap<>();
  private final FairQueueConfig defaults = new FairQueueConfig(OrderingPolicy.FAIR);
  private final QueueFile file;
  private final HadoopProperties site;

  FairXmlParser(QueueFile file) {
    this.file = file;
    this.site = new HadoopProperties(file.site());
  }

  AllocationConfiguration read() {
    Setting root = file.root();
    warnOfUnknown(
        root,
        "queue",
        "pool",
        "user",
        "queuePlacementPolicy",
        "userMaxAppsDefault",
        "queueMaxAppsDefault",
        "queueMaxResourcesDefault",
        "queueMaxAMShareDefault",
        "defaultQueueSchedulingPolicy",
        "defaultQueueSchedulingMode",
        "defaultMinSharePreemptionTimeout",
        "defaultFairSharePreemptionTimeout",
        "fairSharePreemptionTimeout",
        "defaultFairSharePreemptionThreshold");
    readDefaults(root);
    List<Setting> queues = childrenNamed(root, "queue", "pool");
    for (Setting queue : queues) {
      boolean isRoot = queue.at("name").text().strip().equalsIgnoreCase(QueueInfo.ROOT);
      if (isRoot && queues.size() > 1) {
        throw queue.refusal("the queue 'root' has no siblings; put the others inside it");
      }
      readQueue(queue, isRoot ? QueueInfo.ROOT : childPath(QueueInfo.ROOT, queue));
    }
    AllocationConfiguration allocations =
        new AllocationConfiguration(
            declared,
            defaults,
            root.find("queuePlacementPolicy").map(this::rules).orElseGet(this::siteRules),
            userMaxApps(root),
            AllocationLimits.ofHadoopWithIncrement(site),
            Tuning.DEFAULT
                .withPreemptionGrace(site.millis(SITE + "waitTimeBeforeKill", DEFAULT_GRACE_MILLIS))
                .withLocalityDelays(
                    site.millis(SITE + "locality-delay-node-ms", 0),
                    site.millis(SITE + "locality-delay-rack-ms", 0)),
            site.flag(SITE + "preemption", false),
            true,
            site.flag(SITE + "sizebasedweight", false));
    // The last two properties have no effect here: the fair scheduler always enforces its access
    // control lists, and always ignores priorities.
    site.warnOfUnread(
        file,
        "yarn.scheduler.capacity.",
        "yarn.resourcemanager.",
        SITE + "allocation.file",
        "yarn.acl.enable",
        "yarn.cluster.max-application-priority");
    return allocations;
  }

  private void readDefaults(Setting root) {
    root.find("defaultQueueSchedulingPolicy")
        .or(() -> root.find("defaultQueueSchedulingMode"))
        .ifPresent(
            policy -> {
              defaults.order = OrderingPolicy.read(policy);
              if (defaults.order == OrderingPolicy.FIFO) {
                throw policy.refusal(
                    "fifo cannot be the default, since it does not order queues; set it on each leaf");
              }
            });
    root.find("queueMaxAppsDefault").ifPresent(each -> defaults.maxRunningApps = each.count());
    root.find("queueMaxResourcesDefault")
        .ifPresent(each -> defaults.maxResources = each.as(ResourceAmount::ofHadoop));
    defaults.maxMasterShare =
        root.find("queueMaxAMShareDefault")
            .map(FairXmlParser::maxMasterShare)
            .orElse(DEFAULT_MAX_MASTER_SHARE);
    FairQueueConfig rootConfig = defaults.copy();
    rootConfig.isParent = true;
    rootConfig.submitAcl = AccessControlList.EVERYONE;
    rootConfig.minShareTimeout =
        root.find("defaultMinSharePreemptionTimeout").map(FairXmlParser::seconds).orElse(null);
    rootConfig.fairShareTimeout =
        root.find("defaultFairSharePreemptionTimeout")
            .or(() -> root.find("fairSharePreemptionTimeout"))
            .map(FairXmlParser::seconds)
            .orElse(null);
    rootConfig.fairShareThreshold =
        root.find("defaultFairSharePreemptionThreshold").map(FairXmlParser::threshold).orElse(null);
    declared.put(QueueInfo.ROOT, rootConfig);
  }

  private void readQueue(Setting queue, String path) {
    warnOfUnknown(
        queue,
        "name",
        "type",
        "queue",
        "pool",
        "weight",
        "minResources",
        "maxResources",
        "maxChildResources",
        "maxContainerAllocation",
        "maxRunningApps",
        "maxAMShare",
        "schedulingPolicy",
        "schedulingMode",
        "aclSubmitApps",
        "aclAdministerApps",
        "minSharePreemptionTimeout",
        "fairSharePreemptionTimeout",
        "fairSharePreemptionThreshold",
        "allowPreemptionFrom");
    FairQueueConfig config = declared.computeIfAbsent(path, first -> defaults.copy());
    List<Setting> children = childrenNamed(queue, "queue", "pool");
    boolean holdsQueues =
        !children.isEmpty() || queue.at("type").text().strip().equalsIgnoreCase("parent");
    config.isParent |= holdsQueues;
    readLimits(queue, config);
    readPreemption(queue, config);
    queue
        .find("maxAMShare")
        .ifPresent(
            each -> {
              if (holdsQueues) {
                throw each.refusal("only a leaf has this, and " + path + " holds queues");
              }
              config.maxMasterShare = maxMasterShare(each);
            });
    queue
        .find("schedulingPolicy")
        .or(() -> queue.find("schedulingMode"))
        .ifPresent(
            each -> {
              config.order = OrderingPolicy.read(each);
              if (config.isParent && config.order == OrderingPolicy.FIFO) {
                file.warn(
                    each,
                    "fifo orders apps, and " + path + " holds queues, so they share it fairly");
                config.order = OrderingPolicy.FAIR;
              }
            });
    AccessControlList defaultAcl =
        path.equals(QueueInfo.ROOT) ? AccessControlList.EVERYONE : AccessControlList.NO_ONE;
    config.submitAcl =
        queue
            .find("aclSubmitApps")
            .map(AccessControlList::ofHadoop)
            .orElse(defaultAcl)
            .union(
                queue
                    .find("aclAdministerApps")
                    .map(AccessControlList::ofHadoop)
                    .orElse(defaultAcl));
    children.forEach(child -> readQueue(child, childPath(path, child)));
  }

  private static void readLimits(Setting queue, FairQueueConfig config) {
    queue
        .find("weight")
        .ifPresent(each -> config.weight = each.number(0, CommonSettings.MAX_WEIGHT));
    queue
        .find("minResources")
        .ifPresent(each -> config.minResources = each.as(ResourceAmount::ofHadoop));
    queue
        .find("maxResources")
        .ifPresent(each -> config.maxResources = each.as(ResourceAmount::ofHadoop));
    queue
        .find("maxChildResources")
        .ifPresent(each -> config.maxChildResources = each.as(ResourceAmount::ofHadoop));
    queue
        .find("maxContainerAllocation")
        .ifPresent(each -> config.maxContainerAllocation = each.as(ResourceAmount::ofHadoop));
    queue.find("maxRunningApps").ifPresent(each -> config.maxRunningApps = each.count());
  }

  private static void readPreemption(Setting queue, FairQueueConfig config) {
    queue
        .find("minSharePreemptionTimeout")
        .ifPresent(each -> config.minShareTimeout = seconds(each));
    queue
        .find("fairSharePreemptionTimeout")
        .ifPresent(each -> config.fairShareTimeout = seconds(each));
    queue
        .find("fairSharePreemptionThreshold")
        .ifPresent(each -> config.fairShareThreshold = threshold(each));
    queue.find("allowPreemptionFrom").ifPresent(each -> config.preemptible = each.flag());
  }

  private ToIntFunction<String> userMaxApps(Setting root) {
    Map<String, Integer> limits = new HashMap<>();
    for (Setting user : childrenNamed(root, "user")) {
      warnOfUnknown(user, "name", "maxRunningApps");
      user.find("maxRunningApps")
          .ifPresent(limit -> limits.put(user.require("name").value(), limit.count()));
    }
    int defaultLimit =
        root.find("userMaxAppsDefault").map(Setting::count).orElse(Integer.MAX_VALUE);
    return user -> limits.getOrDefault(user, defaultLimit);
  }

  private List<PlacementRule> rules(Setting policy) {
    warnOfUnknown(policy, "rule");
    List<Setting> elements = childrenNamed(policy, "rule");
    List<PlacementRule> rules = elements.stream().map(this::rule).toList();
    if (rules.isEmpty()) {
      return siteRules();
    }
    for (int index = 1; index < rules.size(); index++) {
      if (rules.get(index - 1).isTerminal() && !site.flag(SITE + "no-terminal-rule.check", false)) {
        throw elements
            .get(index)
            .refusal(
                "no app gets this far, since the rule before it takes them all; remove one, or give that one create=\"false\"");
      }
    }
    if (!rules.get(rules.size() - 1).isTerminal()) {
      throw elements
          .get(rules.size() - 1)
          .refusal(
              "an app could get past this last rule; add <rule name=\"default\"/> or <rule name=\"reject\"/>");
    }
    return rules;
  }

  private PlacementRule rule(Setting rule) {
    warnOfUnknown(rule, "name", "create", "queue", "rule");
    return PlacementRule.read(
        rule.require("name"), rule, rule.find("rule").map(this::rule).orElse(null));
  }

  /** The placement rules for a file that has none, which two properties of the site decide. */
  private List<PlacementRule> siteRules() {
    boolean create = site.flag(SITE + "allow-undeclared-pools", true);
    PlacementRule specified = PlacementRule.of(PlacementRule.Kind.SPECIFIED, create);
    PlacementRule last = PlacementRule.of(PlacementRule.Kind.DEFAULT, true);
    return site.flag(SITE + "user-as-default-queue", true)
        ? List.of(specified, PlacementRule.of(PlacementRule.Kind.USER, create), last)
        : List.of(specified, last);
  }

  private void warnOfUnknown(Setting element, String... known) {
    element.children().stream()
        .filter(child -> !child.name().startsWith("xmlns") && Stream.of(known).noneMatch(child::is))
        .forEach(
            child ->
                file.warn(
                    child, "Weft does not use this in <" + element.name() + ">, and ignores it"));
  }

  private static List<Setting> childrenNamed(Setting element, String... names) {
    return element.children().stream()
        .filter(child -> Stream.of(names).anyMatch(child::is))
        .toList();
  }

  private static String childPath(String parent, Setting queue) {
    return QueuePaths.child(parent, queue.require("name").text(), queue);
  }

  /** Hadoop writes "no limit" as -1, which may also appear as {@code -1.0f}. */
  private static double maxMasterShare(Setting share) {
    double fraction = share.value().matches("-1(\\.0*)?[fF]?") ? 1 : share.as(Double::parseDouble);
    if (fraction >= 0) {
      return Math.min(1, fraction);
    }
    throw share.refusal("expected a fraction such as 0.5, or -1 for no limit");
  }

  private static double threshold(Setting fraction) {
    return Math.max(
        0, Math.min(1, fraction.number(-CommonSettings.MAX_WEIGHT, CommonSettings.MAX_WEIGHT)));
  }

  private static Duration seconds(Setting count) {
    return Duration.ofSeconds((long) Math.min(Integer.MAX_VALUE, count.number(0, 1e18)));
  }
}
