package io.weft.scheduler.capacity;

import static java.util.Objects.requireNonNull;

import io.weft.api.Resources;
import io.weft.api.scheduler.AllocationLimits;
import io.weft.api.scheduler.HadoopProperties;
import io.weft.api.scheduler.QueueFile;
import io.weft.api.scheduler.QueueInfo;
import io.weft.api.scheduler.QueuePaths;
import io.weft.api.scheduler.Setting;
import io.weft.api.scheduler.Tuning;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads Hadoop's {@code capacity-scheduler.xml}, with Hadoop's defaults. */
final class CapacityXml {
  static final String PREFIX = "yarn.scheduler.capacity.";
  private static final String PREEMPTION = "yarn.resourcemanager.monitor.capacity.preemption.";
  private static final int DEFAULT_GRACE_MILLIS = 15_000;
  private static final int DEFAULT_MAX_APPS = 10_000;
  private static final int DEFAULT_MAX_CREATED = 1000;

  private static final double ROUNDING = 0.0005;

  private final Map<String, Plan> declared = new LinkedHashMap<>();
  private final QueueFile file;
  private final HadoopProperties properties;
  private final AllocationLimits allocationLimits;
  private final PlanXml plans;

  CapacityXml(QueueFile file) {
    this.file = file;
    this.properties =
        new HadoopProperties(
            Stream.concat(file.site().stream(), HadoopProperties.in(file.root()).stream())
                .toList());
    this.allocationLimits = AllocationLimits.ofHadoop(properties);
    this.plans = new PlanXml(properties, allocationLimits);
  }

  Setup read() {
    readQueue(QueueInfo.ROOT, null, file.root());
    Layout layout = new Layout(declared);
    boolean preempts =
        properties.flag("yarn.resourcemanager.scheduler.monitor.enable", false)
            && !properties.flag(PREEMPTION + "observe_only", false);
    Tuning tuning =
        Tuning.DEFAULT
            .withCountsCpus(countsCpus())
            .withPreemptionGrace(
                properties.millis(PREEMPTION + "max_wait_before_kill", DEFAULT_GRACE_MILLIS));
    Setup setup =
        new Setup(
            layout,
            MappingsXml.read(properties, layout, file),
            properties.flag(PREFIX + "queue-mappings-override.enable", false),
            properties.integer(PREFIX + "maximum-applications", 0, DEFAULT_MAX_APPS),
            properties.integer(PREFIX + "global-queue-max-application", -1, 0),
            properties.integer("yarn.cluster.max-application-priority", 0, 0),
            allocationLimits,
            tuning,
            preempts ? Duration.ZERO : null,
            null,
            0,
            appsPerUser(),
            true);
    properties.warnOfUnread(file, "yarn.scheduler.fair.", "yarn.scheduler.increment-");
    return setup;
  }

  private void readQueue(String path, @Nullable Plan above, Setting declaration) {
    String prefix = PREFIX + path + ".";
    Optional<Setting> list =
        properties.findIncludingBlank(prefix, "queues").filter(each -> !each.text().isBlank());
    boolean createsByPercent = properties.flag(prefix + "auto-create-child-queue.enabled", false);
    boolean createsByWeight = properties.flag(prefix + "auto-queue-creation-v2.enabled", false);
    boolean parent = list.isPresent() || createsByPercent || createsByWeight;
    if (above == null && !parent) {
      throw declaration.refusal(
          "the property " + prefix + "queues is missing; it lists the queues at the top");
    }
    if (QueuePaths.upwards(path).count() > QueuePaths.MAX_DEPTH) {
      throw declaration.refusal("queues are nested more than " + QueuePaths.MAX_DEPTH + " deep");
    }
    Plan plan = plans.read(List.of(prefix), above, parent, false);
    declared.put(path, plan);
    list.ifPresent(
        names -> {
          Stream.of(names.value().split(","))
              .filter(name -> !name.isBlank())
              .map(name -> QueuePaths.child(path, name, names))
              .distinct()
              .forEach(plan.children::add);
          plan.children.forEach(child -> readQueue(child, plan, names));
          if (properties.flag(PREFIX + "legacy-queue-mode.enabled", true)) {
            checkCapacities(path, plan, names);
          }
        });
    if (createsByPercent) {
      Plan leaf = plans.read(List.of(prefix + "leaf-queue-template."), plan, false, false);
      leaf.maxApps = Integer.MAX_VALUE; // Hadoop does not count these queues' apps.
      plan.templates =
          new Plan.Templates(
              leaf,
              null,
              leaf,
              1,
              properties.integer(
                  prefix + "auto-create-child-queue.max-queues", 0, DEFAULT_MAX_CREATED));
    } else if (createsByWeight) {
      plan.templates = flexibleTemplates(path, plan);
    }
  }

  private Plan.Templates flexibleTemplates(String path, Plan plan) {
    String section = ".auto-queue-creation-v2.";
    String own = PREFIX + path + section;
    List<String> direct = List.of(own, PREFIX + QueuePaths.parentOf(path) + ".*" + section);
    BiFunction<List<String>, String, List<String>> prefixes =
        (sections, kind) ->
            sections.stream()
                .flatMap(each -> Stream.of(each + kind + "template.", each + "template."))
                .toList();
    Plan middle = plans.read(prefixes.apply(direct, "parent-"), plan, true, true);
    boolean byWeight =
        plan.children.stream()
                .allMatch(
                    child ->
                        requireNonNull(declared.get(child)).capacity instanceof Capacity.Weight)
            || !properties.flag(PREFIX + "legacy-queue-mode.enabled", true);
    if (!byWeight) {
      file.warn(
          properties.find(own + "enabled").orElseThrow(),
          "no queue is created here, since the declared ones have no weights");
    }
    return new Plan.Templates(
        plans.read(prefixes.apply(direct, "leaf-"), plan, false, true),
        middle,
        plans.read(
            prefixes.apply(List.of(PREFIX + path + ".*" + section), "leaf-"), middle, false, true),
        byWeight
            ? properties.integer(
                own + "maximum-queue-depth",
                0,
                properties.integer(PREFIX + "auto-queue-creation-v2.maximum-queue-depth", 0, 2))
            : 0,
        properties.integer(own + "max-queues", 0, DEFAULT_MAX_CREATED));
  }

  private void checkCapacities(String path, Plan parent, Setting list) {
    List<Capacity> capacities =
        parent.children.stream()
            .map(child -> requireNonNull(declared.get(child)).capacity)
            .toList();
    if (capacities.stream()
            .filter(each -> !each.equals(new Capacity.Percent(0)))
            .map(Object::getClass)
            .distinct()
            .count()
        > 1) {
      throw list.refusal(
          "these queues mix percentages, weights and sizes; give all their capacities in one way");
    }
    boolean isRoot = path.equals(QueueInfo.ROOT);
    boolean sizes = capacities.stream().anyMatch(Capacity.Size.class::isInstance);
    if (!isRoot && sizes != parent.capacity instanceof Capacity.Size) {
      throw list.refusal(
          "these queues' capacities must be sizes if that of " + path + " is, and only then");
    }
    Resources sum =
        capacities.stream()
            .map(each -> each.size(Resources.NONE))
            .reduce(Resources.NONE, Resources::plus);
    if (!isRoot
        && !(countsCpus() ? sum : sum.withoutCpus()).fitsIn(parent.capacity.size(Resources.NONE))) {
      throw list.refusal(
          "these queues' capacities add up to " + sum + ", which is more than that of " + path);
    }
    if (capacities.stream().allMatch(Capacity.Percent.class::isInstance)) {
      checkPercentages(
          path,
          isRoot ? new Capacity.Percent(1) : parent.capacity,
          capacities.stream().mapToDouble(Capacity::fraction).sum(),
          list);
    }
  }

  private void checkPercentages(String path, Capacity own, double sum, Setting list) {
    boolean none = sum <= ROUNDING;
    boolean free =
        !(own instanceof Capacity.Percent)
            || properties.flag(PREFIX + path + ".allow-zero-capacity-sum", false);
    if (none ? !free && own.fraction() > ROUNDING : Math.abs(sum - 1) > ROUNDING) {
      throw list.refusal(
          String.format(
              Locale.ROOT, "these queues' capacities add up to %.2f, and not to 100", 100 * sum));
    }
    if (!none && !free && own.fraction() == 0) {
      throw list.refusal("these queues have capacities, and " + path + " has none to give them");
    }
  }

  private boolean countsCpus() {
    return properties
        .find(PREFIX + "resource-calculator")
        .map(
            calculator ->
                switch (QueuePaths.lastPart(calculator.value())) {
                  case "DominantResourceCalculator" -> true;
                  case "DefaultResourceCalculator" -> false;
                  default ->
                      throw calculator.refusal(
                          "expected Hadoop's DefaultResourceCalculator or DominantResourceCalculator");
                })
        .orElse(false);
  }

  private ToIntFunction<String> appsPerUser() {
    String prefix = PREFIX + "user.";
    String key = "max-parallel-apps";
    Map<String, Integer> limits = new HashMap<>();
    properties.namesUnder(prefix).stream()
        .filter(name -> name.substring(prefix.length()).endsWith("." + key))
        .forEach(
            name ->
                limits.put(
                    name.substring(prefix.length(), name.length() - key.length() - 1),
                    properties.integer(name, 0, Integer.MAX_VALUE)));
    int defaultLimit = properties.integer(prefix + key, 0, Integer.MAX_VALUE);
    return user -> limits.getOrDefault(user, defaultLimit);
  }
}
