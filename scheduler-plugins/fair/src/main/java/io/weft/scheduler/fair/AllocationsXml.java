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
final class AllocationsXml {
  private static final String SITE = "yarn.scheduler.fair.";
  private static final double DEFAULT_MASTER_SHARE = 0.5;
  private static final int DEFAULT_GRACE_MILLIS = 15_000;

  private final Map<String, Pool> declared = new LinkedHashMap<>();
  private final Pool defaults = new Pool(Order.FAIR);
  private final QueueFile file;
  private final HadoopProperties site;

  AllocationsXml(QueueFile file) {
    this.file = file;
    this.site = new HadoopProperties(file.site());
  }

  Allocations read() {
    Setting root = file.root();
    warnOfOthers(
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
    List<Setting> queues = queuesIn(root);
    for (Setting queue : queues) {
      boolean isRoot = queue.at("name").text().strip().equalsIgnoreCase(QueueInfo.ROOT);
      if (isRoot && queues.size() > 1) {
        throw queue.refusal("the queue 'root' has no siblings; put the others inside it");
      }
      readQueue(queue, isRoot ? QueueInfo.ROOT : childPath(QueueInfo.ROOT, queue));
    }
    Allocations all =
        new Allocations(
            declared,
            defaults,
            root.find("queuePlacementPolicy").map(this::rules).orElseGet(this::siteRules),
            appsPerUser(root),
            AllocationLimits.ofHadoopWithIncrement(site),
            Tuning.DEFAULT
                .withPreemptionGrace(site.millis(SITE + "waitTimeBeforeKill", DEFAULT_GRACE_MILLIS))
                .withLocalityDelays(
                    site.millis(SITE + "locality-delay-node-ms", 0),
                    site.millis(SITE + "locality-delay-rack-ms", 0)),
            site.flag(SITE + "preemption", false),
            true,
            site.flag(SITE + "sizebasedweight", false));
    // This scheduler enforces its lists and ignores priorities whatever the last two say.
    site.warnOfUnread(
        file,
        "yarn.scheduler.capacity.",
        "yarn.resourcemanager.",
        SITE + "allocation.file",
        "yarn.acl.enable",
        "yarn.cluster.max-application-priority");
    return all;
  }

  private void readDefaults(Setting root) {
    root.find("defaultQueueSchedulingPolicy")
        .or(() -> root.find("defaultQueueSchedulingMode"))
        .ifPresent(
            policy -> {
              defaults.order = Order.read(policy);
              if (defaults.order == Order.FIFO) {
                throw policy.refusal(
                    "fifo cannot be the default, since it does not order queues; set it on each leaf");
              }
            });
    root.find("queueMaxAppsDefault").ifPresent(each -> defaults.maxRunningApps = each.count());
    root.find("queueMaxResourcesDefault")
        .ifPresent(each -> defaults.maximum = each.as(ResourceAmount::ofHadoop));
    defaults.masterShare =
        root.find("queueMaxAMShareDefault")
            .map(AllocationsXml::masterShare)
            .orElse(DEFAULT_MASTER_SHARE);
    Pool top = defaults.copy();
    top.parent = true;
    top.submitters = AccessControlList.EVERYONE;
    top.minimumTimeout =
        root.find("defaultMinSharePreemptionTimeout").map(AllocationsXml::seconds).orElse(null);
    top.fairShareTimeout =
        root.find("defaultFairSharePreemptionTimeout")
            .or(() -> root.find("fairSharePreemptionTimeout"))
            .map(AllocationsXml::seconds)
            .orElse(null);
    top.fairShareThreshold =
        root.find("defaultFairSharePreemptionThreshold")
            .map(AllocationsXml::threshold)
            .orElse(null);
    declared.put(QueueInfo.ROOT, top);
  }

  private void readQueue(Setting queue, String path) {
    warnOfOthers(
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
    Pool pool = declared.computeIfAbsent(path, first -> defaults.copy());
    List<Setting> children = queuesIn(queue);
    boolean holdsQueues =
        !children.isEmpty() || queue.at("type").text().strip().equalsIgnoreCase("parent");
    pool.parent |= holdsQueues;
    queue.find("weight").ifPresent(each -> pool.weight = each.number(0, CommonSettings.MAX_WEIGHT));
    queue.find("minResources").ifPresent(each -> pool.minimum = each.as(ResourceAmount::ofHadoop));
    queue.find("maxResources").ifPresent(each -> pool.maximum = each.as(ResourceAmount::ofHadoop));
    queue
        .find("maxChildResources")
        .ifPresent(each -> pool.childMaximum = each.as(ResourceAmount::ofHadoop));
    queue
        .find("maxContainerAllocation")
        .ifPresent(each -> pool.largestContainer = each.as(ResourceAmount::ofHadoop));
    queue.find("maxRunningApps").ifPresent(each -> pool.maxRunningApps = each.count());
    readPreemption(queue, pool);
    queue
        .find("maxAMShare")
        .ifPresent(
            each -> {
              if (holdsQueues) {
                throw each.refusal("only a leaf has this, and " + path + " holds queues");
              }
              pool.masterShare = masterShare(each);
            });
    queue
        .find("schedulingPolicy")
        .or(() -> queue.find("schedulingMode"))
        .ifPresent(
            each -> {
              pool.order = Order.read(each);
              if (pool.parent && pool.order == Order.FIFO) {
                file.warn(
                    each,
                    "fifo orders apps, and " + path + " holds queues, so they share it fairly");
                pool.order = Order.FAIR;
              }
            });
    AccessControlList unlisted =
        path.equals(QueueInfo.ROOT) ? AccessControlList.EVERYONE : AccessControlList.NO_ONE;
    pool.submitters =
        queue
            .find("aclSubmitApps")
            .map(AccessControlList::ofHadoop)
            .orElse(unlisted)
            .union(
                queue.find("aclAdministerApps").map(AccessControlList::ofHadoop).orElse(unlisted));
    children.forEach(child -> readQueue(child, childPath(path, child)));
  }

  private static void readPreemption(Setting queue, Pool pool) {
    queue.find("minSharePreemptionTimeout").ifPresent(each -> pool.minimumTimeout = seconds(each));
    queue
        .find("fairSharePreemptionTimeout")
        .ifPresent(each -> pool.fairShareTimeout = seconds(each));
    queue
        .find("fairSharePreemptionThreshold")
        .ifPresent(each -> pool.fairShareThreshold = threshold(each));
    queue.find("allowPreemptionFrom").ifPresent(each -> pool.preemptible = each.flag());
  }

  private ToIntFunction<String> appsPerUser(Setting root) {
    Map<String, Integer> limits = new HashMap<>();
    root.children().stream()
        .filter(child -> child.is("user"))
        .forEach(
            user -> {
              warnOfOthers(user, "name", "maxRunningApps");
              user.find("maxRunningApps")
                  .ifPresent(limit -> limits.put(user.require("name").value(), limit.count()));
            });
    int defaultLimit =
        root.find("userMaxAppsDefault").map(Setting::count).orElse(Integer.MAX_VALUE);
    return user -> limits.getOrDefault(user, defaultLimit);
  }

  private List<Rule> rules(Setting policy) {
    warnOfOthers(policy, "rule");
    List<Setting> written = policy.children().stream().filter(child -> child.is("rule")).toList();
    List<Rule> rules = written.stream().map(this::rule).toList();
    if (rules.isEmpty()) {
      return siteRules();
    }
    for (int index = 1; index < rules.size(); index++) {
      if (rules.get(index - 1).isFinal() && !site.flag(SITE + "no-terminal-rule.check", false)) {
        throw written
            .get(index)
            .refusal(
                "no app gets this far, since the rule before it takes them all; remove one, or give that one create=\"false\"");
      }
    }
    if (!rules.get(rules.size() - 1).isFinal()) {
      throw written
          .get(rules.size() - 1)
          .refusal(
              "an app could get past this last rule; add <rule name=\"default\"/> or <rule name=\"reject\"/>");
    }
    return rules;
  }

  private Rule rule(Setting rule) {
    warnOfOthers(rule, "name", "create", "queue", "rule");
    return Rule.read(rule.require("name"), rule, rule.find("rule").map(this::rule).orElse(null));
  }

  private List<Rule> siteRules() {
    boolean create = site.flag(SITE + "allow-undeclared-pools", true);
    Rule specified = Rule.of(Rule.Kind.SPECIFIED, create);
    Rule last = Rule.of(Rule.Kind.DEFAULT, true);
    return site.flag(SITE + "user-as-default-queue", true)
        ? List.of(specified, Rule.of(Rule.Kind.USER, create), last)
        : List.of(specified, last);
  }

  private void warnOfOthers(Setting element, String... known) {
    element.children().stream()
        .filter(child -> !child.name().startsWith("xmlns") && Stream.of(known).noneMatch(child::is))
        .forEach(
            child ->
                file.warn(
                    child, "Weft does not use this in <" + element.name() + ">, and ignores it"));
  }

  private static List<Setting> queuesIn(Setting element) {
    return element.children().stream()
        .filter(child -> child.is("queue") || child.is("pool"))
        .toList();
  }

  private static String childPath(String parent, Setting queue) {
    return QueuePaths.child(parent, queue.require("name").text(), queue);
  }

  /** Hadoop spells "no limit" as -1, also with Java's suffix. */
  private static double masterShare(Setting share) {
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
